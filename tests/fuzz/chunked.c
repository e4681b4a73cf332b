#include "daemon/transport/http/chunked.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { LIMIT = 256 };

/* The outcome is the same however the bytes are cut, and never passes the limit. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    anima_chunked at_once = {0}, bytewise = {0};
    anima_out whole = {0}, pieced = {0};
    anima_error err;
    anima_status status = ANIMA_OK;
    for (size_t i = 0; i < size && status == ANIMA_OK; i++)
        status = anima_chunked_feed(&bytewise, bytes + i, 1, LIMIT, &pieced, &err);
    if (anima_chunked_feed(&at_once, bytes, size, LIMIT, &whole, &err) != status ||
        at_once.place != bytewise.place || whole.size != pieced.size || whole.size > LIMIT ||
        (whole.size > 0 && memcmp(whole.bytes, pieced.bytes, whole.size) != 0))
        abort();
    anima_out_free(&whole);
    anima_out_free(&pieced);
    return 0;
}
