/* The posture stage and its command. It decides how much a humanoid does by itself; standing.c and
 * gazing.c move the bones. */
#include "core/runtime/plays/plays_internal.h"
#include "core/runtime/serialize.h"
#include "core/runtime/stages/drives_internal.h"
#include "core/runtime/stages/posture_internal.h"

#define FADE_SECONDS 0.4

bool anima_posture_is_on(const anima_avatar *avatar)
{
    anima_posture_choice choice = avatar->posture.choice;
    return choice == ANIMA_POSTURE_AS_IDLE ? avatar->plays.idles : choice == ANIMA_POSTURE_ON;
}

static float share_on(const anima_avatar *avatar, double ago)
{
    const anima_posture *posture = &avatar->posture;
    float goal = anima_posture_is_on(avatar);
    if (!posture->fading)
        return goal;
    double elapsed = anima_seconds_since(avatar, posture->since) - ago;
    return anima_mix(posture->from, goal, anima_ramp(elapsed, FADE_SECONDS));
}

void anima_posture_set(anima_avatar *avatar, bool on)
{
    anima_tick now = avatar->world->tick;
    if (on != anima_posture_is_on(avatar))
        avatar->posture = (anima_posture){
            .fading = now > avatar->spawn_tick, .from = share_on(avatar, 0), .since = now};
    avatar->posture.choice = on ? ANIMA_POSTURE_ON : ANIMA_POSTURE_OFF;
    anima_mark_dirty(avatar);
}

/* Counts what drives overwrite as taken. Returns how much of the head they have, unless pinned. */
static float note_drives(const poser *p, anima_scratch *scratch)
{
    const anima_relaxed_bone *bones = p->relaxed->bones;
    int32_t neck = bones[neck_or_head(p)].joint, head = bones[ANIMA_HEAD].joint;
    size_t bytes = sizeof(float) * ANIMA_JOINT_PATHS * p->avatar->model->rig.joint_count;
    float(*shares)[ANIMA_JOINT_PATHS] =
        memset(scratch->driven + p->avatar->model->row_size, 0, bytes);
    anima_drives_add_joint_shares(p->avatar, true, shares);
    float unpinned =
        head < 0 ? 0 : 1 - fmaxf(shares[neck][ANIMA_ROTATION], shares[head][ANIMA_ROTATION]);
    anima_drives_add_joint_shares(p->avatar, false, shares);
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        int32_t joint = bones[bone].joint;
        if (joint < 0)
            continue;
        float turned = shares[joint][ANIMA_ROTATION];
        p->taken.by_any[joint] = anima_mix(p->taken.by_any[joint], 1, turned);
        p->taken.by_actions[joint] = anima_mix(p->taken.by_actions[joint], 1, turned);
        if (bone == ANIMA_HIPS)
            *p->taken.hips = anima_mix(*p->taken.hips, 1, shares[joint][ANIMA_TRANSLATION]);
    }
    return unpinned > 0 ? unpinned * shares[head][ANIMA_ROTATION] : 0;
}

/* A clip in layer 0 that moves any large bone stands for the whole body, and stills the breath and
 * the shifting of weight. Any other play has only its own bones. Returns the share that is left. */
static float unstilled_share(const poser *p)
{
    const anima_plays *plays = &p->avatar->plays;
    float unplayed = smaller(least_free(p, ANIMA_HIPS, ANIMA_HEAD),
                             least_free(p, ANIMA_LEFT_SHOULDER, ANIMA_LEFT_LOWER_ARM));
    float absence = 1;
    for (uint32_t i = 0; unplayed < 1 && i < plays->count && anima_list_of(&plays->items[i]) == 0;
         i++) {
        const anima_play *play = &plays->items[i];
        absence -= anima_presence_at(play, anima_seconds_since(p->avatar, play->start) - p->ago);
    }
    return absence > unplayed ? absence : unplayed;
}

/* All but the look. Returns whether the next tick will differ. */
static bool stand(const poser *p, anima_scratch *scratch)
{
    const anima_avatar *avatar = p->avatar;
    float on = share_on(avatar, p->ago), unstilled = unstilled_share(p);
    /* A clip that only turns the hips means them to stay where its file has them. */
    *p->taken.hips = fmaxf(*p->taken.hips, 1 - free_share(p, ANIMA_HIPS));
    float tracked = avatar->drives.count > 0 ? note_drives(p, scratch) : 0;
    bool moves = avatar->posture.fading;
    if (on > 0) {
        anima_relax(p, on);
        anima_place_hips(p, on);
        if (tracked > 0)
            anima_follow_head(p, on * tracked);
        moves |= unstilled > 0 && anima_shift_weight(p, on * unstilled);
    }
    if (avatar->breath.enabled && !avatar->breath.own_waves)
        moves |= anima_breathe(p, unstilled);
    return moves;
}

static poser poser_of(const anima_avatar *avatar, anima_transform *local, anima_taken_joints taken,
                      double ago)
{
    return (poser){avatar, &avatar->block->pool->relaxed, local, taken, ago};
}

void anima_posture_move_joints(const anima_avatar *avatar, double ago, anima_taken_joints taken,
                               anima_scratch *scratch, anima_transform *local)
{
    if (!avatar->model->rig.t_pose)
        return;
    poser p = poser_of(avatar, local, taken, ago);
    stand(&p, scratch);
    anima_turn_to_look(&p);
}

static void run(anima_step_context *step)
{
    for (unsigned i = 0; step->model->rig.t_pose && i < step->count; i++) {
        anima_avatar *avatar = step->avatars[i];
        unsigned lane = anima_lane_in(step, avatar);
        poser p = poser_of(avatar, avatar->local_joints,
                           anima_taken_in_lane(step->scratch, step->model, lane), 0);
        if (avatar->posture.fading && anima_age(step, avatar->posture.since) >= FADE_SECONDS)
            avatar->posture.fading = false;
        if (stand(&p, step->scratch))
            anima_stay_awake(step);
        if (avatar->look.has_aim) {
            float found[2];
            anima_find_look(&p, avatar->look.aim, found);
            anima_look_steer(step, avatar, found[0], found[1]);
        }
        anima_turn_to_look(&p);
    }
}

static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
{
    (void)err;
    rebind->to->posture = rebind->from->posture;
    return ANIMA_OK;
}

ANIMA_ASSERT_SERIALIZED(anima_posture, 24);
static void serialize(anima_archive *archive, anima_avatar *avatar)
{
    anima_posture *posture = &avatar->posture;
    ANIMA_ARCHIVE_BELOW(archive, posture->choice, ANIMA_POSTURE_OFF + 1);
    ANIMA_ARCHIVE(archive, posture->fading);
    ANIMA_ARCHIVE(archive, posture->from);
    ANIMA_ARCHIVE(archive, posture->since);
}

static void skip_fades(anima_avatar *avatar)
{
    avatar->posture.fading = false;
}

const anima_stage anima_posture_stage = {.name = "posture",
                                         .run = run,
                                         .rebind = rebind_state,
                                         .serialize = serialize,
                                         .skip_fades = skip_fades};
