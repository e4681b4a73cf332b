/* The world drops what a reloaded model lacks. This keeps it, and gives it back later. */
#include "protocol/rpc/dispatch.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool may_change(const anima_service *service, const anima_avatar *avatar,
                       const anima_model *model, bool replaces)
{
    /* Any avatar may have borrowed from a model that is being replaced. */
    const anima_tenancy *tenancy = anima_names_find(&service->holds.tenancies, avatar->name);
    bool borrows = avatar->plays.layers.count > 0 || avatar->definitions.count > 0 ||
                   avatar->channels.added.count > 0;
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        borrows |= avatar->plays.items[i].playlist->from != NULL;
    return (tenancy && tenancy->kept.count > 0) || (replaces && borrows) ||
           strcmp(avatar->model->name, model->name) == 0;
}

static anima_status reconcile(anima_reading *reading, const char *text)
{
    anima_call *call = reading->call;
    anima_holds *holds = &call->service->holds;
    const cJSON *document;
    ANIMA_TRY(anima_read_json(text, strlen(text), UINT_MAX, call->arena, &document, call->err));
    const char *name = cJSON_GetObjectItemCaseSensitive(document, "avatar")->valuestring;
    call->avatar = anima_world_find(call->world, name);
    ANIMA_TRY(anima_reconcile_document(reading, document));
    if (reading->kept.count == 0 && !anima_names_find(&holds->tenancies, name))
        return ANIMA_OK;
    anima_tenancy *tenancy = anima_holds_tenancy(holds, name, 0);
    if (!tenancy)
        return anima_no_memory(call->err);
    anima_kept old = tenancy->kept;
    tenancy->kept = reading->kept;
    reading->kept = old;
    return ANIMA_OK;
}

static void reconcile_all(anima_service *service, const anima_out *documents)
{
    for (size_t at = 0; at < documents->size; at += strlen(documents->bytes + at) + 1) {
        anima_arena arena = {0};
        anima_error err;
        anima_call call = anima_new_call(service, &arena, NULL, &err);
        anima_reading reading = {.call = &call};
        if (reconcile(&reading, documents->bytes + at) != ANIMA_OK && call.avatar)
            anima_ledger_warn(service, "avatar \"%s\" could not keep what its model lacks: %s",
                              call.avatar->name, err.message);
        anima_kept_free(&reading.kept);
        anima_names_free(&reading.missing);
        anima_arena_free(&arena);
    }
}

void anima_reconcile_avatar(anima_service *service, const char *name)
{
    const anima_tenancy *tenancy = anima_names_find(&service->holds.tenancies, name);
    const anima_avatar *avatar = anima_world_find(service->world, name);
    bool borrows = false;
    for (uint32_t i = 0; tenancy && i < tenancy->kept.count; i++)
        borrows |= strstr(tenancy->kept.items[i].json, "\"from\":") != NULL;
    if (!avatar || !borrows)
        return;
    anima_out document = {0};
    anima_write_document(service, avatar, NULL, &document);
    if (!document.failed)
        reconcile_all(service, &document);
    anima_out_free(&document);
}

anima_status anima_service_put_model(anima_service *service, anima_model *model, anima_error *err)
{
    anima_model *old;
    bool replaces = anima_world_model(service->world, model->name, &old, err) == ANIMA_OK;
    anima_out documents = {0}; /* each ends in a NUL */
    for (const anima_avatar *avatar = anima_world_first_avatar(service->world); avatar;
         avatar = avatar->next) {
        if (!may_change(service, avatar, model, replaces))
            continue;
        anima_write_document(service, avatar, NULL, &documents);
        anima_out_raw(&documents, "", 1);
        documents.needs_comma = false;
    }
    anima_status status =
        documents.failed ? anima_no_memory(err) : anima_world_put_model(service->world, model, err);
    if (status == ANIMA_OK)
        reconcile_all(service, &documents);
    anima_out_free(&documents);
    return status;
}
