/* Takes a bundle into a service, and steps its avatar through the ticks that it missed. */
#include "core/base/json_fields.h"
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/document/document.h"
#include "daemon/service/internal.h"
#include "daemon/service/migration.h"
#include "daemon/service/rpc/prepared.h"
#include "daemon/service/state/avatar_charges.h"
#include "daemon/service/state/stored_commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An avatar that has missed more than this skips to the present, instead of stepping there. */
#define MOST_SECONDS_TO_STEP 1.0

typedef struct {
    const anima_modules *modules;
    anima_keys *keys;
    const char *name;
    const anima_avatar_bundle *bundle;
    anima_records *stored;
    anima_error *err;
} incoming_avatar;

static anima_status read_call(const incoming_avatar *a, const anima_bundled_call *bundled,
                              anima_saved_call *call)
{
    *call = (anima_saved_call){.connection = bundled->connection, .play = bundled->play};
    snprintf(call->token, sizeof call->token, "%s", bundled->token);
    ANIMA_TRY(anima_table_find(a->modules->table, bundled->method, &call->method, a->err));
    return anima_saved_call_fill(call, bundled->params, a->name) ? ANIMA_OK
                                                                 : anima_no_memory(a->err);
}

static anima_status add_command(const incoming_avatar *a, const anima_bundled_command *bundled)
{
    bool owns = !bundled->orphaned && strstr(bundled->call.params, "\"until_disconnect\":true");
    if (owns && !anima_metadata_add_owner(a->modules->metadata, bundled->call.connection))
        return anima_no_memory(a->err);
    anima_scheduled command = {
        .tick = bundled->tick, .stored = bundled->stored, .orphaned = bundled->orphaned};
    ANIMA_TRY(read_call(a, &bundled->call, &command.call));
    return anima_schedule_anew(a->modules, command, a->err);
}

static anima_status add_utterance(const incoming_avatar *a, anima_avatar *avatar)
{
    anima_utterances *utterances = a->modules->utterances;
    anima_utterance *utterance = anima_utterance_for(utterances, a->name);
    if (!utterance || !ANIMA_RESERVE(&utterance->cues, a->bundle->cues.count))
        return anima_no_memory(a->err);
    utterance->audio.count = 0;
    if (!anima_audio_state_copy(&utterance->audio, a->bundle->audio, a->bundle->audio_size))
        return anima_no_memory(a->err);
    anima_utterance_add_cues(utterances, utterance, avatar, NULL, 0);
    for (uint32_t i = 0; i < a->bundle->cues.count; i++) {
        anima_cue cue = {a->bundle->cues.items[i].time};
        ANIMA_TRY(read_call(a, &a->bundle->cues.items[i].call, &cue.call));
        anima_utterance_add_cues(utterances, utterance, avatar, &cue, 1);
    }
    return ANIMA_OK;
}

/* Restores what the service keeps beside an avatar that has arrived bit for bit. */
static anima_status add_side_state(const incoming_avatar *a)
{
    anima_avatar *avatar = anima_world_find(a->modules->env->world, a->name);
    anima_charge_restored_avatar(a->modules, a->name,
                                 anima_account_in_record(a->modules, a->bundle->record));
    ANIMA_TRY(anima_inherit_unresolved(a->modules, a->name, a->bundle->record, a->err));
    for (uint32_t i = 0; i < avatar->drives.count; i++) {
        uint64_t owner = avatar->drives.items[i].settings.owner;
        if (owner && !anima_metadata_ensure(a->modules->metadata, a->name, owner))
            return anima_no_memory(a->err);
    }
    return anima_speech_of(avatar) ? add_utterance(a, avatar) : ANIMA_OK;
}

static anima_status add_metadata(const incoming_avatar *a)
{
    const anima_avatar_bundle *bundle = a->bundle;
    if (anima_dormant_find(a->modules->dormant, a->name)) /* only a lasting avatar may be dormant */
        return bundle->ephemeral
                   ? anima_refuse_dormant(a->modules->dormant, a->name, ANIMA_UNAVAILABLE, a->err)
                   : ANIMA_OK;
    if (bundle->ephemeral || bundle->driven) {
        anima_avatar_meta *meta =
            anima_metadata_ensure(a->modules->metadata, a->name, bundle->owner);
        if (!meta)
            return anima_no_memory(a->err);
        meta->owner = bundle->owner;
        meta->ephemeral = bundle->ephemeral;
        meta->driven = bundle->driven;
    }
    return bundle->ephemeral ? ANIMA_OK
                             : anima_commit_queue_mark_dirty(a->modules->commits, a->name, a->err);
}

typedef struct {
    anima_clip_references base;
    const incoming_avatar *a;
    anima_given_clip **given; /* where the clip that is being looked for goes */
} part_references;

