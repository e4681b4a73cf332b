/* From a parcel into a service, and through the ticks that the avatar missed on its way. */
#include "daemon/cluster/migration/format.h"
#include "daemon/service/migration.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A parcel that is older skips its way to the present, instead of stepping there. */
#define MOST_SECONDS_TO_STEP 1.0

typedef struct {
    anima_service *service;
    const char *name;
    const anima_avatar_bundle *contents;
    anima_error *err;
} arrival;

static anima_status unpack_call(const arrival *a, const anima_bundled_call *packed,
                                anima_saved_call *call)
{
    *call = (anima_saved_call){.connection = packed->connection, .play = packed->play};
    snprintf(call->token, sizeof call->token, "%s", packed->token);
    ANIMA_TRY(anima_table_find(&a->service->table, packed->method, &call->method, a->err));
    return anima_saved_call_fill(call, packed->params, a->name) ? ANIMA_OK
                                                                : anima_no_memory(a->err);
}

static anima_status unpack_command(const arrival *a, const anima_bundled_command *packed)
{
    bool holds = !packed->orphaned && strstr(packed->call.params, "\"until_disconnect\":true");
    if (holds && !anima_metadata_add_owner(&a->service->holds, packed->call.connection))
        return anima_no_memory(a->err);
    anima_scheduled command = {
        .tick = packed->tick, .stored = packed->stored, .orphaned = packed->orphaned};
    ANIMA_TRY(unpack_call(a, &packed->call, &command.call));
    return anima_schedule_anew(a->service, command, a->err);
}

static anima_status unpack_utterance(const arrival *a, anima_avatar *avatar)
{
    anima_call call = {.service = a->service, .avatar = avatar};
    anima_utterance *utterance = anima_utterance_for(&call);
    if (!utterance || !ANIMA_RESERVE(&utterance->cues, a->contents->cues.count))
        return anima_no_memory(a->err);
    utterance->audio.count = 0;
    if (!anima_audio_state_copy(&utterance->audio, a->contents->audio, a->contents->audio_size))
        return anima_no_memory(a->err);
    anima_utterance_add_cues(&call, utterance, NULL, 0);
    for (uint32_t i = 0; i < a->contents->cues.count; i++) {
        anima_cue cue = {a->contents->cues.items[i].time};
        ANIMA_TRY(unpack_call(a, &a->contents->cues.items[i].call, &cue.call));
        anima_utterance_add_cues(&call, utterance, &cue, 1);
    }
    return ANIMA_OK;
}

/* What the service keeps beside an avatar that has arrived whole. */
static anima_status unpack_trappings(const arrival *a)
{
    anima_avatar *avatar = anima_world_find(a->service->world, a->name);
    ANIMA_TRY(anima_inherit_kept(a->service, a->name, a->contents->record, a->err));
    for (uint32_t i = 0; i < avatar->drives.count; i++)
        if (!anima_metadata_add_owner(&a->service->holds, avatar->drives.items[i].settings.owner))
            return anima_no_memory(a->err);
    return anima_speech_of(avatar) ? unpack_utterance(a, avatar) : ANIMA_OK;
}

static anima_status unpack_tenancy(const arrival *a)
{
    const anima_avatar_bundle *all = a->contents;
    if (anima_service_is_dormant(a->service, a->name)) /* which only a lasting avatar can be */
        return all->passing ? anima_refuse_dormant(a->service, a->name, ANIMA_UNAVAILABLE, a->err)
                            : ANIMA_OK;
    if (all->passing || all->driven) {
        anima_avatar_meta *tenancy = anima_metadata_ensure(&a->service->holds, a->name, all->owner);
        if (!tenancy)
            return anima_no_memory(a->err);
        tenancy->owner = all->owner;
        tenancy->passing = all->passing;
        tenancy->driven = all->driven;
    }
    return all->passing ? ANIMA_OK
                        : anima_commit_queue_mark_dirty(&a->service->ledger, a->name, a->err);
}

