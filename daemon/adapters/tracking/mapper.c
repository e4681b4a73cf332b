/* Holds a mapper's input values, binds it to its avatar's model, and runs each step. */
#include "daemon/adapters/tracking/mapper.h"

#include "daemon/adapters/tracking/mapper_internal.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define RETURN_SECONDS 0.25 /* to reach a face that comes back before the fade is over */
anima_mapper *anima_mapper_new(anima_service *service, const char *avatar, const char *source)
{
    anima_mapper *mapper = calloc(1, sizeof *mapper + strlen(avatar) + strlen(source) + 2);
    if (!mapper)
        return NULL;
    mapper->service = service;
    mapper->source = stpcpy(mapper->avatar, avatar) + 1;
    stpcpy(mapper->source, source);
    mapper->tuning.smoothing = ANIMA_UNSET;
    return mapper;
}

void anima_mapper_free(anima_mapper *mapper)
{
    if (!mapper)
        return;
    anima_mapper_clear(mapper);
    anima_model_release(mapper->model);
    free(mapper->customs.items);
    free(mapper->rules.items);
    free(mapper->outputs);

    free(mapper);
}

/* Values --------------------------------------------------------------------------------------- */

custom_signal *anima_mapper_find_custom(const anima_mapper *mapper, const char *name)
{
    for (uint32_t i = 0; i < mapper->customs.count; i++)
        if (strcasecmp(mapper->customs.items[i].name, name) == 0)
            return &mapper->customs.items[i];
    return NULL;
}

static bool set_custom(anima_mapper *mapper, const char *name, float value)
{
    custom_signal *custom = anima_mapper_find_custom(mapper, name);
    if (!custom) {
        bool fits =
            mapper->customs.count < ANIMA_MAX_CUSTOM_SIGNALS && ANIMA_RESERVE(&mapper->customs, 1);
        char *copy = fits ? strdup(name) : NULL;
        if (!copy)
            return false;
        custom = &mapper->customs.items[mapper->customs.count++];
        custom->name = copy;
    }
    custom->value = value;
    custom->is_stale = false;
    return true;
}

static void remove_custom(anima_mapper *mapper, size_t index)
{
    free(mapper->customs.items[index].name);
    ANIMA_REMOVE(&mapper->customs, index);
}

bool anima_mapper_set(anima_mapper *mapper, const char *name, float value)
{
    anima_signal signal = anima_signal_find(name);
    mapper->dirty = true;
    if (signal == ANIMA_NO_SIGNAL)
        return set_custom(mapper, name, value);
    anima_signals_set(&mapper->signals, signal, value);
    return true;
}

void anima_mapper_unset(anima_mapper *mapper, const char *name)
{
    anima_signal signal = anima_signal_find(name);
    custom_signal *custom = anima_mapper_find_custom(mapper, name);
    mapper->dirty = true;
    if (signal != ANIMA_NO_SIGNAL) {
        mapper->signals.values[signal] = 0;
        mapper->signals.given[signal] = false;
    } else if (custom) {
        remove_custom(mapper, (size_t)(custom - mapper->customs.items));
    }
}

void anima_mapper_clear(anima_mapper *mapper)
{
    while (mapper->customs.count > 0)
        free(mapper->customs.items[--mapper->customs.count].name);
    mapper->signals = (anima_signals){0};
    mapper->body = (anima_body){0};
    mapper->dirty = true;
}

void anima_mapper_set_frame(anima_mapper *mapper, const anima_mocap_frame *mocap,
                            float resting_depth)
{
    mapper->resting_depth = resting_depth;
    mapper->signals = mocap->face;
    mapper->body = mocap->body;
    for (uint32_t i = 0; i < mapper->customs.count; i++)
        mapper->customs.items[i].is_stale = true;
    for (uint32_t i = 0; i < mocap->custom_count; i++)
        set_custom(mapper, mocap->customs[i].name, mocap->customs[i].value);
    for (uint32_t i = mapper->customs.count; i-- > 0;)
        if (mapper->customs.items[i].is_stale)
            remove_custom(mapper, i);
    mapper->dirty = true;
}

void anima_mapper_configure(anima_mapper *mapper, const anima_mapping_settings *tuning)
{
    mapper->tuning = *tuning;
    mapper->rules_are_stale = mapper->dirty = true;
}

/* A step ------------------------------------------------------------------------------------- */

/* Makes the outputs and rules for the avatar's model, if needed. Returns false when memory runs
 * out. */
static bool bind_to(anima_mapper *mapper, const anima_avatar *avatar)
{
    if (mapper->model != avatar->model || mapper->avatar_id != avatar->id) {
        mapper_output *outputs = calloc(avatar->model->param_count + 1, sizeof *outputs);
        if (!outputs)
            return false;
        free(mapper->outputs);
        anima_model_release(mapper->model);
        mapper->outputs = outputs;
        mapper->model = anima_model_retain((anima_model *)avatar->model);
        mapper->avatar_id = avatar->id;
        mapper->blinker = (anima_blinker){.random = avatar->blink.random};
        mapper->posed = mapper->last_pose = (anima_body){0};
        memset(mapper->movement, 0, sizeof mapper->movement);
        mapper->rules_are_stale = mapper->dirty = true;
    }
    if (mapper->rules_are_stale && anima_rules_make(mapper->model, &mapper->tuning, &mapper->rules))
        mapper->rules_are_stale = false;
    return !mapper->rules_are_stale;
}

bool anima_mapper_has_values(const anima_mapper *mapper)
{
    return mapper->customs.count > 0 || memchr(mapper->signals.given, true, ANIMA_SIGNAL_COUNT);
}

void anima_mapper_step(anima_mapper *mapper, double seconds)
{
    if (!mapper->dirty && !mapper->holding && !anima_mapper_has_values(mapper))
        return;
    const anima_world *world = anima_service_world(mapper->service);
    const anima_avatar *avatar = anima_world_find(world, mapper->avatar);
    if (!avatar)
        return;
    bool reloaded = mapper->model != avatar->model;
    bool driving = anima_drive_find(avatar, mapper->source) != NULL;
    if (!bind_to(mapper, avatar) || (!mapper->dirty && driving == mapper->holding))
        return;
    mapper->dirty = false;
    double now = anima_world_time(world);
    if (!mapper->holding)
        mapper->returning = now < mapper->faded_at ? RETURN_SECONDS : 0;
    bool dropped = anima_mapper_update_outputs(mapper, avatar, seconds) || reloaded;
    /* What is driven again in the same tick never begins to fade. */
    if (dropped && driving)
        anima_mapper_send_release(mapper);
    anima_mapper_send_drive(mapper, dropped || !driving);
    mapper->returning = fmax(mapper->returning - seconds, 0);
    if (driving && !mapper->holding)
        mapper->faded_at = now + FADE_OUT_SECONDS;
}
