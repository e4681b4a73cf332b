#include "daemon/service/rpc/work.h"

#include "daemon/service/base/alloc.h"
#include "daemon/service/rpc/replies.h"

size_t anima_call_most_work(const anima_call *call)
{
    return call->request ? call->request->most_work : SIZE_MAX;
}

anima_status anima_call_pause(anima_call *call, const void *progress, size_t size)
{
    anima_rpc_request *request = call->request;
    if (!request->may_pause)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "between a batch's changes, it would pass the limit of %u units of work "
                          "in one tick",
                          call->limits->tick_work);
    void *copy = anima_memdup(progress, size);
    if (!copy)
        return anima_no_memory(call->err);
    free(request->progress);
    request->progress = copy;
    request->paused = true;
    return ANIMA_OK;
}

const void *anima_call_progress(const anima_call *call)
{
    return call->request ? call->request->progress : NULL;
}
