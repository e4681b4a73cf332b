/* The drives stage and the pins stage. drives.c has their commands. */
#include "core/runtime/slots.h"
#include "core/runtime/stages/breath_internal.h"
#include "core/runtime/stages/drives_internal.h"
#include "core/runtime/stages/joints_internal.h"

static bool is_fading(const anima_hold *hold)
{
    return __builtin_expect(hold->released || hold->presence < 1, 0);
}

/* Moves a fade on by a tick, and returns whether it was under way. */
static bool fade(anima_hold *hold)
{
    if (!is_fading(hold))
        return false;
    float next = hold->presence + (hold->released ? -hold->pace : hold->pace);
    float slack = hold->pace / 16; /* so that rounding does not add a tick */
    hold->presence = next > 1 - slack ? 1 : (next < slack ? 0 : next);
    return true;
}

static bool is_gone(anima_hold hold)
{
    return hold.released && hold.presence == 0;
}

static float strength(const anima_drive *drive, anima_hold hold)
{
    return drive->settings.weight * (hold.presence == 1 ? 1 : anima_ease(hold.presence));
}

static bool smooth(float *smoothed, float target, float follow)
{
    float before = *smoothed;
    *smoothed = anima_mix(before, target, follow);
    return islessgreater(*smoothed, before);
}

/* The next three advance a drive by one tick, and return whether anything moved. */
static bool advance_values(anima_drive *drive, uint32_t first)
{
    bool moved = false;
    uint32_t kept = first;
    for (uint32_t i = first; i < drive->values.count; i++) {
        anima_held_value *held = &drive->values.items[i];
        moved |= smooth(&held->smoothed, held->target, drive->follow);
        moved |= fade(&held->hold);
        if (!is_gone(held->hold))
            drive->values.items[kept++] = *held;
    }
    drive->values.count = kept;
    return moved;
}

static bool advance_joints(anima_drive *drive)
{
    bool moved = drive->joints.count > 0 && drive->follow < 1;
    for (uint32_t i = drive->joints.count; i-- > 0;) {
        anima_held_joint *held = &drive->joints.items[i];
        for (anima_track_path path = ANIMA_TRANSLATION; path <= ANIMA_SCALE; path++)
            if (held->target.paths >> path & 1)
                anima_transform_mix_part(&held->smoothed, path,
                                         anima_transform_part(&held->target.transform, path),
                                         drive->follow);
        moved |= fade(&held->hold);
        if (is_gone(held->hold))
            ANIMA_REMOVE(&drive->joints, i);
    }
    return moved;
}

static bool advance_shift(anima_drive *drive)
{
    anima_held_shift *held = &drive->shift;
    if (!held->present)
        return false;
    bool moved = fade(&held->hold);
    for (int i = 0; i < ANIMA_SHIFT_WIDTH; i++)
        moved |= smooth(&held->smoothed[i], held->target[i], drive->follow);
    held->present = !is_gone(held->hold);
    return moved;
}

/* Adding and multiplying both mean "on top of": moves add, turns compose, scales multiply. */
static void compose(const anima_transform *base, anima_transform *change)
{
    anima_quat_multiply(base->r, change->r, change->r);
    for (int axis = 0; axis < 3; axis++) {
        change->t[axis] += base->t[axis];
        change->s[axis] *= base->s[axis];
    }
}

void anima_drives_move_joints(const anima_avatar *avatar, bool pins, anima_transform *local)
{
    for (uint32_t i = 0; i < avatar->drives.count; i++) {
        const anima_drive *drive = &avatar->drives.items[i];
        for (uint32_t k = 0; drive->settings.pin == pins && k < drive->joints.count; k++) {
            const anima_held_joint *held = &drive->joints.items[k];
            anima_transform *joint = &local[held->target.joint], goal = held->smoothed;
            if (drive->settings.blend != ANIMA_OVERWRITE)
                compose(joint, &goal);
            for (anima_track_path path = ANIMA_TRANSLATION; path <= ANIMA_SCALE; path++)
                if (held->target.paths >> path & 1)
                    anima_transform_mix_part(joint, path, anima_transform_part(&goal, path),
                                             strength(drive, held->hold));
        }
    }
}

bool anima_drives_move_place(const anima_avatar *avatar, anima_place *place)
{
    bool any = false;
    for (uint32_t i = 0; i < avatar->drives.count; i++) {
        const anima_drive *drive = &avatar->drives.items[i];
        if (!drive->shift.present)
            continue;
        const float *shift = drive->shift.smoothed;
        float weight = strength(drive, drive->shift.hold), bound = (float)ANIMA_MAX_VALUE;
        place->x = anima_clamp(place->x + shift[ANIMA_OFFSET_X] * weight, -bound, bound);
        place->y = anima_clamp(place->y + shift[ANIMA_OFFSET_Y] * weight, -bound, bound);
        place->scale =
            anima_clamp(place->scale * anima_mix(1, shift[ANIMA_ZOOM], weight), -bound, bound);
        any = true;
    }
    return any;
}

