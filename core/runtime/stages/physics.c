/* The physics stage, which runs the physics kernel on a block and notices when it comes to rest. */
#include "core/runtime/stages/physics_internal.h"

#include <stdlib.h>

static float tick_length(double rate)
{
    return (float)(1 / rate);
}

static float step_length(const anima_model *model, double rate)
{
    return model->physics.fps > 0 ? 1 / model->physics.fps : tick_length(rate);
}

size_t anima_physics_busy_size(const anima_model *model, double rate)
{
    const anima_physics_plan *plan = model->physics_plan;
    bool in_step = plan && step_length(model, rate) == tick_length(rate);
    return in_step ? anima_physics_last_angles_at(plan) : anima_physics_state_size(plan);
}

/* Whether the state is as it was, but for the time left over between steps. */
static bool is_unchanged(const anima_lanes *state, anima_lanes *before, size_t size)
{
    before[ANIMA_PHYSICS_REMAINDER] = state[ANIMA_PHYSICS_REMAINDER];
    return memcmp((const unsigned char *)state, (const unsigned char *)before,
                  size * sizeof *state) == 0;
}

/* NULL if no avatar of the block has a tuning. */
static const anima_lanes *find_forces(anima_step_context *step)
{
    anima_block *block = step->block;
    for (unsigned stale = step->stale; stale;) {
        unsigned lane = anima_next_lane(&stale);
        const anima_avatar *avatar = &block->avatars[lane];
        anima_mark_lane(&block->tuned, lane, avatar->physics_tuning && avatar->physics.enabled);
    }
    unsigned tuned = block->tuned & block->occupied;
    if (tuned == 0)
        return NULL;
    anima_lanes *forces =
        &step->scratch->physics[anima_physics_forces_at(step->model->physics_plan)];
    anima_tuning_forces(step, tuned, forces);
    return forces;
}

static void run(anima_step_context *step)
{
    const anima_physics_plan *plan = step->model->physics_plan;
    anima_block *block = step->block;
    if (!plan)
        return;
    anima_physics_job job = {.plan = plan,
                             .state = block->physics,
                             .prefetcher = &step->prefetcher,
                             .scratch = step->scratch->physics,
                             .rows = block->values,
                             .row_size = step->model->row_size,
                             .step = step_length(step->model, step->rate),
                             .tick = tick_length(step->rate),
                             .forces = find_forces(step)};
    size_t size = anima_physics_state_size(plan);
    bool may_settle = step->wake > step->tick + 1;
    if (may_settle)
        memcpy(step->scratch->physics_before, block->physics, size * sizeof *block->physics);
    bool caught_up = step->kernels->physics(&job);

    /* The block's physics is at rest once every avatar has taken a step that changed nothing. */
    bool quiet = may_settle && caught_up &&
                 is_unchanged(block->physics, step->scratch->physics_before, size);
    block->quiet_ticks = quiet ? block->quiet_ticks + 1 : 0;
    if ((float)block->quiet_ticks * job.tick < job.step + job.tick)
        anima_stay_awake(step);
}

void anima_physics_rest(anima_block *block, double rate)
{
    const anima_model *model = block->pool->model;
    if (!model->physics_plan || model->physics.fps <= 0)
        return;
    float substep = step_length(model, rate), tick = tick_length(rate);
    for (int lane = 0; lane < ANIMA_BLOCK; lane++) {
        float *remainder = &block->physics[ANIMA_PHYSICS_REMAINDER].of[lane];
        *remainder += tick * block->physics[ANIMA_PHYSICS_ENABLED].of[lane];
        while (*remainder >= substep)
            *remainder -= substep;
    }
}

static float *own(const anima_avatar *avatar, size_t index)
{
    return &avatar->block->physics[index].of[avatar->lane];
}

static void hang_at_rest(anima_avatar *avatar, const anima_physics_plan *plan)
{
    for (size_t i = 0; i < anima_physics_state_size(plan); i++)
        *own(avatar, i) = 0;
    for (uint32_t i = 0; i < plan->link_count; i++)
        *own(avatar, anima_physics_node_at(plan, (size_t)plan->root_count + i) + ANIMA_NODE_Y) =
            plan->links[i].depth;
}

void anima_physics_set(anima_avatar *avatar, anima_physics settings)
{
    const anima_physics_plan *plan = avatar->model->physics_plan;
    bool switched = settings.enabled != avatar->physics.enabled;
    avatar->physics = settings;
    if (!plan)
        return;
    if (switched)
        hang_at_rest(avatar, plan);
    *own(avatar, ANIMA_PHYSICS_ENABLED) = settings.enabled;
    *own(avatar, ANIMA_PHYSICS_WIND_X) = settings.wind[0];
    *own(avatar, ANIMA_PHYSICS_WIND_Y) = settings.wind[1];
    anima_mark_dirty(avatar);
}

static anima_status start(anima_avatar *avatar, const anima_spawn *spawn, anima_error *err)
{
    anima_physics_set(avatar, (anima_physics){.enabled = spawn->physics});
    return anima_tuning_start(avatar, err);
}

static bool have_one_shape(const anima_physics_plan *a, const anima_physics_plan *b)
{
    if (!a || !b || a->source_count != b->source_count || a->root_count != b->root_count ||
        a->link_count != b->link_count || a->output_count != b->output_count)
        return false;
    for (uint32_t i = 0; i < a->link_count; i++)
        if (a->links[i].parent != b->links[i].parent || a->links[i].radius != b->links[i].radius)
            return false;
    return true;
}

/* The pendulums swing on if they are the same ones, and otherwise start from rest. */
static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
{
    const anima_model *model = rebind->to->model, *old = rebind->from->model;
    anima_physics_set(rebind->to, rebind->from->physics);
    if (have_one_shape(model->physics_plan, old->physics_plan) &&
        model->physics.fps == old->physics.fps)
        for (size_t i = 0; i < anima_physics_state_size(model->physics_plan); i++)
            *own(rebind->to, i) = *own(rebind->from, i);
    return anima_tuning_rebind(rebind, err);
}

ANIMA_ASSERT_SERIALIZED(anima_physics, 12);
static void serialize(anima_archive *archive, anima_avatar *avatar)
{
    ANIMA_ARCHIVE(archive, avatar->physics.enabled);
    ANIMA_ARCHIVE(archive, avatar->physics.wind);
    size_t size = anima_physics_state_size(avatar->model->physics_plan);
    for (size_t i = 0; avatar->physics.enabled && i < size; i++)
        ANIMA_ARCHIVE(archive, *own(avatar, i));
    anima_tuning_serialize(archive, avatar);
}

static void release(anima_avatar *avatar)
{
    anima_physics_set(avatar, (anima_physics){0});
    free(avatar->physics_tuning);
}

static void writers(const anima_avatar *avatar, uint32_t slot, anima_writers *found)
{
    const anima_physics_plan *plan = avatar->physics.enabled ? avatar->model->physics_plan : NULL;
    for (uint32_t i = 0; plan && i < plan->output_count; i++) {
        if (plan->outputs[i].slot == slot) {
            anima_note_writer(found, "physics", 0);
            return;
        }
    }
}

const anima_stage anima_physics_stage = {.name = "physics",
                                         .run = run,
                                         .start = start,
                                         .rebind = rebind_state,
                                         .serialize = serialize,
                                         .release = release,
                                         .writers = writers};