/* Its record brings it straight to the present, so the world then comes back. */
static anima_status unpack_avatar(const arrival *a, bool *whole)
{
    const anima_avatar_bundle *all = a->contents;
    anima_archive state = anima_archive_reader(all->state, all->state_size);
    *whole = all->state &&
             anima_avatar_deserialize(a->service->world, a->name, &state, a->err) == ANIMA_OK;
    if (*whole) {
        ANIMA_TRY(unpack_trappings(a));
    } else {
        if (all->state)
            anima_commit_queue_warn(a->service, "avatar \"%s\" brings only its lasting state: %s",
                                    a->name, a->err->message);
        anima_world_end_rewind(a->service->world);
        ANIMA_TRY(anima_adopt_avatar(a->service, a->name, all->record, a->err));
    }
    return unpack_tenancy(a);
}

static anima_status unpack_contents(const arrival *a, bool *whole)
{
    const anima_avatar_bundle *all = a->contents;
    for (uint32_t i = 0; i < all->commands.count; i++)
        ANIMA_TRY(unpack_command(a, &all->commands.items[i]));
    if (all->commands.count > 0)
        *anima_schedule_creations(&a->service->schedule, a->name) = all->promises;
    if (all->record)
        ANIMA_TRY(unpack_avatar(a, whole));
    for (uint32_t i = 0; i < all->keys.count; i++)
        if (!anima_keys_inherit(&a->service->keys, &all->keys.items[i], a->name,
                                &a->service->limits))
            return anima_no_memory(a->err);
    return ANIMA_OK;
}

/* Only this avatar has commands that are due, and only it moves. */
static void catch_up(const arrival *a, anima_tick present)
{
    anima_world *world = a->service->world;
    double ticks = (double)(present - anima_world_tick(world));
    if (ticks > ceil(MOST_SECONDS_TO_STEP * anima_world_settings(world)->rate))
        return;
    while (anima_world_tick(world) < present) {
        anima_run_due_commands(a->service);
        anima_run_cues_of(a->service, anima_world_find(world, a->name));
        anima_world_step(world);
    }
}

static anima_status arrive(const arrival *a, bool *whole)
{
    anima_service *service = a->service;
    anima_tick present = anima_world_tick(service->world);
    if (a->contents->tick > present)
        return anima_fail(a->err, ANIMA_BAD_VALUE, "the parcel is from a tick that is yet to come");
    anima_run_due_commands(service); /* those of other avatars, while it is still their tick */
    if (anima_service_has_avatar(service, a->name))
        return anima_fail(a->err, ANIMA_EXISTS, "avatar \"%s\" is here already", a->name);

    uint32_t staged = service->ledger.staged.count, holders = service->holds.holders.count;
    anima_world_begin_rewind(service->world, a->contents->tick);
    anima_status status = unpack_contents(a, whole);
    if (status == ANIMA_OK)
        catch_up(a, present);
    anima_world_end_rewind(service->world);
    if (status != ANIMA_OK) {
        anima_commit_queue_roll_back(&service->ledger, staged);
        service->holds.holders.count = holders;
        anima_service_evict(service, a->name);
    } else if (*whole) {
        anima_reconcile_avatar(service, a->name);
    }
    for (uint32_t i = 0; status == ANIMA_OK && i < a->contents->commands.count; i++) {
        const anima_bundled_command *command = &a->contents->commands.items[i];
        anima_decode_scheduled(service, command->call.method, command->call.params, command->tick);
    }
    return status;
}

anima_status anima_migration_read(anima_service *service, const char *name, const char *bytes,
                                  size_t size, bool *whole, anima_error *err)
{
    anima_archive wire = anima_archive_reader(bytes, size);
    anima_avatar_bundle contents = {0};
    anima_wire_contents(&wire, &contents);
    *whole = true;
    anima_status status = anima_archive_end(&wire, "the parcel", err);
    if (status == ANIMA_OK)
        status = arrive(&(arrival){service, name, &contents, err}, whole);
    anima_avatar_bundle_free(&contents);
    return status;
}
