#include "protocol/rpc/state.h"

#include <stdlib.h>
#include <string.h>

void anima_service_use_store(anima_service *service, const anima_store *store)
{
    service->ledger.store = *store;
}

anima_status anima_records_read(anima_service *service, const char *kind, anima_record_reader *read,
                                void *context, anima_error *err)
{
    const anima_store *store = &service->ledger.store;
    return store->read ? store->read(store->context, kind, read, context, err) : ANIMA_OK;
}

anima_status anima_records_change(anima_service *service, const anima_record *change,
                                  anima_error *err)
{
    anima_ledger *ledger = &service->ledger;
    if (!ledger->store.wake)
        return ANIMA_OK;
    size_t kind = strlen(change->kind) + 1, name = strlen(change->name) + 1;
    size_t json = change->json ? strlen(change->json) + 1 : 0;
    char *copy = ANIMA_RESERVE(&ledger->changes, 1) ? malloc(kind + name + json) : NULL;
    if (!copy)
        return anima_no_memory(err);
    ledger->changes.items[ledger->changes.count++] =
        (anima_record){memcpy(copy, change->kind, kind), memcpy(copy + kind, change->name, name),
                       json ? memcpy(copy + kind + name, change->json, json) : NULL};
    ledger->store.wake(ledger->store.context);
    return ANIMA_OK;
}

anima_status anima_record_put(anima_call *call, const char *kind, const char *name,
                              const char *json)
{
    return anima_records_change(call->service, &(anima_record){kind, name, json}, call->err);
}

anima_status anima_record_delete(anima_call *call, const char *kind, const char *name)
{
    return anima_record_put(call, kind, name, NULL);
}

void anima_ledger_free(anima_ledger *ledger)
{
    for (uint32_t i = 0; i < ledger->changes.count; i++)
        free((char *)ledger->changes.items[i].kind);
    free(ledger->changes.items);
}
