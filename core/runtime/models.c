/* A world's models, and the rebinding of avatars to a model that is reloaded. */
#include "core/model/unicode.h"
#include "core/runtime/plays/plays_internal.h"

#include <stdlib.h>

/* If shapes that had separate parameters now share one, only the first of them maps to it. */
static bool map_params(const anima_model *from, const anima_model *to, uint32_t *map)
{
    bool *taken = calloc((size_t)to->param_count + 1, sizeof *taken);
    if (!taken)
        return false;
    for (uint32_t slot = 0; slot < from->param_count; slot++) {
        uint32_t found = anima_model_param(to, from->params[slot].id);
        if (found == ANIMA_NO_SLOT || (taken[found] && from->params[slot].alias))
            continue;
        map[slot] = found;
        taken[found] = true;
    }
    free(taken);
    return true;
}

/* Maps each slot of `from`, and then each of its joints, to the one of the same name in `to`. */
static uint32_t *map_by_name(const anima_model *from, const anima_model *to)
{
    uint32_t *map = malloc(((size_t)from->row_size + from->rig.joint_count) * sizeof *map);
    if (!map)
        return NULL;
    for (uint32_t slot = 0; slot < from->row_size; slot++)
        map[slot] = ANIMA_NO_SLOT;
    if (!map_params(from, to, map)) {
        free(map);
        return NULL;
    }
    for (uint32_t i = 0; i < from->part_count; i++) {
        uint32_t part = anima_model_part(to, from->parts[i].id);
        if (part != ANIMA_NO_SLOT)
            map[anima_part_slot(from, i)] = anima_part_slot(to, part);
    }
    map[anima_opacity_slot(from)] = anima_opacity_slot(to);
    for (uint32_t i = 0; i < from->pose.member_count; i++) {
        const char *id = from->parts[from->pose.members[i].part].id;
        uint32_t member = anima_pose_member_of(to, id);
        if (member != ANIMA_NO_SLOT) {
            map[anima_selector_slot(from, i)] = anima_selector_slot(to, member);
            map[anima_pose_opacity_slot(from, i)] = anima_pose_opacity_slot(to, member);
        }
    }
    for (uint32_t i = 0; i < from->rig.joint_count; i++)
        map[from->row_size + i] = anima_model_joint(to, from->rig.joints[i].name);
    return map;
}

static anima_status rebind_avatar(const anima_rebind *rebind, anima_error *err)
{
    const anima_avatar *from = rebind->from;
    anima_avatar *to = rebind->to;
    to->name = strdup(from->name);
    if (!to->name)
        return anima_no_memory(err);
    to->id = from->id;
    to->seed = from->seed;
    to->user = from->user;
    to->spawn_tick = from->spawn_tick;
    to->random = from->random;
    to->move = from->move;
    to->event_load = from->event_load;
    if (to->stage_states)
        memcpy(to->stage_states, from->stage_states, to->world->state_size);
    for (const anima_stage *const *stage = to->world->stages; *stage; stage++)
        if ((*stage)->rebind)
            ANIMA_TRY((*stage)->rebind(rebind, err));
    return from->block->traced & anima_lane_of(from) ? anima_trace_next_step(to, err) : ANIMA_OK;
}

/* Makes a copy of the avatar in `pool`. Call end_move whatever the outcome. */
static anima_status begin_move(const anima_avatar *from, anima_avatar_pool *pool,
                               const uint32_t *map, anima_rebind *rebind, anima_error *err)
{
    *rebind = (anima_rebind){from, anima_pool_alloc_avatar(from->world, pool), map,
                             map + from->model->row_size};
    return rebind->to ? rebind_avatar(rebind, err) : anima_no_memory(err);
}

/* Puts the copy in the avatar's place, or else frees the copy. */
static void end_move(const anima_rebind *rebind, bool commits)
{
    anima_avatar *from = (anima_avatar *)rebind->from, *to = rebind->to;
    if (commits) {
        anima_world_register(to, from);
        anima_plays_report_lost(from, to);
        if (to->model != from->model)
            anima_emit(to, (anima_event){.kind = ANIMA_MODEL_RELOADED}, 0);
    }
    if (to)
        anima_pool_free_avatar(commits ? from : to);
}