static anima_status read_motion(void *context, const anima_record *part, anima_error *err)
{
    const part_references *self = context;
    anima_arena arena = {0};
    const cJSON *item;
    anima_status status = anima_parse_record(part, &arena, &item, err);
    const cJSON *motion = status == ANIMA_OK ? anima_json_get(item, "motion") : NULL;
    if (cJSON_IsObject(motion)) {
        anima_call call = anima_new_call(self->a->modules, &arena, NULL, err);
        status = anima_given_clip_of(&call, motion, anima_json_text(item, "name", ""), self->given);
    }
    anima_arena_free(&arena);
    return status;
}

static anima_status find_in_parts(anima_clip_references *base, const char *reference,
                                  anima_given_clip **given, anima_error *err)
{
    part_references *self = ANIMA_CONTAINER(base, part_references, base);
    self->given = given;
    ANIMA_TRY(
        anima_records_get(self->a->stored, ANIMA_PART_RECORD, reference, read_motion, self, err));
    return *given ? ANIMA_OK : anima_fail(err, ANIMA_BAD_FILE, "a motion's part is missing");
}

/* Falls back on the record if the exact state cannot be used. An import brings the avatar straight
 * to the present, so the world's rewind ends before it. */
static anima_status add_avatar(const incoming_avatar *a, bool *whole)
{
    const anima_avatar_bundle *bundle = a->bundle;
    anima_archive state = anima_archive_reader(bundle->state, bundle->state_size);
    part_references references = {{.find = find_in_parts}, a};
    state.context = &references.base;
    *whole = bundle->state &&
             anima_avatar_deserialize(a->modules->env->world, a->name, &state, a->err) == ANIMA_OK;
    if (*whole) {
        ANIMA_TRY(add_side_state(a));
    } else {
        if (bundle->state)
            anima_commit_queue_warn(a->modules->commits,
                                    "avatar \"%s\" brings only its lasting state: %s", a->name,
                                    a->err->message);
        anima_world_end_rewind(a->modules->env->world);
        anima_stored_avatar stored = {a->name, bundle->record, anima_records_get, a->stored,
                                      .adopted = true};
        ANIMA_TRY(anima_restore_avatar(a->modules, &stored, a->err));
    }
    return add_metadata(a);
}

static anima_status add_all(const incoming_avatar *a, bool *whole)
{
    const anima_avatar_bundle *bundle = a->bundle;
    for (uint32_t i = 0; i < bundle->commands.count; i++)
        ANIMA_TRY(add_command(a, &bundle->commands.items[i]));
    if (bundle->commands.count > 0)
        *anima_schedule_creations(a->modules->schedule, a->name) = bundle->creations;
    if (bundle->record)
        ANIMA_TRY(add_avatar(a, whole));
    for (uint32_t i = 0; i < bundle->keys.count; i++)
        if (!anima_keys_inherit(a->keys, &bundle->keys.items[i], a->name))
            return anima_no_memory(a->err);
    return ANIMA_OK;
}

/* While the world is rewound, only this avatar has commands that are due, and only it moves. */
static void catch_up(const incoming_avatar *a, anima_tick present)
{
    anima_world *world = a->modules->env->world;
    double ticks = (double)(present - anima_world_tick(world));
    if (ticks > ceil(MOST_SECONDS_TO_STEP * anima_world_settings(world)->rate))
        return;
    while (anima_world_tick(world) < present) {
        anima_run_due_commands(a->modules);
        anima_run_cues_of(a->modules, anima_world_find(world, a->name));
        anima_world_step(world);
    }
}

anima_status anima_service_unbundle(anima_service *service, const char *name,
                                    const anima_avatar_bundle *bundle, anima_records stored,
                                    bool *whole, anima_error *err)
{
    const incoming_avatar *a =
        &(incoming_avatar){&service->modules, service->keys, name, bundle, &stored, err};
    *whole = true;
    anima_tick present = anima_world_tick(service->env.world);
    if (bundle->tick > present)
        return anima_fail(err, ANIMA_BAD_VALUE, "the parcel is from a tick that is yet to come");
    anima_run_due_commands(&service->modules); /* other avatars' commands run before the rewind */
    if (anima_service_has_avatar(service, name))
        return anima_fail(err, ANIMA_EXISTS, "avatar \"%s\" is here already", name);

    uint32_t savepoint = anima_commit_queue_savepoint(service->modules.commits);
    size_t owners;
    anima_metadata_owners(service->modules.metadata, &owners);
    anima_world_begin_rewind(service->env.world, bundle->tick);
    anima_status status = anima_inherit_parts(service, name, stored, err);
    if (status == ANIMA_OK)
        status = add_all(a, whole);
    if (status == ANIMA_OK)
        catch_up(a, present);
    anima_world_end_rewind(service->env.world);
    if (status != ANIMA_OK) {
        anima_commit_queue_roll_back(service->modules.commits, savepoint);
        anima_metadata_truncate_owners(service->modules.metadata, owners);
        anima_service_evict(service, name);
    } else if (*whole) {
        anima_reconcile_avatar(&service->modules, name);
    }
    for (uint32_t i = 0; status == ANIMA_OK && i < bundle->commands.count; i++) {
        const anima_bundled_command *command = &bundle->commands.items[i];
        anima_decode_scheduled(service, command->call.method, command->call.params, command->tick);
    }
    return status;
}
