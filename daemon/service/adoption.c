/* Taking an avatar in from its records, and giving one up. */
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/migration.h"

#include <stdlib.h>
#include <string.h>

static bool is_kind(const anima_record *record, const char *kind)
{
    return record->json && strcmp(record->kind, kind) == 0;
}

/* Scheduled commands come by their order of arrival, which is their name. */
static int compare_arrivals(const void *a, const void *b)
{
    uint64_t first = strtoull(((const anima_record *)a)->name, NULL, 10);
    uint64_t second = strtoull(((const anima_record *)b)->name, NULL, 10);
    return (first > second) - (first < second);
}

static anima_status adopt_each(anima_service *service, const char *name,
                               const anima_record *records, size_t count, const char *kind,
                               anima_record_reader *read, anima_error *err)
{
    for (size_t i = 0; i < count; i++) {
        anima_record record = records[i];
        record.avatar = name;
        anima_status status = is_kind(&record, kind) ? read(service, &record, err) : ANIMA_OK;
        if (status == ANIMA_NO_MEMORY)
            return status;
        if (status != ANIMA_OK)
            anima_commit_queue_warn(service, "avatar \"%s\" lost a record: %s", name, err->message);
    }
    return ANIMA_OK;
}

static anima_status adopt_commands(anima_service *service, const char *name,
                                   const anima_record *records, size_t count, anima_error *err)
{
    anima_record *sorted = malloc((count + 1) * sizeof *sorted);
    if (!sorted)
        return anima_no_memory(err);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (is_kind(&records[i], ANIMA_SCHEDULED_RECORD))
            sorted[found++] = records[i];
    qsort(sorted, found, sizeof *sorted, compare_arrivals);
    anima_status status = adopt_each(service, name, sorted, found, ANIMA_SCHEDULED_RECORD,
                                     anima_adopt_scheduled, err);
    free(sorted);
    return status;
}

anima_status anima_service_adopt(anima_service *service, const char *name,
                                 const anima_record *records, size_t count, anima_error *err)
{
    if (anima_service_has_avatar(service, name))
        return anima_fail(err, ANIMA_EXISTS, "avatar \"%s\" is here already", name);
    for (size_t i = 0; i < count && !anima_service_has_avatar(service, name); i++)
        if (is_kind(&records[i], ANIMA_AVATAR_RECORD))
            ANIMA_TRY(anima_adopt_avatar(service, name, records[i].json, err));
    uint32_t staged = service->ledger.staged.count;
    anima_status status = adopt_commands(service, name, records, count, err);
    if (status == ANIMA_OK)
        status =
            adopt_each(service, name, records, count, ANIMA_KEY_RECORD, anima_restore_key, err);
    if (status != ANIMA_OK) {
        anima_commit_queue_roll_back(&service->ledger, staged);
        anima_service_evict(service, name);
    }
    return status;
}

static anima_pending *first_waiting(const anima_service *service, const char *name)
{
    anima_pending *pending = TAILQ_FIRST(&service->replies.for_step);
    while (pending && strcmp(pending->resume.avatar, name) != 0)
        pending = TAILQ_NEXT(pending, link);
    return pending;
}

bool anima_service_is_busy_with(const anima_service *service, const char *name)
{
    return first_waiting(service, name) != NULL;
}

void anima_service_evict(anima_service *service, const char *name)
{
    anima_arena arena = {0};
    const char *copy = anima_arena_text(&arena, name); /* it may be the avatar's own */
    name = copy ? copy : name;
    anima_schedule_forget(&service->schedule, name);
    anima_keys_forget_avatar(&service->keys, name);
    anima_utterance_forget(&service->utterances, name);
    anima_commit_queue_unmark_dirty(&service->ledger, name);
    anima_metadata_forget(&service->holds, name);
    anima_forget_dormant(service, name);
    anima_avatar *avatar = anima_world_find(service->world, name);
    if (avatar)
        anima_world_withdraw(avatar);

    /* Last, since an answer may bring new calls. */
    for (anima_pending *pending; copy && (pending = first_waiting(service, copy));) {
        anima_error err;
        anima_error_set(&err, ANIMA_UNAVAILABLE, "avatar \"%s\" has moved to another node", copy);
        anima_service_finish(pending, NULL, &err);
    }
    anima_arena_free(&arena);
}

const char *anima_service_expects(const anima_service *service, const char *name)
{
    const anima_scheduled *command;
    for (uint32_t i = 0; (command = anima_schedule_of(&service->schedule, name, i)); i++)
        if (command->call.method->creates == ANIMA_CREATES_AVATAR)
            return command->call.params;
    return NULL;
}

const char *anima_service_model_of(const anima_service *service, const char *name)
{
    const anima_avatar *avatar = anima_world_find(service->world, name);
    if (avatar)
        return avatar->model->name;
    const anima_dormant *dormant = anima_names_find(&service->ledger.dormant_names, name);
    return dormant ? dormant->model : NULL;
}

bool anima_service_is_dormant(const anima_service *service, const char *name)
{
    return anima_names_find(&service->ledger.dormant_names, name) != NULL;
}

bool anima_service_remembers(const anima_service *service, const char *name)
{
    return anima_keys_of(&service->keys, name) != NULL;
}

const uint64_t *anima_service_owning_connections(const anima_service *service, size_t *count)
{
    *count = service->holds.holders.count;
    return service->holds.holders.items;
}

void anima_service_announce_adoption(anima_service *service, const char *name, const char *node,
                                     const char *reason)
{
    const anima_avatar *avatar = anima_world_find(service->world, name);
    if (avatar)
        anima_service_announce(service, (anima_event){.kind = ANIMA_AVATAR_ADOPTED,
                                                      .avatar = avatar,
                                                      .node = node,
                                                      .reason = reason});
}
