/* Fills a bundle with everything that a service holds under one name. */
#include "daemon/service/features/definitions.h"
#include "daemon/service/internal.h"
#include "daemon/service/migration.h"

#include <stdlib.h>

static anima_bundled_call bundled_call(const anima_saved_call *call)
{
    return (anima_bundled_call){call->method->name, call->params, call->token, call->connection,
                                call->play};
}

/* Each of these returns false when memory runs out. */
static bool add_commands(const anima_schedule *schedule, const char *name,
                         anima_avatar_bundle *bundle)
{
    for (const anima_scheduled *command = anima_schedule_of(schedule, name); command;
         command = anima_scheduled_next(command))
        if (!ANIMA_APPEND(&bundle->commands,
                          (anima_bundled_command){bundled_call(&command->call), command->tick,
                                                  command->stored, command->orphaned}))
            return false;
    if (bundle->commands.count > 0)
        bundle->creations = *anima_schedule_creations(schedule, name);
    return true;
}

static bool add_keys(const anima_keys *keys, const char *name, anima_avatar_bundle *bundle)
{
    for (const anima_known_key *key = anima_keys_of(keys, name); key; key = anima_key_next(key))
        if (!key->pending && !ANIMA_APPEND(&bundle->keys, *key))
            return false;
    return true;
}

static bool add_utterance(const anima_utterance *utterance, anima_avatar_bundle *bundle)
{
    if (!utterance)
        return true;
    bundle->audio = utterance->audio.items;
    bundle->audio_size = utterance->audio.count;
    for (uint32_t i = 0; i < utterance->cues.count; i++) {
        const anima_cue *cue = &utterance->cues.items[i];
        if (!ANIMA_APPEND(&bundle->cues, (anima_bundled_cue){bundled_call(&cue->call), cue->time}))
            return false;
    }
    return true;
}

typedef struct {
    anima_clip_references base;
    const anima_part_index *parts;
    const char *avatar;
    anima_out name;
} part_references;

static const char *refer_to_part(anima_clip_references *base, const char *name,
                                 const anima_given_clip *given)
{
    part_references *self = ANIMA_CONTAINER(base, part_references, base);
    uint64_t stamp = anima_motion_part_stamp(name, given);
    return anima_write_part_name(self->parts, self->avatar, stamp, &self->name) ? self->name.bytes
                                                                                : NULL;
}

/* Unresolved items travel in the record, and are read only from a whole one. */
static bool can_use_parts(const anima_modules *modules, const char *name)
{
    const anima_avatar_meta *meta = anima_metadata_find(modules->metadata, name);
    return anima_has_parts(modules->parts, name) &&
           !anima_commit_queue_is_dirty(modules->commits, name) &&
           !(meta && meta->unresolved.count > 0);
}

static bool add_avatar(const anima_modules *modules, const anima_avatar *avatar, const char *stored,
                       anima_avatar_bundle *bundle)
{
    anima_archive *state = &bundle->state_buffer;
    part_references references = {{refer_to_part}, modules->parts, avatar->name};
    if (stored && can_use_parts(modules, avatar->name))
        state->context = &references.base;
    else
        anima_write_avatar_record(modules, avatar, &bundle->record_buffer);
    anima_avatar_serialize(avatar, state);
    anima_out_free(&references.name);
    bundle->record = state->context ? stored : bundle->record_buffer.bytes;
    state->context = NULL;
    bundle->state = state->written.items;
    bundle->state_size = state->status == ANIMA_OK ? state->written.count : 0;
    return !bundle->record_buffer.failed && state->status != ANIMA_NO_MEMORY &&
           add_utterance(anima_utterance_of(modules->utterances, avatar), bundle);
}

bool anima_service_bundle(anima_service *service, const char *name, const char *stored,
                          anima_avatar_bundle *bundle)
{
    const anima_modules *modules = &service->modules;
    const anima_avatar *avatar = anima_world_find(service->env.world, name);
    const anima_dormant *dormant = anima_dormant_find(modules->dormant, name);
    const anima_avatar_meta *meta = anima_metadata_find(modules->metadata, name);
    bundle->tick = anima_world_tick(service->env.world);
    bundle->record = dormant ? dormant->record : NULL;
    if (meta) { /* its unresolved items travel in the record */
        bundle->owner = meta->owner;
        bundle->ephemeral = meta->ephemeral;
        bundle->driven = meta->driven;
    }
    return (!avatar || add_avatar(modules, avatar, stored, bundle)) &&
           add_commands(modules->schedule, name, bundle) && add_keys(service->keys, name, bundle);
}

void anima_avatar_bundle_free(anima_avatar_bundle *bundle)
{
    free(bundle->commands.items);
    free(bundle->keys.items);
    free(bundle->cues.items);
    free(bundle->state_buffer.written.items);
    anima_out_free(&bundle->record_buffer);
}
