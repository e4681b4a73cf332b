/* The pose stage and its command. */
#include "core/runtime/serialize.h"

/* How much of the background may show through two parts that are changing places. */
#define MOST_SEE_THROUGH 0.15F

static void show_first_members(const anima_model *model, anima_avatar *avatar)
{
    for (uint32_t group = 0, member = 0; group < model->pose.group_count; group++) {
        for (uint32_t i = 0; i < model->pose.group_sizes[group]; i++, member++) {
            float shown = i == 0 ? 1 : 0;
            avatar->stored[anima_selector_slot(model, member)] = shown;
            avatar->values[anima_selector_slot(model, member)] = shown;
            avatar->stored[anima_pose_opacity_slot(model, member)] = shown;
        }
    }
    avatar->pose.started = true;
}

/* Returns whether the group is still fading. */
static bool fade_group(const float *selectors, float *opacities, uint32_t size,
                       const anima_pose *pose, double rate)
{
    uint32_t shown = 0;
    while (shown < size && !(selectors[shown] > 0.001F))
        shown++;
    float opacity = 1;
    if (shown == size)
        shown = 0;
    else if (opacities[shown] < 1 && pose->fade_in > 0 && !pose->snaps)
        opacity = anima_clamp(opacities[shown] + (float)(1 / rate) / pose->fade_in, 0, 1);

    float rest = 1 - opacity;
    float cap = opacity * rest > MOST_SEE_THROUGH ? 1 - MOST_SEE_THROUGH / rest : rest;
    for (uint32_t i = 0; i < size; i++)
        opacities[i] = opacities[i] < cap ? opacities[i] : cap;
    opacities[shown] = opacity;
    return opacity < 1;
}

/* Returns whether any group is still fading. */
static bool show_parts(const anima_step_context *step, anima_avatar *avatar)
{
    const anima_model *model = step->model;
    const anima_pose_groups *groups = &model->pose;
    if (!avatar->pose.started)
        show_first_members(model, avatar);
    const float *selectors = &avatar->values[anima_selector_slot(model, 0)];
    float *opacities = &avatar->stored[anima_pose_opacity_slot(model, 0)];
    bool fading = false;
    for (uint32_t group = 0, first = 0; group < groups->group_count;
         first += groups->group_sizes[group++])
        fading |= fade_group(&selectors[first], &opacities[first], groups->group_sizes[group],
                             &avatar->pose, step->rate);
    avatar->pose.snaps = false;

    float *parts = &avatar->values[anima_part_slot(model, 0)];
    for (uint32_t k = 0; k < groups->member_count; k++)
        parts[groups->members[k].part] = opacities[k];
    for (uint32_t k = 0; k < groups->member_count; k++)
        for (uint32_t link = 0; link < groups->members[k].link_count; link++)
            parts[groups->members[k].links[link]] = parts[groups->members[k].part];
    return fading;
}

static void run(anima_step_context *step)
{
    anima_block *block = step->block;
    for (unsigned left = block->occupied & ~block->posed; left; left &= left - 1) {
        anima_avatar *avatar = &block->avatars[__builtin_ctz(left)];
        anima_lane_set lane = (anima_lane_set)(left & -left);
        bool starting = avatar->pose.enabled && !avatar->pose.started;
        if (avatar->pose.enabled && show_parts(step, avatar))
            anima_stay_awake(step);
        else if (starting) /* starting overwrote the selectors, so the plays must set them again */
            block->steady &= (anima_lane_set)~lane;
        else
            block->posed |= block->steady & lane;
    }
}

static void skip_fades(anima_avatar *avatar)
{
    if (!avatar->pose.enabled)
        return;
    show_first_members(avatar->model, avatar);
    avatar->pose.snaps = true;
}

void anima_pose_set(anima_avatar *avatar, bool enabled, float fade_in)
{
    avatar->pose.enabled = enabled;
    avatar->pose.fade_in = fade_in;
    anima_mark_dirty(avatar);
}

static anima_status start(anima_avatar *avatar, const anima_spawn *spawn, anima_error *err)
{
    (void)err;
    anima_pose_set(avatar, spawn->pose, (float)avatar->model->pose.fade_in);
    return ANIMA_OK;
}

static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
{
    (void)err;
    rebind->to->pose = rebind->from->pose;
    if (rebind->from->pose.fade_in == (float)rebind->from->model->pose.fade_in)
        rebind->to->pose.fade_in = (float)rebind->to->model->pose.fade_in;
    return ANIMA_OK;
}

ANIMA_ASSERT_SERIALIZED(anima_pose, 8);
static void serialize(anima_archive *archive, anima_avatar *avatar)
{
    ANIMA_ARCHIVE(archive, avatar->pose.enabled);
    ANIMA_ARCHIVE(archive, avatar->pose.started);
    ANIMA_ARCHIVE(archive, avatar->pose.snaps);
    ANIMA_ARCHIVE(archive, avatar->pose.fade_in);
}

static bool governs(const anima_model *model, uint32_t slot)
{
    for (uint32_t i = 0; i < model->pose.member_count; i++) {
        const anima_pose_member *member = &model->pose.members[i];
        if (anima_part_slot(model, member->part) == slot)
            return true;
        for (uint32_t k = 0; k < member->link_count; k++)
            if (anima_part_slot(model, member->links[k]) == slot)
                return true;
    }
    return false;
}

static void writers(const anima_avatar *avatar, uint32_t slot, anima_writers *found)
{
    if (avatar->pose.enabled && governs(avatar->model, slot))
        anima_note_writer(found, "pose", 0);
}

const anima_stage anima_pose_stage = {.name = "pose",
                                      .run = run,
                                      .start = start,
                                      .rebind = rebind_state,
                                      .serialize = serialize,
                                      .skip_fades = skip_fades,
                                      .writers = writers};