static bool overwrites(const anima_drive *drive)
{
    return !drive->settings.pin && drive->settings.blend == ANIMA_OVERWRITE;
}

static void add_share(float *share, const anima_drive *drive, anima_hold hold)
{
    *share = anima_mix(*share, 1, strength(drive, hold));
}

void anima_drives_add_joint_shares(const anima_avatar *avatar, bool pins,
                                   float (*shares)[ANIMA_JOINT_PATHS])
{
    for (uint32_t i = 0; i < avatar->drives.count; i++) {
        const anima_drive *drive = &avatar->drives.items[i];
        bool counts = drive->settings.pin == pins && drive->settings.blend == ANIMA_OVERWRITE;
        for (uint32_t k = 0; counts && k < drive->joints.count; k++) {
            const anima_held_joint *held = &drive->joints.items[k];
            for (anima_track_path path = ANIMA_TRANSLATION; path <= ANIMA_SCALE; path++)
                if (held->target.paths >> path & 1)
                    add_share(&shares[held->target.joint][path], drive, held->hold);
        }
    }
}

void anima_drives_shares(const anima_avatar *avatar, float *shares)
{
    const anima_model *model = avatar->model;
    memset(shares, 0, (model->row_size + 3 * (size_t)model->rig.joint_count) * sizeof *shares);
    for (uint32_t i = 0; i < avatar->drives.count; i++) {
        const anima_drive *drive = &avatar->drives.items[i];
        for (uint32_t k = 0; overwrites(drive) && k < drive->values.count; k++)
            add_share(&shares[drive->values.items[k].slot], drive, drive->values.items[k].hold);
    }
    anima_drives_add_joint_shares(avatar, false, (void *)(shares + model->row_size));
}

float anima_drives_share(const anima_avatar *avatar, uint32_t slot)
{
    float share = 0;
    for (uint32_t i = 0; i < avatar->drives.count; i++) {
        const anima_drive *drive = &avatar->drives.items[i];
        for (uint32_t k = 0; overwrites(drive) && k < drive->values.count; k++)
            if (drive->values.items[k].slot == slot)
                add_share(&share, drive, drive->values.items[k].hold);
    }
    return share;
}

/* Applies the values from the index `first` on. */
static void apply_values(const anima_step_context *step, unsigned lane, const anima_drive *drive,
                         uint32_t first)
{
    const anima_model *model = step->model;
    anima_blend_mode blend = drive->settings.blend;
    float *row = anima_frame_of(step, lane);
    for (uint32_t i = first; i < drive->values.count; i++) {
        const anima_held_value *value = &drive->values.items[i];
        uint32_t slot = value->slot;
        float weight = strength(drive, value->hold), *held = &step->scratch->held[slot].of[lane];
        /* Fitted first, or a wild target would run through its fade in one tick. */
        float x =
            blend == ANIMA_OVERWRITE ? anima_fit(model, slot, value->smoothed) : value->smoothed;
        row[slot] = anima_fit(model, slot, anima_blended(blend, row[slot], x, weight));
        if (overwrites(drive))
            *held = anima_mix(*held, 1, weight);
    }
}

/* The fast path for a tracker, whose values mostly just replace what lies beneath. It advances and
 * applies values up to the first that does more, and returns that one's index. */
static uint32_t replace_values(anima_step_context *step, unsigned lane, anima_drive *drive)
{
    if (!overwrites(drive) || drive->settings.weight != 1 || step->model->any_repeats)
        return 0;
    const float *low = step->model->low, *high = step->model->high;
    float *row = anima_frame_of(step, lane), follow = drive->follow;
    anima_lanes *held = step->scratch->held;
    anima_held_value *values = drive->values.items;
    bool moved = false;
    size_t done = 0;
    for (; done < drive->values.count && !is_fading(&values[done].hold); done++) {
        size_t slot = values[done].slot;
        moved |= smooth(&values[done].smoothed, values[done].target, follow);
        row[slot] = anima_clamp(values[done].smoothed, low[slot], high[slot]);
        held[slot].of[lane] = 1;
    }
    if (moved)
        anima_stay_awake(step);
    return (uint32_t)done;
}

/* Advances a drive by one tick, and applies its values unless it is a pin. */
static void run_drive(anima_step_context *step, unsigned lane, anima_drive *drive)
{
    double ttl = drive->settings.ttl;
    bool may_lapse = ttl > 0 && !anima_drive_is_empty(drive);
    if (may_lapse && anima_age(step, drive->updated) > ttl + ANIMA_INSTANT)
        anima_drive_fade_out(drive, NULL, ANIMA_UNSET, step->rate);
    uint32_t done = replace_values(step, lane, drive);
    bool moved = advance_values(drive, done);
    moved |= advance_shift(drive);
    if (advance_joints(drive) || moved || may_lapse)
        anima_stay_awake(step);
    if (drive->settings.pin)
        step->pinned |= 1U << lane;
    else if (done < drive->values.count)
        apply_values(step, lane, drive, done);
}

