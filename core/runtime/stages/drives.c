/* The commands that set and release drives. drives_stage.c applies drives in the tick. */
#include "core/runtime/serialize.h"
#include "core/runtime/slots.h"
#include "core/runtime/stages/drives_internal.h"
#include "core/runtime/stages/joints_internal.h"

#include <stdlib.h>

static anima_drive *drive_named(const anima_avatar *avatar, const char *source)
{
    for (uint32_t i = 0; i < avatar->drives.count; i++)
        if (strcmp(avatar->drives.items[i].source, source) == 0)
            return &avatar->drives.items[i];
    return NULL;
}

const anima_drive *anima_drive_find(const anima_avatar *avatar, const char *source)
{
    const anima_drive *drive = drive_named(avatar, source);
    for (uint32_t i = 0; drive && i < drive->values.count; i++)
        if (!drive->values.items[i].hold.released)
            return drive;
    for (uint32_t i = 0; drive && i < drive->joints.count; i++)
        if (!drive->joints.items[i].hold.released)
            return drive;
    return drive && drive->shift.present && !drive->shift.hold.released ? drive : NULL;
}

static void free_drive(anima_drive *drive)
{
    free(drive->source);
    free(drive->values.items);
    free(drive->joints.items);
}

static void drop_faded_drives(anima_drives *drives)
{
    for (uint32_t i = drives->count; i-- > 0;) {
        if (anima_drive_is_empty(&drives->items[i])) {
            free_drive(&drives->items[i]);
            ANIMA_REMOVE(drives, i);
        }
    }
}

static anima_status add_drive(anima_avatar *avatar, const char *source, anima_drive **drive,
                              anima_error *err)
{
    anima_drives *drives = &avatar->drives;
    char *copy = ANIMA_RESERVE(drives, 1) ? strdup(source) : NULL;
    if (!copy)
        return anima_no_memory(err);
    *drive = &drives->items[drives->count++];
    **drive = (anima_drive){.source = copy, .follow = 1};
    return ANIMA_OK;
}

static float pace_of(double fade, double rate)
{
    return fade * rate > 1 ? (float)(1 / (fade * rate)) : 1;
}

/* A source mostly sends the same ids in the same order, so the search starts at `guess`. */
static anima_held_value *find_value(const anima_drive *drive, uint32_t slot, uint32_t guess)
{
    for (uint32_t tried = 0, count = drive->values.count; tried < count; tried++, guess++) {
        guess = guess < count ? guess : 0;
        if (drive->values.items[guess].slot == slot)
            return &drive->values.items[guess];
    }
    return NULL;
}

/* Makes room for the update's values that the drive does not hold yet. */
static bool reserve_values(anima_drive *drive, const anima_drive_update *update)
{
    uint32_t missing = 0;
    for (uint32_t i = 0, guess = 0; i < update->value_count; i++) {
        const anima_held_value *held = find_value(drive, update->values[i].slot, guess);
        missing += !held;
        guess = held ? (uint32_t)(held - drive->values.items) + 1 : guess;
    }
    return ANIMA_RESERVE(&drive->values, missing);
}

static void hold_values(anima_drive *drive, const anima_drive_update *update, float pace)
{
    for (uint32_t i = 0, guess = 0; i < update->value_count; i++) {
        anima_value value = update->values[i];
        anima_held_value *held = find_value(drive, value.slot, guess);
        if (!held) {
            held = &drive->values.items[drive->values.count++];
            *held = (anima_held_value){.slot = value.slot, .smoothed = value.value};
        }
        guess = (uint32_t)(held - drive->values.items) + 1;
        held->target = value.value;
        held->hold.pace = pace;
        held->hold.released = false;
    }
}

static void hold_joint(anima_drive *drive, const anima_joint_value *value, float pace)
{
    uint32_t index = 0;
    while (index < drive->joints.count && drive->joints.items[index].target.joint != value->joint)
        index++;
    anima_held_joint *held = &drive->joints.items[index];
    if (index == drive->joints.count) {
        *held = (anima_held_joint){.target.joint = value->joint};
        drive->joints.count++;
    }
    for (anima_track_path path = ANIMA_TRANSLATION; path <= ANIMA_SCALE; path++) {
        if (!(value->paths >> path & 1))
            continue;
        const float *given = anima_transform_part(&value->transform, path);
        anima_transform_mix_part(&held->target.transform, path, given, 1);
        if (!(held->target.paths >> path & 1))
            anima_transform_mix_part(&held->smoothed, path, given, 1);
    }
    held->target.paths |= value->paths;
    held->hold = (anima_hold){.presence = held->hold.presence, .pace = pace};
}

