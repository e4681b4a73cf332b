/* The IK stage and its commands. Fades are functions of the tick, so the stage changes no state. */
#include "core/base/maths.h"
#include "core/runtime/serialize.h"

#include <stdlib.h>

typedef struct {
    anima_tick start;
    anima_transition transition;
} timed_change;

/* All zeros for a limb that has never had a goal. */
typedef struct {
    anima_limb limb;
    anima_ik_goal goal; /* once it is released, its weight is 0 */
    anima_limb_aim old_aim;
    float old_weight;
    timed_change glide, fade; /* from the old aim, and from the old weight */
    bool is_set;
} limb_state;

struct anima_ik {
    limb_state limbs[ANIMA_LIMB_COUNT];
};

static float share_of(const anima_avatar *avatar, const timed_change *change, double ago)
{
    return anima_transition_share(change->transition,
                                  anima_seconds_since(avatar, change->start) - ago);
}

static float weight_of(const anima_avatar *avatar, const limb_state *state, double ago)
{
    return anima_mix(state->old_weight, state->goal.weight, share_of(avatar, &state->fade, ago));
}

/* A pole that comes or goes stays in its place, and only its weight changes. */
static anima_limb_aim aim_of(const anima_avatar *avatar, const limb_state *state, double ago)
{
    const anima_limb_aim *from = &state->old_aim, *to = &state->goal.aim;
    float share = share_of(avatar, &state->glide, ago);
    float pole_share = from->pole_weight == 0 ? 1 : to->pole_weight == 0 ? 0 : share;
    anima_limb_aim aim = {.pole_weight = anima_mix(from->pole_weight, to->pole_weight, share)};
    for (int i = 0; i < 3; i++) {
        aim.target[i] = anima_mix(from->target[i], to->target[i], share);
        aim.pole[i] = anima_mix(from->pole[i], to->pole[i], pole_share);
    }
    return aim;
}

void anima_ik_move_joints(const anima_avatar *avatar, double ago, anima_transform *local)
{
    for (int id = 0; avatar->ik && id < ANIMA_LIMB_COUNT; id++) {
        const limb_state *state = &avatar->ik->limbs[id];
        float weight = weight_of(avatar, state, ago);
        if (weight > 0) {
            anima_limb_aim aim = aim_of(avatar, state, ago);
            anima_limb_solve(&avatar->model->rig, &state->limb, &aim, weight, local);
        }
    }
}

/* Whether a limb has a goal or is still letting go of one. If none does, the state acts exactly as
 * if there were none. A fade counts for one tick more, since props look back between frames. */
static bool is_in_use(const anima_avatar *avatar)
{
    for (int id = 0; avatar->ik && id < ANIMA_LIMB_COUNT; id++) {
        const limb_state *state = &avatar->ik->limbs[id];
        if (state->is_set || (state->old_weight > 0 &&
                              share_of(avatar, &state->fade, 1 / avatar->world->config.rate) < 1))
            return true;
    }
    return false;
}

static bool is_changing(const anima_avatar *avatar)
{
    for (int id = 0; id < ANIMA_LIMB_COUNT; id++) {
        const limb_state *state = &avatar->ik->limbs[id];
        if (share_of(avatar, &state->fade, 0) < 1 || share_of(avatar, &state->glide, 0) < 1)
            return true;
    }
    return false;
}

static void run(anima_step_context *step)
{
    for (unsigned i = 0; step->model->rig.t_pose && i < step->special_count; i++) {
        anima_avatar *avatar = step->avatars[i];
        if (!is_in_use(avatar))
            continue;
        anima_ik_move_joints(avatar, 0, avatar->local_joints);
        if (is_changing(avatar))
            anima_stay_awake(step);
    }
}

const anima_ik_goal *anima_ik_goal_of(const anima_avatar *avatar, anima_limb_id id)
{
    return avatar->ik && avatar->ik->limbs[id].is_set ? &avatar->ik->limbs[id].goal : NULL;
}

static bool make_room(anima_avatar *avatar)
{
    if (!avatar->ik)
        avatar->ik = calloc(1, sizeof *avatar->ik);
    return avatar->ik != NULL;
}

static void release(anima_avatar *avatar)
{
    free(avatar->ik);
    avatar->ik = NULL;
}

