/* Takes an avatar in from its stored records, gives one up, and answers questions about a name. */
#include "daemon/service/internal.h"
#include "daemon/service/migration.h"
#include "daemon/service/state/stored_commands.h"

#include <stdlib.h>
#include <string.h>

static bool is_kind(const anima_record *record, const char *kind)
{
    return record->json && strcmp(record->kind, kind) == 0;
}

/* A scheduled command's record is named by its order of arrival. */
static int compare_arrivals(const void *a, const void *b)
{
    uint64_t first = strtoull(((const anima_record *)a)->name, NULL, 10);
    uint64_t second = strtoull(((const anima_record *)b)->name, NULL, 10);
    return (first > second) - (first < second);
}

/* A damaged record is skipped with a warning, so this fails only for lack of memory. */
static anima_status adopt_record(anima_service *service, const char *name, anima_record record,
                                 anima_error *err)
{
    record.avatar = name;
    anima_status status = is_kind(&record, ANIMA_KEY_RECORD)
                              ? anima_restore_key(service->keys, &record, err)
                              : anima_restore_scheduled(&service->modules, &record, true, err);
    if (status == ANIMA_OK || status == ANIMA_NO_MEMORY)
        return status;
    anima_commit_queue_warn(service->modules.commits, "avatar \"%s\" lost a record: %s", name,
                            err->message);
    return ANIMA_OK;
}

static anima_status adopt_commands_and_keys(anima_service *service, const char *name,
                                            const anima_record *records, size_t count,
                                            anima_error *err)
{
    anima_record *commands = malloc((count + 1) * sizeof *commands);
    if (!commands)
        return anima_no_memory(err);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (is_kind(&records[i], ANIMA_SCHEDULED_RECORD))
            commands[found++] = records[i];
    qsort(commands, found, sizeof *commands, compare_arrivals);
    anima_status status = ANIMA_OK;
    for (size_t i = 0; i < found && status == ANIMA_OK; i++)
        status = adopt_record(service, name, commands[i], err);
    for (size_t i = 0; i < count && status == ANIMA_OK; i++)
        if (is_kind(&records[i], ANIMA_KEY_RECORD))
            status = adopt_record(service, name, records[i], err);
    free(commands);
    return status;
}

anima_status anima_records_get(void *context, const char *kind, const char *name,
                               anima_record_reader *read, void *reader_context, anima_error *err)
{
    const anima_records *all = context;
    for (size_t i = 0; i < all->count; i++)
        if (strcmp(all->items[i].name, name) == 0 && is_kind(&all->items[i], kind))
            return read(reader_context, &all->items[i], err);
    return ANIMA_OK;
}

anima_status anima_inherit_parts(anima_service *service, const char *name, anima_records stored,
                                 anima_error *err)
{
    for (size_t i = 0; i < stored.count; i++)
        if (is_kind(&stored.items[i], ANIMA_PART_RECORD))
            ANIMA_TRY(anima_note_part(&service->parts, name, stored.items[i].name, err));
    return ANIMA_OK;
}

static anima_status adopt_avatar(anima_service *service, const char *name, anima_records all,
                                 anima_error *err)
{
    ANIMA_TRY(anima_inherit_parts(service, name, all, err));
    for (size_t i = 0; i < all.count; i++) {
        anima_stored_avatar stored = {name, all.items[i].json, anima_records_get, &all,
                                      .adopted = true};
        if (is_kind(&all.items[i], ANIMA_AVATAR_RECORD))
            return anima_restore_avatar(&service->modules, &stored, err);
    }
    return ANIMA_OK;
}

anima_status anima_service_adopt(anima_service *service, const char *name,
                                 const anima_record *records, size_t count, anima_error *err)
{
    if (anima_service_has_avatar(service, name))
        return anima_fail(err, ANIMA_EXISTS, "avatar \"%s\" is here already", name);
    uint32_t savepoint = anima_commit_queue_savepoint(service->modules.commits);
    anima_status status = adopt_avatar(service, name, (anima_records){records, count}, err);
    if (status == ANIMA_OK)
        status = adopt_commands_and_keys(service, name, records, count, err);
    if (status != ANIMA_OK) {
        anima_commit_queue_roll_back(service->modules.commits, savepoint);
        anima_service_evict(service, name);
    }
    return status;
}

bool anima_service_is_busy_with(const anima_service *service, const char *name)
{
    return anima_replies_awaiting_step(service->modules.replies, name) != NULL;
}

void anima_service_evict(anima_service *service, const char *name)
{
    anima_arena arena = {0};
    const char *copy = anima_arena_text(&arena, name); /* `name` may be freed with the avatar */
    name = copy ? copy : name;
    anima_schedule_forget(service->modules.schedule, name);
    anima_keys_forget_avatar(service->keys, name);
    anima_utterance_forget(service->modules.utterances, name);
    anima_commit_queue_unmark_dirty(service->modules.commits, name);
    anima_forget_parts(&service->parts, name);
    anima_metadata_forget(service->modules.metadata, name);
    anima_dormant_remove(service->modules.dormant, name);
    anima_avatar *avatar = anima_world_find(service->env.world, name);
    if (avatar)
        anima_world_withdraw(avatar);

    /* This comes last, because an answer may bring new calls. */
    for (anima_pending *pending;
         copy && (pending = anima_replies_awaiting_step(service->modules.replies, copy));) {
        anima_error err;
        anima_error_set(&err, ANIMA_UNAVAILABLE, "avatar \"%s\" has moved to another node", copy);
        anima_service_finish(pending, NULL, &err);
    }
    anima_arena_free(&arena);
}

const char *anima_service_expects(const anima_service *service, const char *name)
{
    for (const anima_scheduled *command = anima_schedule_of(service->modules.schedule, name);
         command; command = anima_scheduled_next(command))
        if (command->call.method->creates == ANIMA_CREATES_AVATAR)
            return command->call.params;
    return NULL;
}

const char *anima_service_model_of(const anima_service *service, const char *name)
{
    const anima_avatar *avatar = anima_world_find(service->env.world, name);
    if (avatar)
        return avatar->model->name;
    const anima_dormant *dormant = anima_dormant_find(service->modules.dormant, name);
    return dormant ? dormant->model : NULL;
}

bool anima_service_remembers(const anima_service *service, const char *name)
{
    return anima_keys_of(service->keys, name) != NULL;
}

const uint64_t *anima_service_owning_connections(const anima_service *service, size_t *count)
{
    return anima_metadata_owners(service->modules.metadata, count);
}

void anima_service_announce_adoption(anima_service *service, const char *name, const char *node,
                                     const char *reason)
{
    const anima_avatar *avatar = anima_world_find(service->env.world, name);
    if (avatar)
        anima_service_announce(service, (anima_event){.kind = ANIMA_AVATAR_ADOPTED,
                                                      .avatar = avatar,
                                                      .node = node,
                                                      .reason = reason});
}