static void hold_shift(anima_held_shift *held, const anima_drive_update *update, float pace)
{
    bool is_new = !held->present;
    if (is_new)
        *held = (anima_held_shift){.present = true, .target[ANIMA_ZOOM] = 1};
    if (update->offset)
        memcpy(&held->target[ANIMA_OFFSET_X], update->offset, 2 * sizeof *update->offset);
    if (update->zoom)
        held->target[ANIMA_ZOOM] = *update->zoom;
    if (is_new)
        memcpy(held->smoothed, held->target, sizeof held->smoothed);
    held->hold = (anima_hold){.presence = held->hold.presence, .pace = pace};
}

anima_status anima_drive_set(anima_avatar *avatar, const anima_drive_update *update,
                             anima_error *err)
{
    drop_faded_drives(&avatar->drives);
    anima_drive *drive = drive_named(avatar, update->source);
    if (!drive) {
        ANIMA_TRY(anima_check_limit(avatar->drives.count, avatar->world->config.limits.drives,
                                    "drive sources", err));
        ANIMA_TRY(add_drive(avatar, update->source, &drive, err));
    }
    double rate = avatar->world->config.rate, smoothing = update->settings.smoothing;
    float pace = pace_of(update->settings.fade, rate);
    if (!reserve_values(drive, update) || !ANIMA_RESERVE(&drive->joints, update->joint_count))
        return anima_no_memory(err);

    bool is_new = anima_drive_is_empty(drive);
    uint32_t held_before = drive->values.count;
    hold_values(drive, update, pace);
    for (uint32_t i = 0; i < update->joint_count; i++)
        hold_joint(drive, &update->joints[i], pace);
    if (update->offset || update->zoom)
        hold_shift(&drive->shift, update, pace);
    if (smoothing != drive->settings.smoothing)
        drive->follow = smoothing > 0 ? (float)(1 - anima_exp(-1 / (rate * smoothing))) : 1;
    drive->settings = update->settings;
    drive->updated = avatar->world->tick;
    if (is_new || drive->values.count > held_before)
        anima_mark_dirty(avatar);
    else
        anima_wake(avatar->block);
    return ANIMA_OK;
}

static bool release_hold(anima_hold *hold, float pace)
{
    bool was_held = !hold->released;
    hold->pace = was_held || pace > hold->pace ? pace : hold->pace;
    hold->released = true;
    return was_held;
}

bool anima_drive_fade_out(anima_drive *drive, const anima_slots *only, double fade, double rate)
{
    float pace = pace_of(fade >= 0 ? fade : drive->settings.fade, rate);
    bool any = false;
    for (uint32_t i = 0; i < drive->values.count; i++)
        if (!only || anima_slots_have(*only, drive->values.items[i].slot))
            any |= release_hold(&drive->values.items[i].hold, pace);
    for (uint32_t i = 0; !only && i < drive->joints.count; i++)
        any |= release_hold(&drive->joints.items[i].hold, pace);
    if (!only && drive->shift.present)
        any |= release_hold(&drive->shift.hold, pace);
    return any;
}

bool anima_drive_release(anima_avatar *avatar, const char *source, const anima_slots *only,
                         double fade)
{
    bool any = false;
    for (uint32_t i = 0; i < avatar->drives.count; i++)
        if (!source || strcmp(avatar->drives.items[i].source, source) == 0)
            any |= anima_drive_fade_out(&avatar->drives.items[i], only, fade,
                                        avatar->world->config.rate);
    anima_mark_dirty(avatar);
    return any;
}

/* One old parameter may become several, or several become one, when the new model separates or
 * merges shapes of one name. False when memory runs out. */
static bool rebind_value(const anima_rebind *rebind, anima_held_value held, anima_drive *drive)
{
    const anima_model *old = rebind->from->model;
    uint32_t slot = rebind->slot_map[held.slot];
    anima_slot_range range = held.slot < old->param_count
                                 ? anima_model_params(rebind->to->model, old->params[held.slot].id)
                                 : (anima_slot_range){slot, slot != ANIMA_NO_SLOT};
    if (!ANIMA_RESERVE(&drive->values, range.count))
        return false;
    for (uint32_t i = 0; i < range.count; i++) {
        held.slot = range.first + i;
        if (!find_value(drive, held.slot, 0))
            drive->values.items[drive->values.count++] = held;
    }
    return true;
}

