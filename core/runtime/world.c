/* A world's lifetime, and the spawning, lookup and removal of its avatars. */
#include "core/runtime/plays/plays_internal.h"

#include <stdlib.h>

anima_status anima_world_new(const anima_world_config *config, anima_world **world,
                             anima_error *err)
{
    *world = NULL;
    if (!(config->rate >= 1 && config->rate <= ANIMA_MAX_RATE))
        return anima_fail(err, ANIMA_BAD_VALUE, "the rate must be from 1 to %d Hz", ANIMA_MAX_RATE);
    if (config->workers.count > ANIMA_MAX_WORKERS)
        return anima_fail(err, ANIMA_LIMIT, "at most %d threads can tick", ANIMA_MAX_WORKERS);
    const anima_kernels *kernels = anima_kernels_for(config->lanes);
    if (!kernels)
        return anima_fail(err, ANIMA_BAD_VALUE, "this machine has no vectors of %u lanes",
                          config->lanes);

    unsigned workers = config->workers.count ? config->workers.count : 1;
    anima_world *made = malloc(sizeof *made);
    anima_scratch *scratch = calloc(workers, sizeof *scratch);
    if (!made || !scratch) {
        free(made);
        free(scratch);
        return anima_no_memory(err);
    }
    *made = (anima_world){.config = *config, .kernels = kernels, .scratch = scratch};
    made->config.lanes = kernels->lanes;
    made->config.workers.count = workers;
    anima_world_set_limits(made, &config->limits);
    anima_status status = anima_world_order_stages(made, err);
    if (status == ANIMA_OK)
        *world = made;
    else
        anima_world_free(made);
    return status;
}

void anima_world_free(anima_world *world)
{
    if (!world)
        return;
    for (anima_avatar *avatar = world->first_avatar, *next; avatar; avatar = next) {
        next = avatar->next;
        anima_pool_free_avatar(avatar);
    }
    for (uint32_t i = 0; i < world->pools.count; i++)
        anima_pool_free(world->pools.items[i]);
    for (unsigned i = 0; i < world->config.workers.count; i++)
        anima_arena_free(&world->scratch[i].arena);
    anima_names_free(&world->pool_names);
    anima_names_free(&world->avatar_names);
    free(world->scratch);
    free(world->pools.items);
    free(world->blocks.items);
    free(world);
}

const anima_world_config *anima_world_settings(const anima_world *world)
{
    return &world->config;
}

void anima_world_set_limits(anima_world *world, const anima_limits *limits)
{
    const anima_limits usual = ANIMA_DEFAULT_LIMITS;
    anima_limits *set = &world->config.limits;
    *set = *limits;
    set->avatar_events = limits->avatar_events ? limits->avatar_events : usual.avatar_events;
    set->events = limits->events ? limits->events : usual.events;
    set->avatar_plays = limits->avatar_plays ? limits->avatar_plays : usual.avatar_plays;
    set->extra_curves = limits->extra_curves ? limits->extra_curves : usual.extra_curves;
}

bool anima_world_waive_workload(anima_world *world, bool waived)
{
    bool before = world->waives_workload;
    world->waives_workload = waived;
    return before;
}

anima_suggestion anima_world_suggestion(const anima_world *world, const char *wanted)
{
    return (anima_suggestion){.wanted = wanted,
                              .budget = world ? world->config.suggestion_budget : NULL};
}

anima_status anima_check_limit(uint32_t count, uint32_t limit, const char *things, anima_error *err)
{
    if (count < limit)
        return ANIMA_OK;
    return anima_fail(err, ANIMA_LIMIT, "too many %s: the limit is %u", things, limit);
}

anima_tick anima_world_tick(const anima_world *world)
{
    return world->tick;
}

double anima_world_time(const anima_world *world)
{
    return (double)world->tick / world->config.rate;
}

bool anima_world_register(anima_avatar *avatar, anima_avatar *old)
{
    anima_world *world = avatar->world;
    if (!anima_names_put(&world->avatar_names, avatar->name, avatar))
        return false;
    avatar->previous = old ? old->previous : world->last_avatar;
    avatar->next = old ? old->next : NULL;
    *(avatar->previous ? &avatar->previous->next : &world->first_avatar) = avatar;
    *(avatar->next ? &avatar->next->previous : &world->last_avatar) = avatar;
    if (old && world->next_swept == old)
        world->next_swept = avatar;
    world->revision++;
    return true;
}

