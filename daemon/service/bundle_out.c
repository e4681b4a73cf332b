/* From all that a service holds under one name to a parcel. */
#include "daemon/cluster/migration/format.h"
#include "daemon/service/migration.h"

#include <stdlib.h>

static anima_bundled_call pack_call(const anima_saved_call *call)
{
    return (anima_bundled_call){call->method->name, call->params, call->token, call->connection,
                                call->play};
}

static int compare_arrivals(const void *a, const void *b)
{
    uint64_t first = ((const anima_bundled_command *)a)->order;
    uint64_t second = ((const anima_bundled_command *)b)->order;
    return (first > second) - (first < second);
}

/* Each of these is false when memory runs out. */
static bool gather_commands(const anima_schedule *schedule, const char *name,
                            anima_avatar_bundle *all)
{
    const anima_scheduled *command;
    while ((command = anima_schedule_of(schedule, name, all->commands.count))) {
        if (!ANIMA_RESERVE(&all->commands, 1))
            return false;
        all->commands.items[all->commands.count++] =
            (anima_bundled_command){pack_call(&command->call), command->tick, command->order,
                                    command->stored, command->orphaned};
    }
    if (all->commands.count == 0)
        return true;
    all->promises = *anima_schedule_creations(schedule, name);

    qsort(all->commands.items, all->commands.count, sizeof *all->commands.items, compare_arrivals);
    return true;
}

static bool gather_keys(const anima_keys *keys, const char *name, anima_avatar_bundle *all)
{
    for (const anima_known_key *key = anima_keys_of(keys, name); key;
         key = TAILQ_NEXT(key, of_avatar)) {
        if (key->pending)
            continue;
        if (!ANIMA_RESERVE(&all->keys, 1))
            return false;
        all->keys.items[all->keys.count++] =
            (anima_past_key){key->name, key->reply, key->command, key->tick, key->stored};
    }
    return true;
}

/* What the tenancy keeps is in the record. */
static void gather_tenancy(const anima_avatar_meta *tenancy, anima_avatar_bundle *all)
{
    if (!tenancy)
        return;
    all->owner = tenancy->owner;
    all->passing = tenancy->passing;
    all->driven = tenancy->driven;
}

static bool gather_utterance(const anima_utterance *utterance, anima_avatar_bundle *all)
{
    if (!utterance)
        return true;
    all->audio = utterance->audio.items;
    all->audio_size = utterance->audio.count;
    if (!ANIMA_RESERVE(&all->cues, utterance->cues.count))
        return false;
    for (uint32_t i = 0; i < utterance->cues.count; i++) {
        const anima_cue *cue = &utterance->cues.items[i];
        all->cues.items[all->cues.count++] = (anima_bundled_cue){pack_call(&cue->call), cue->time};
    }
    return true;
}

static bool gather(const anima_service *service, const char *name, anima_avatar_bundle *all)
{
    const anima_avatar *avatar = anima_world_find(service->world, name);
    gather_tenancy(anima_names_find(&service->holds.tenancies, name), all);
    return gather_commands(&service->schedule, name, all) &&
           gather_keys(&service->keys, name, all) &&
           gather_utterance(anima_utterance_of(&service->utterances, avatar), all);
}

anima_status anima_migration_write(anima_service *service, const char *name, anima_out *parcel,
                                   anima_error *err)
{
    const anima_avatar *avatar = anima_world_find(service->world, name);
    const anima_dormant *dormant = anima_names_find(&service->ledger.dormant_names, name);
    anima_out record = {0};
    anima_archive state = {0}, wire = {0};
    if (avatar) {
        anima_write_avatar_record(service, avatar, &record);
        anima_avatar_serialize(avatar, &state);
    }
    anima_avatar_bundle all = {.tick = anima_world_tick(service->world),
                               .record = dormant ? dormant->record : record.bytes,
                               .state = state.written.items,
                               .state_size = state.status == ANIMA_OK ? state.written.count : 0};
    if (anima_archive_check_alloc(&wire, !record.failed && state.status != ANIMA_NO_MEMORY &&
                                             gather(service, name, &all)))
        anima_wire_contents(&wire, &all);
    if (wire.status == ANIMA_OK)
        anima_out_raw(parcel, wire.written.items, wire.written.count);
    anima_archive_check_alloc(&wire, !parcel->failed);
    anima_avatar_bundle_free(&all);
    free(wire.written.items);
    free(state.written.items);
    anima_out_free(&record);
    return anima_archive_end(&wire, "the avatar", err);
}