/* Every copy is made before any old avatar is freed, so that a failure loses nothing. */
static anima_status move_avatars(anima_world *world, const anima_avatar_pool *old,
                                 anima_avatar_pool *pool, anima_error *err)
{
    uint32_t count = old->avatar_count, begun = 0;
    uint32_t *map = map_by_name(old->model, pool->model);
    anima_rebind *rebinds = calloc((size_t)count + 1, sizeof *rebinds);
    anima_status status = map && rebinds ? ANIMA_OK : anima_no_memory(err);
    for (const anima_avatar *from = world->first_avatar; status == ANIMA_OK && begun < count;
         from = from->next)
        if (from->block->pool == old)
            status = begin_move(from, pool, map, &rebinds[begun++], err);
    for (uint32_t i = 0; i < begun; i++)
        end_move(&rebinds[i], status == ANIMA_OK);
    free(map);
    free(rebinds);
    return status;
}

bool anima_avatar_is_outdated(const anima_avatar *avatar)
{
    return avatar->block->pool->outdated;
}

anima_status anima_avatar_update(anima_avatar *avatar, anima_error *err)
{
    anima_avatar_pool *old = avatar->block->pool;
    anima_avatar_pool *pool = anima_names_find_exact(&avatar->world->pool_names, old->model->name);
    if (!old->map)
        old->map = map_by_name(old->model, pool->model);
    if (!old->map)
        return anima_no_memory(err);
    anima_rebind rebind;
    anima_status status = begin_move(avatar, pool, old->map, &rebind, err);
    end_move(&rebind, status == ANIMA_OK);
    return status;
}

/* Frees a pool that has been replaced, or keeps it for as long as it has avatars. */
static void retire(anima_world *world, anima_avatar_pool *old)
{
    /* The maps of earlier pools may lead to this pool's model. */
    for (anima_avatar_pool *earlier = LIST_FIRST(&world->outdated_pools); earlier;
         earlier = LIST_NEXT(earlier, outdated_link)) {
        free(earlier->map);
        earlier->map = NULL;
    }
    old->outdated = old->avatar_count > 0;
    if (old->outdated)
        LIST_INSERT_HEAD(&world->outdated_pools, old, outdated_link);
    else
        anima_pool_free(old);
}

static anima_status replace_pool(anima_world *world, uint32_t index, anima_model *model,
                                 bool lazily, anima_error *err)
{
    anima_avatar_pool *old = world->pools.items[index];
    anima_avatar_pool *pool = anima_pool_new(model, world->config.rate);
    if (!pool)
        return anima_no_memory(err);
    if (!lazily && move_avatars(world, old, pool, err) != ANIMA_OK) {
        anima_pool_free(pool);
        return err->code;
    }
    world->pools.items[index] = pool;
    anima_names_put(&world->pool_names, model->name, pool);
    retire(world, old);
    return ANIMA_OK;
}

/* Makes each pool that borrowed from a model of this name borrow again, from whichever model has
 * the name now. A pool that cannot, for lack of memory, goes on playing what it has. */
static void borrow_again(anima_world *world, const anima_model *model, bool lazily)
{
    for (uint32_t i = 0; i < world->pools.count; i++) {
        const anima_avatar_pool *pool = world->pools.items[i];
        bool borrows = false;
        for (uint32_t k = 0; k < pool->borrowed.count; k++) {
            const char *from = pool->borrowed.items[k]->playlist.from;
            borrows |= from && strcmp(from, model->name) == 0;
        }
        anima_error ignored;
        if (borrows)
            replace_pool(world, i, pool->model, lazily, &ignored);
    }
}

/* Whether the pool has avatars, or will have once they are updated. */
static bool is_in_use(const anima_world *world, const anima_avatar_pool *pool)
{
    for (const anima_avatar_pool *old = LIST_FIRST(&world->outdated_pools); old;
         old = LIST_NEXT(old, outdated_link))
        if (strcmp(old->model->name, pool->model->name) == 0)
            return true;
    return pool->avatar_count > 0;
}