static void fade_to(anima_avatar *avatar, limb_state *state, float weight, double seconds)
{
    state->old_weight = weight_of(avatar, state, 0);
    state->goal.weight = weight;
    state->fade = (timed_change){avatar->world->tick, {seconds, ANIMA_EASE_IN_OUT}};
}

anima_status anima_ik_set(anima_avatar *avatar, anima_limb_id id, const anima_ik_goal *goal,
                          double fade, anima_error *err)
{
    anima_limb limb;
    ANIMA_TRY(anima_limb_find(&avatar->model->rig, id, &limb, err));
    if (!make_room(avatar))
        return anima_no_memory(err);
    limb_state *state = &avatar->ik->limbs[id];
    /* The glide is linear: one that eased in would barely move if it were restarted every tick. */
    state->old_aim = weight_of(avatar, state, 0) > 0 ? aim_of(avatar, state, 0) : goal->aim;
    state->glide = (timed_change){avatar->world->tick, {fade, ANIMA_EASE_LINEAR}};
    if (goal->weight != state->goal.weight)
        fade_to(avatar, state, goal->weight, fade);
    state->limb = limb;
    state->goal = *goal;
    state->is_set = true;
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

bool anima_ik_release(anima_avatar *avatar, anima_limb_id id, double fade)
{
    if (!avatar->ik)
        return false;
    limb_state *state = &avatar->ik->limbs[id];
    bool was_set = state->is_set;
    fade_to(avatar, state, 0, fade);
    state->is_set = false;
    if (!is_in_use(avatar))
        release(avatar);
    anima_mark_dirty(avatar);
    return was_set;
}

/* Finds the limb in the avatar's own rig. If that lacks it, the goal is dropped. */
static void bind_limb(anima_avatar *avatar, anima_limb_id id)
{
    limb_state *state = &avatar->ik->limbs[id];
    anima_error lacking;
    if (anima_limb_find(&avatar->model->rig, id, &state->limb, &lacking) != ANIMA_OK)
        *state = (limb_state){0};
}

static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
{
    if (!is_in_use(rebind->from))
        return ANIMA_OK;
    if (!make_room(rebind->to))
        return anima_no_memory(err);
    *rebind->to->ik = *rebind->from->ik;
    for (anima_limb_id id = 0; id < ANIMA_LIMB_COUNT; id++)
        bind_limb(rebind->to, id);
    return ANIMA_OK;
}

static void serialize_change(anima_archive *archive, timed_change *change)
{
    ANIMA_ARCHIVE(archive, change->start);
    anima_archive_transition(archive, &change->transition);
}

ANIMA_ASSERT_SERIALIZED(limb_state, 200);
static void serialize_limb(anima_archive *archive, limb_state *state)
{
    ANIMA_ARCHIVE(archive, state->goal.aim);
    ANIMA_ARCHIVE_BELOW(archive, state->goal.space, ANIMA_WORLD_SPACE + 1);
    ANIMA_ARCHIVE(archive, state->goal.weight);
    ANIMA_ARCHIVE(archive, state->old_aim);
    ANIMA_ARCHIVE(archive, state->old_weight);
    serialize_change(archive, &state->glide);
    serialize_change(archive, &state->fade);
    ANIMA_ARCHIVE(archive, state->is_set);
}

static void serialize(anima_archive *archive, anima_avatar *avatar)
{
    if (!anima_archive_bool(archive, is_in_use(avatar)) ||
        !anima_archive_check_alloc(archive, make_room(avatar)))
        return;
    for (anima_limb_id id = 0; id < ANIMA_LIMB_COUNT; id++) {
        serialize_limb(archive, &avatar->ik->limbs[id]);
        if (archive->reading)
            bind_limb(avatar, id);
    }
}

static void skip_fades(anima_avatar *avatar)
{
    for (int id = 0; avatar->ik && id < ANIMA_LIMB_COUNT; id++) {
        limb_state *state = &avatar->ik->limbs[id];
        state->old_aim = state->goal.aim;
        state->old_weight = state->goal.weight;
    }
}

const anima_stage anima_ik_stage = {.name = "ik",
                                    .run = run,
                                    .is_special = is_in_use,
                                    .rebind = rebind_state,
                                    .serialize = serialize,
                                    .skip_fades = skip_fades,
                                    .release = release};