static bool holds_anything(const anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->drives.count; i++)
        if (!anima_drive_is_empty(&avatar->drives.items[i]))
            return true;
    return false;
}

static void drive_lane(anima_step_context *step, unsigned lane)
{
    anima_avatar *avatar = &step->block->avatars[lane];
    for (uint32_t i = 0; i < avatar->drives.count; i++)
        run_drive(step, lane, &avatar->drives.items[i]);
    if (step->model->rig.joint_count > 0)
        anima_drives_move_joints(avatar, false, avatar->local_joints);
    if (!holds_anything(avatar))
        anima_mark_lane(&step->block->holding, lane, false);
}

/* Drives lie outside the block, and their values behind one more pointer. So an avatar's first
 * drive is prefetched a block ahead, and that drive's values a lane ahead. */
ANIMA_PREFETCH_INLINE void prefetch_drives(const anima_step_context *step, unsigned lane,
                                           unsigned later_lanes)
{
    if (step->next && step->next->holding >> lane & 1)
        anima_prefetch_range(step->next->avatars[lane].drives.items, 0, sizeof(anima_drive));
    if (later_lanes) {
        const anima_drive *drive = step->block->avatars[__builtin_ctz(later_lanes)].drives.items;
        anima_prefetch_range(drive->values.items, 0,
                             drive->values.count * sizeof(anima_held_value));
    }
}

static void run_drives(anima_step_context *step)
{
    anima_block *block = step->block;
    anima_breath_sweep(step);
    for (unsigned stale = step->stale; stale;) {
        unsigned lane = anima_next_lane(&stale);
        anima_mark_lane(&block->holding, lane, holds_anything(&block->avatars[lane]));
    }
    if (block->holding)
        memset(step->scratch->held, 0, step->model->row_size * sizeof *step->scratch->held);
    for (unsigned lanes = block->holding; lanes;) {
        unsigned lane = anima_next_lane(&lanes);
        prefetch_drives(step, lane, lanes);
        drive_lane(step, lane);
    }
}

static void pin_lane(const anima_step_context *step, unsigned lane)
{
    const anima_avatar *avatar = &step->block->avatars[lane];
    for (uint32_t i = 0; i < avatar->drives.count; i++)
        if (avatar->drives.items[i].settings.pin)
            apply_values(step, lane, &avatar->drives.items[i], 0);
    anima_drives_move_joints(avatar, true, avatar->local_joints);
}

static void run_pins(anima_step_context *step)
{
    for (unsigned lanes = step->pinned; lanes;)
        pin_lane(step, anima_next_lane(&lanes));
}

static bool holds(const anima_drive *drive, uint32_t slot)
{
    for (uint32_t i = 0; drive->settings.weight > 0 && i < drive->values.count; i++)
        if (drive->values.items[i].slot == slot)
            return true;
    return false;
}

bool anima_drives_hold(const anima_avatar *avatar, uint32_t slot)
{
    for (uint32_t i = 0; i < avatar->drives.count; i++)
        if (holds(&avatar->drives.items[i], slot))
            return true;
    return false;
}

static void note_sources(const anima_avatar *avatar, uint32_t slot, bool pins,
                         anima_writers *writers)
{
    for (uint32_t i = 0; i < avatar->drives.count; i++) {
        const anima_drive *drive = &avatar->drives.items[i];
        if (drive->settings.pin == pins && holds(drive, slot))
            anima_note_writer(writers, drive->source, 0);
    }
}

static void drive_writers(const anima_avatar *avatar, uint32_t slot, anima_writers *writers)
{
    if (anima_breath_sweeps(avatar, slot))
        anima_note_writer(writers, "breath", 0);
    note_sources(avatar, slot, false, writers);
}

static void pin_writers(const anima_avatar *avatar, uint32_t slot, anima_writers *writers)
{
    note_sources(avatar, slot, true, writers);
}

/* Only the parameters of a plain avatar's frame are sure to be copied afresh in each tick. */
static bool is_special(const anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->drives.count; i++) {
        const anima_drive *drive = &avatar->drives.items[i];
        for (uint32_t k = 0; k < drive->values.count; k++)
            if (drive->values.items[k].slot >= avatar->model->param_count)
                return true;
    }
    return false;
}

const anima_stage anima_drives_stage = {.name = "drives",
                                        .run = run_drives,
                                        .is_special = is_special,
                                        .rebind = anima_drives_rebind,
                                        .serialize = anima_drives_serialize,
                                        .release = anima_drives_release,
                                        .writers = drive_writers,
                                        .holds = true};

const anima_stage anima_pins_stage = {
    .name = "pins", .run = run_pins, .writers = pin_writers, .holds = true};