anima_status anima_drives_rebind(const anima_rebind *rebind, anima_error *err)
{
    for (uint32_t i = 0; i < rebind->from->drives.count; i++) {
        const anima_drive *old = &rebind->from->drives.items[i];
        anima_drive *drive;
        ANIMA_TRY(add_drive(rebind->to, old->source, &drive, err));
        *drive = (anima_drive){drive->source, old->settings, old->follow, old->updated,
                               .shift = old->shift};
        if (!ANIMA_RESERVE(&drive->joints, old->joints.count))
            return anima_no_memory(err);
        for (uint32_t k = 0; k < old->values.count; k++)
            if (!rebind_value(rebind, old->values.items[k], drive))
                return anima_no_memory(err);
        drive->joints.count = anima_remap(drive->joints.items, old->joints.items, old->joints.count,
                                          sizeof(anima_held_joint), rebind->joint_map);
    }
    return ANIMA_OK;
}

ANIMA_ASSERT_SERIALIZED(anima_hold, 12);
static void serialize_hold(anima_archive *archive, anima_hold *hold)
{
    ANIMA_ARCHIVE(archive, hold->presence);
    ANIMA_ARCHIVE(archive, hold->pace);
    ANIMA_ARCHIVE(archive, hold->released);
}

ANIMA_ASSERT_SERIALIZED(anima_held_value, 24);
ANIMA_ASSERT_SERIALIZED(anima_held_joint, 100);
static void serialize_held(anima_archive *archive, const anima_model *model, anima_drive *drive)
{
    ANIMA_ARCHIVE_LIST(archive, &drive->values);
    for (uint32_t i = 0; i < drive->values.count; i++) {
        anima_held_value *held = &drive->values.items[i];
        ANIMA_ARCHIVE_BELOW(archive, held->slot, model->row_size);
        ANIMA_ARCHIVE(archive, held->target);
        ANIMA_ARCHIVE(archive, held->smoothed);
        serialize_hold(archive, &held->hold);
    }
    ANIMA_ARCHIVE_LIST(archive, &drive->joints);
    for (uint32_t i = 0; i < drive->joints.count; i++) {
        anima_held_joint *held = &drive->joints.items[i];
        ANIMA_ARCHIVE(archive, held->target);
        ANIMA_ARCHIVE(archive, held->smoothed);
        serialize_hold(archive, &held->hold);
        anima_archive_check(archive, held->target.joint < model->rig.joint_count);
    }
}

ANIMA_ASSERT_SERIALIZED(anima_held_shift, 40);
static void serialize_shift(anima_archive *archive, anima_held_shift *held)
{
    ANIMA_ARCHIVE(archive, held->present);
    if (!held->present)
        return;
    ANIMA_ARCHIVE(archive, held->target);
    ANIMA_ARCHIVE(archive, held->smoothed);
    serialize_hold(archive, &held->hold);
}

ANIMA_ASSERT_SERIALIZED(anima_drive, 144);
void anima_drives_serialize(anima_archive *archive, anima_avatar *avatar)
{
    ANIMA_ARCHIVE_LIST(archive, &avatar->drives);
    for (uint32_t i = 0; i < avatar->drives.count; i++) {
        anima_drive *drive = &avatar->drives.items[i];
        anima_archive_own_text(archive, &drive->source, false);
        ANIMA_ARCHIVE_BELOW(archive, drive->settings.blend, ANIMA_OVERWRITE + 1);
        ANIMA_ARCHIVE(archive, drive->settings.weight);
        ANIMA_ARCHIVE(archive, drive->settings.pin);
        ANIMA_ARCHIVE(archive, drive->settings.smoothing);
        ANIMA_ARCHIVE(archive, drive->settings.ttl);
        ANIMA_ARCHIVE(archive, drive->settings.fade);
        ANIMA_ARCHIVE(archive, drive->settings.owner);
        ANIMA_ARCHIVE(archive, drive->follow);
        ANIMA_ARCHIVE(archive, drive->updated);
        serialize_held(archive, avatar->model, drive);
        serialize_shift(archive, &drive->shift);
    }
}

void anima_drives_release(anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->drives.count; i++)
        free_drive(&avatar->drives.items[i]);
    free(avatar->drives.items);
}