static anima_status start_avatar(anima_avatar *avatar, const anima_spawn *spawn, anima_error *err)
{
    avatar->name = strdup(spawn->name);
    if (!avatar->name)
        return anima_no_memory(err);
    avatar->spawn_tick = avatar->world->tick;
    avatar->seed = spawn->seeded ? spawn->seed : anima_name_hash(spawn->name);
    avatar->random.state = avatar->seed;
    avatar->move.from = avatar->move.to = (anima_place){.scale = 1};
    for (const anima_stage *const *stage = avatar->world->stages; *stage; stage++)
        if ((*stage)->start)
            ANIMA_TRY((*stage)->start(avatar, spawn, err));
    return ANIMA_OK;
}

anima_status anima_world_draft(anima_world *world, const anima_spawn *spawn, anima_avatar **avatar,
                               anima_error *err)
{
    *avatar = NULL;
    anima_model *model;
    ANIMA_TRY(anima_world_model(world, spawn->model, &model, err));
    if (model->format == ANIMA_CLIP_FILE)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "\"%s\" holds only clips; play them on another model with \"from\"",
                          model->name);
    if (!anima_world_find(world, spawn->name))
        ANIMA_TRY(anima_check_limit(anima_world_avatar_count(world), world->config.limits.avatars,
                                    "avatars", err));

    anima_avatar *draft =
        anima_pool_alloc_avatar(world, anima_names_find(&world->pool_names, model->name));
    if (!draft)
        return anima_no_memory(err);
    anima_status status = start_avatar(draft, spawn, err);
    if (status != ANIMA_OK) {
        anima_pool_free_avatar(draft);
        return status;
    }
    *avatar = draft;
    return ANIMA_OK;
}

void anima_world_discard(anima_avatar *draft)
{
    anima_pool_free_avatar(draft);
}

static anima_status add_to_world(anima_avatar *draft, bool is_new, anima_error *err)
{
    if (!anima_world_register(draft, NULL))
        return anima_no_memory(err);
    draft->id = ++draft->world->last_avatar_id;
    if (is_new)
        anima_emit(draft, (anima_event){.kind = ANIMA_AVATAR_SPAWNED}, 0);
    return ANIMA_OK;
}

static anima_status admit(anima_avatar *draft, bool is_new, uint64_t play_count, anima_error *err)
{
    anima_avatar *old = anima_world_find(draft->world, draft->name);
    if (old) /* its name leaves room in the table, so nothing can fail after this */
        anima_world_remove(draft->world, old);
    for (const anima_stage *const *stage = draft->world->stages; *stage; stage++)
        if ((*stage)->skip_fades)
            (*stage)->skip_fades(draft);
    ANIMA_TRY(add_to_world(draft, is_new, err));
    for (uint32_t i = 0; i < draft->plays.count; i++) {
        const anima_play *play = &draft->plays.items[i];
        if (is_new || (play->id > play_count && play->id <= draft->world->last_play_id))
            anima_play_emit(draft, play, (anima_event){.kind = ANIMA_MOTION_STARTED}, 0);
    }
    return ANIMA_OK;
}

anima_status anima_world_admit(anima_avatar *draft, anima_error *err)
{
    return admit(draft, true, 0, err);
}

anima_status anima_world_adopt(anima_avatar *draft, uint64_t play_count, anima_error *err)
{
    return admit(draft, false, play_count, err);
}

/* Starts a new avatar as its model's .vtube.json left it. An avatar that is imported, restored or
 * reloaded never comes here, so it keeps whatever its user has changed since. */