bool anima_world_any_avatar_of(const anima_world *world, const anima_model *model,
                               bool (*test)(const void *context, const anima_avatar *avatar),
                               const void *context)
{
    if (!is_in_use(world, anima_names_find_exact(&world->pool_names, model->name)))
        return false;
    for (uint32_t i = 0; i < world->blocks.count; i++) {
        const anima_block *block = world->blocks.items[i];
        const anima_avatar_pool *pool = block->pool;
        bool matches =
            pool->outdated ? strcmp(pool->model->name, model->name) == 0 : pool->model == model;
        for (unsigned lanes = matches ? block->occupied : 0; lanes;) {
            const anima_avatar *avatar = &block->avatars[anima_next_lane(&lanes)];
            if (avatar->id != 0 && test(context, avatar)) /* a draft has no id */
                return true;
        }
    }
    return false;
}

static uint32_t index_of(const anima_world *world, const anima_avatar_pool *pool)
{
    uint32_t index = 0;
    while (world->pools.items[index] != pool)
        index++;
    return index;
}

static anima_status put_model(anima_world *world, anima_model *model, bool lazily, anima_error *err)
{
    for (unsigned i = 0; i < world->config.workers.count; i++)
        if (!anima_scratch_fit(&world->scratch[i], model))
            return anima_no_memory(err);

    world->pool_names.normalize = anima_composed;
    anima_avatar_pool *pool = anima_names_find_exact(&world->pool_names, model->name);
    if (pool) {
        if (model->format == ANIMA_CLIP_FILE && is_in_use(world, pool))
            return anima_fail(err, ANIMA_BAD_FILE, "\"%s\" has avatars, and now holds only clips",
                              model->name);
        ANIMA_TRY(replace_pool(world, index_of(world, pool), model, lazily, err));
        borrow_again(world, model, lazily);
        return ANIMA_OK;
    }
    pool = ANIMA_RESERVE(&world->pools, 1) ? anima_pool_new(model, world->config.rate) : NULL;
    if (!pool)
        return anima_no_memory(err);
    if (!anima_names_put(&world->pool_names, model->name, pool)) {
        anima_pool_free(pool);
        return anima_no_memory(err);
    }
    world->pools.items[world->pools.count++] = pool;
    return ANIMA_OK;
}

static anima_status drop_model(anima_world *world, const char *name, bool lazily, anima_error *err)
{
    anima_model *model;
    ANIMA_TRY(anima_world_model(world, name, &model, err));
    anima_avatar_pool *pool = anima_names_find(&world->pool_names, model->name);
    if (is_in_use(world, pool))
        return anima_fail(err, ANIMA_BAD_VALUE, "model \"%s\" still has avatars", name);
    anima_names_remove(&world->pool_names, model->name);
    ANIMA_REMOVE(&world->pools, index_of(world, pool));
    borrow_again(world, model, lazily);
    anima_pool_free(pool);
    return ANIMA_OK;
}

anima_status anima_world_put_model(anima_world *world, anima_model *model, anima_error *err)
{
    return put_model(world, model, false, err);
}

anima_status anima_world_put_model_lazily(anima_world *world, anima_model *model, anima_error *err)
{
    return put_model(world, model, true, err);
}

anima_status anima_world_drop_model(anima_world *world, const char *name, anima_error *err)
{
    return drop_model(world, name, false, err);
}

anima_status anima_world_drop_model_lazily(anima_world *world, const char *name, anima_error *err)
{
    return drop_model(world, name, true, err);
}

void anima_world_use_model_aliases(anima_world *world, const anima_names *aliases)
{
    world->model_aliases = aliases;
}

anima_model *anima_world_find_model(const anima_world *world, const char *name)
{
    const anima_avatar_pool *pool = anima_names_find(&world->pool_names, name);
    if (!pool && world->model_aliases) {
        const char *own_name = anima_names_find(world->model_aliases, name);
        pool = own_name ? anima_names_find(&world->pool_names, own_name) : NULL;
    }
    return pool ? pool->model : NULL;
}

anima_status anima_world_model(const anima_world *world, const char *name, anima_model **model,
                               anima_error *err)
{
    *model = anima_world_find_model(world, name);
    if (*model)
        return ANIMA_OK;
    anima_suggestion suggestion = anima_world_suggestion(world, name);
    anima_suggest_from(&suggestion, &world->pool_names);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_MODEL, "model", &suggestion);
}

anima_model *anima_world_model_at(const anima_world *world, size_t index)
{
    return index < world->pools.count ? world->pools.items[index]->model : NULL;
}