static anima_status apply_vtube_start(anima_avatar *avatar, anima_error *err)
{
    const anima_vtube_start *start = &avatar->model->vtube.start;
    if (start->placed)
        anima_move_to(avatar, (anima_place){start->x, start->y, start->scale, start->rotation},
                      (anima_transition){0});
    anima_expression_stack *toggles = &avatar->expressions.toggles;
    uint32_t limit = avatar->world->config.limits.toggles;
    for (uint32_t i = 0; i < start->expression_count && toggles->count < limit; i++) {
        anima_expression_request request = {&avatar->model->expressions[start->expressions[i]],
                                            .weight = 1, .fade = ANIMA_UNSET};
        ANIMA_TRY(anima_expression_add(avatar, &request, err));
        /* An expression may hide a watermark or a whole outfit, which no frame should show. */
        toggles->items[toggles->count - 1].fade_in = 0;
    }
    return ANIMA_OK;
}

anima_status anima_world_spawn(anima_world *world, const anima_spawn *spawn, anima_avatar **avatar,
                               anima_error *err)
{
    *avatar = NULL;
    if (anima_world_find(world, spawn->name))
        return anima_fail(err, ANIMA_EXISTS, "avatar \"%s\" exists already", spawn->name);
    ANIMA_TRY(anima_world_draft(world, spawn, avatar, err));
    anima_status status = apply_vtube_start(*avatar, err);
    if (status == ANIMA_OK)
        status = add_to_world(*avatar, true, err);
    if (status != ANIMA_OK) {
        anima_world_discard(*avatar);
        *avatar = NULL;
    }
    return status;
}

void anima_world_withdraw(anima_avatar *avatar)
{
    anima_world *world = avatar->world;
    anima_names_remove(&world->avatar_names, avatar->name);
    *(avatar->previous ? &avatar->previous->next : &world->first_avatar) = avatar->next;
    *(avatar->next ? &avatar->next->previous : &world->last_avatar) = avatar->previous;
    if (world->next_swept == avatar)
        world->next_swept = avatar->next;
    world->revision++;
    anima_pool_free_avatar(avatar);
}

void anima_world_remove(anima_world *world, anima_avatar *avatar)
{
    (void)world; /* the avatar knows its own */
    anima_play_stop(avatar, (anima_play_choice){.layer = ANIMA_EVERY_LAYER}, 0);
    anima_speech_interrupt(avatar, "removed");
    anima_emit(avatar, (anima_event){.kind = ANIMA_AVATAR_REMOVED}, 0);
    anima_world_withdraw(avatar);
}

anima_avatar *anima_world_find(const anima_world *world, const char *name)
{
    return anima_names_find(&world->avatar_names, name);
}

anima_status anima_world_avatar(const anima_world *world, const char *name, anima_avatar **avatar,
                                anima_error *err)
{
    *avatar = anima_world_find(world, name);
    if (*avatar)
        return ANIMA_OK;
    anima_suggestion suggestion = anima_world_suggestion(world, name);
    anima_suggest_from(&suggestion, &world->avatar_names);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_AVATAR, "avatar", &suggestion);
}

anima_avatar *anima_world_first_avatar(const anima_world *world)
{
    return world->first_avatar;
}

uint32_t anima_world_avatar_count(const anima_world *world)
{
    return (uint32_t)world->avatar_names.count;
}

void anima_world_start_sweep(anima_world *world)
{
    world->next_swept = world->first_avatar;
}

anima_avatar *anima_world_sweep(anima_world *world)
{
    anima_avatar *avatar = world->next_swept;
    world->next_swept = avatar ? avatar->next : NULL;
    return avatar;
}

uint64_t anima_world_revision(const anima_world *world)
{
    return world->revision;
}

uint64_t anima_world_new_play_id(anima_world *world)
{
    return ++world->last_play_id;
}

uint64_t anima_world_play_count(const anima_world *world)
{
    return world->last_play_id;
}

void anima_world_set_play_count(anima_world *world, uint64_t count)
{
    world->last_play_id = count;
}

anima_world_counts anima_world_count(const anima_world *world)
{
    anima_world_counts counts = {.unbound = world->unbound_count};
    for (uint32_t i = 0; i < world->blocks.count; i++) {
        const anima_block *block = world->blocks.items[i];
        counts.driven += (uint32_t)__builtin_popcount(block->driven);
        counts.resting += block->rested ? (uint32_t)__builtin_popcount(block->occupied) : 0;
    }
    return counts;
}
