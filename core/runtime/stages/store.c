/* The store stage, which runs tweens, and the commands that set, save and restore values. */
#include "core/runtime/serialize.h"
#include "core/runtime/slots.h"

#include <stdlib.h>

static void run(anima_step_context *step)
{
    for (unsigned i = 0; i < step->special_count; i++) {
        anima_avatar *avatar = step->avatars[i];
        anima_tweens *tweens = &avatar->tweens;
        for (uint32_t k = tweens->count; k-- > 0;) {
            anima_tween *tween = &tweens->items[k];
            double elapsed = anima_age(step, tween->start);
            float share = anima_transition_share(tween->transition, elapsed);
            avatar->stored[tween->slot] =
                anima_fit(step->model, tween->slot, anima_mix(tween->from, tween->to, share));
            if (elapsed >= tween->transition.duration - ANIMA_INSTANT)
                *tween = tweens->items[--tweens->count];
            anima_stay_awake(step);
        }
    }
}

static anima_tween *tween_of(const anima_avatar *avatar, uint32_t slot)
{
    for (uint32_t i = 0; i < avatar->tweens.count; i++)
        if (avatar->tweens.items[i].slot == slot)
            return &avatar->tweens.items[i];
    return NULL;
}

static bool open_asked(anima_avatar *avatar)
{
    if (avatar->asked)
        return true;
    avatar->asked = malloc(avatar->model->row_size * sizeof *avatar->asked);
    for (uint32_t slot = 0; avatar->asked && slot < avatar->model->row_size; slot++)
        avatar->asked[slot] = NAN;
    return avatar->asked != NULL;
}

static anima_status make_room(anima_avatar *avatar, uint32_t count, anima_transition transition,
                              anima_error *err)
{
    anima_mark_dirty(avatar);
    if (!open_asked(avatar) || (transition.duration > 0 && !ANIMA_RESERVE(&avatar->tweens, count)))
        return anima_no_memory(err);
    return ANIMA_OK;
}

static void set_one(anima_avatar *avatar, anima_value value, anima_transition transition)
{
    const anima_model *model = avatar->model;
    anima_tweens *tweens = &avatar->tweens;
    anima_tween *old = tween_of(avatar, value.slot);
    if (old)
        *old = tweens->items[--tweens->count];
    float fitted = anima_fit(model, value.slot, value.value);
    avatar->asked[value.slot] = fitted;
    if (transition.duration <= 0) {
        avatar->stored[value.slot] = fitted;
        return;
    }
    /* A target past the end of a repeating range says which way round to go. */
    bool repeats = value.slot < model->param_count && model->params[value.slot].repeats;
    tweens->items[tweens->count++] =
        (anima_tween){value.slot, avatar->stored[value.slot], repeats ? value.value : fitted,
                      avatar->world->tick, transition};
}

anima_status anima_store_set(anima_avatar *avatar, const anima_value *values, uint32_t count,
                             anima_transition transition, anima_error *err)
{
    ANIMA_TRY(make_room(avatar, count, transition, err));
    for (uint32_t i = 0; i < count; i++)
        set_one(avatar, values[i], transition);
    return ANIMA_OK;
}

anima_status anima_store_import(anima_avatar *avatar, const anima_value *values, uint32_t count,
                                anima_error *err)
{
    ANIMA_TRY(anima_store_set(avatar, values, count, (anima_transition){0}, err));
    for (uint32_t i = 0; i < count; i++)
        avatar->asked[values[i].slot] = values[i].value;
    return ANIMA_OK;
}

/* If `only` is NULL, it means the parameters, the parts and the model opacity. */
static uint32_t chosen_count(const anima_avatar *avatar, const anima_slots *only)
{
    return only ? only->count : anima_opacity_slot(avatar->model) + 1;
}

anima_status anima_store_reset(anima_avatar *avatar, const anima_slots *only,
                               anima_transition transition, anima_error *err)
{
    uint32_t count = chosen_count(avatar, only);
    ANIMA_TRY(make_room(avatar, count, transition, err));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = only ? only->slots[i] : i;
        set_one(avatar, (anima_value){slot, avatar->model->initial[slot]}, transition);
        avatar->asked[slot] = NAN;
    }
    return ANIMA_OK;
}

static anima_copy *copy_named(const anima_avatar *avatar, const char *name)
{
    for (uint32_t i = 0; i < avatar->copies.count; i++)
        if (strcmp(avatar->copies.items[i].name, name) == 0)
            return &avatar->copies.items[i];
    return NULL;
}

static anima_status unknown_copy(const anima_avatar *avatar, const char *name, anima_error *err)
{
    anima_suggestion suggestion = anima_world_suggestion(avatar->world, name);
    for (uint32_t i = 0; i < avatar->copies.count; i++)
        anima_suggest(&suggestion, avatar->copies.items[i].name);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_NAME, "saved copy", &suggestion);
}

static void free_copy(anima_copy *copy)
{
    free(copy->name);
    free(copy->values);
}

/* Makes an empty copy of that name, with room for `count` values. */
static anima_status open_copy(anima_avatar *avatar, const char *name, uint32_t count,
                              anima_copy **copy, anima_error *err)
{
    anima_copies *copies = &avatar->copies;
    *copy = copy_named(avatar, name);
    if (!*copy)
        ANIMA_TRY(anima_check_limit(copies->count, avatar->world->config.limits.copies,
                                    "saved copies", err));
    anima_copy made = {.name = strdup(name),
                       .values = calloc((size_t)count + 1, sizeof *made.values),
                       .stamp = anima_new_stamp(avatar)};
    if (!made.name || !made.values || (!*copy && !ANIMA_RESERVE(copies, 1))) {
        free_copy(&made);
        return anima_no_memory(err);
    }
    anima_copy old = *copy ? **copy : (anima_copy){0};
    if (!*copy)
        *copy = &copies->items[copies->count++];
    **copy = made;
    free_copy(&old);
    return ANIMA_OK;
}

anima_status anima_store_put_copy(anima_avatar *avatar, const char *name, const anima_value *values,
                                  uint32_t count, anima_error *err)
{
    anima_copy *copy;
    ANIMA_TRY(open_copy(avatar, name, count, &copy, err));
    for (; copy->count < count; copy->count++)
        copy->values[copy->count] = values[copy->count];
    return ANIMA_OK;
}

anima_status anima_store_save(anima_avatar *avatar, const char *name, const anima_slots *only,
                              anima_error *err)
{
    uint32_t count = only ? only->count : anima_opacity_slot(avatar->model);
    anima_copy *copy;
    ANIMA_TRY(open_copy(avatar, name, count, &copy, err));
    for (; copy->count < count; copy->count++) {
        uint32_t slot = only ? only->slots[copy->count] : copy->count;
        copy->values[copy->count] = (anima_value){slot, avatar->stored[slot]};
    }
    return ANIMA_OK;
}

anima_status anima_store_restore(anima_avatar *avatar, const char *name, const anima_slots *only,
                                 anima_transition transition, anima_error *err)
{
    const anima_copy *copy = copy_named(avatar, name);
    if (!copy)
        return unknown_copy(avatar, name, err);
    ANIMA_TRY(make_room(avatar, copy->count, transition, err));
    for (uint32_t i = 0; i < copy->count; i++)
        if (!only || anima_slots_have(*only, copy->values[i].slot))
            set_one(avatar, copy->values[i], transition);
    return ANIMA_OK;
}

anima_status anima_store_delete(anima_avatar *avatar, const char *name, anima_error *err)
{
    anima_copy *copy = copy_named(avatar, name);
    if (!copy)
        return unknown_copy(avatar, name, err);
    free_copy(copy);
    ANIMA_REMOVE(&avatar->copies, (size_t)(copy - avatar->copies.items));
    return ANIMA_OK;
}

/* A value that was never moved from its default takes the new model's default. One that a command
 * set is fitted afresh to the new range. */
static void rebind_rows(const anima_rebind *rebind)
{
    const anima_model *old = rebind->from->model, *model = rebind->to->model;
    for (uint32_t slot = 0; slot < old->row_size; slot++) {
        uint32_t to = rebind->slot_map[slot];
        if (to == ANIMA_NO_SLOT)
            continue;
        if (rebind->from->asked)
            rebind->to->asked[to] = rebind->from->asked[slot];
        rebind->to->values[to] = anima_fit(model, to, rebind->from->values[slot]);
        float stored = rebind->from->stored[slot];
        float asked = rebind->from->asked ? rebind->from->asked[slot] : NAN;
        if (!isnan(asked) && stored == anima_fit(old, slot, asked))
            rebind->to->stored[to] = anima_fit(model, to, asked);
        else if (stored != old->initial[slot])
            rebind->to->stored[to] = anima_fit(model, to, stored);
    }
}

static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
{
    const anima_avatar *from = rebind->from;
    anima_avatar *to = rebind->to;
    if ((from->asked && !open_asked(to)) || !ANIMA_RESERVE(&to->tweens, from->tweens.count))
        return anima_no_memory(err);
    rebind_rows(rebind);
    to->tweens.count = anima_remap(to->tweens.items, from->tweens.items, from->tweens.count,
                                   sizeof(anima_tween), rebind->slot_map);
    for (uint32_t i = 0; i < from->copies.count; i++) {
        const anima_copy *old = &from->copies.items[i];
        anima_copy *copy;
        ANIMA_TRY(open_copy(to, old->name, old->count, &copy, err));
        copy->count = anima_remap(copy->values, old->values, old->count, sizeof(anima_value),
                                  rebind->slot_map);
    }
    return ANIMA_OK;
}

ANIMA_ASSERT_SERIALIZED(anima_tween, 40);
static void serialize_tween(anima_archive *archive, anima_tween *tween, uint32_t row_size)
{
    ANIMA_ARCHIVE_BELOW(archive, tween->slot, row_size);
    ANIMA_ARCHIVE(archive, tween->from);
    ANIMA_ARCHIVE(archive, tween->to);
    ANIMA_ARCHIVE(archive, tween->start);
    anima_archive_transition(archive, &tween->transition);
}

ANIMA_ASSERT_SERIALIZED(anima_copy, 32);
static void serialize_copy(anima_archive *archive, anima_copy *copy, uint32_t row_size)
{
    anima_archive_own_text(archive, &copy->name, false);
    ANIMA_ARCHIVE_ARRAY(archive, copy->values, copy->count);
    for (uint32_t i = 0; i < copy->count; i++) {
        ANIMA_ARCHIVE_BELOW(archive, copy->values[i].slot, row_size);
        ANIMA_ARCHIVE(archive, copy->values[i].value);
    }
}

static void serialize(anima_archive *archive, anima_avatar *avatar)
{
    uint32_t row_size = avatar->model->row_size;
    anima_archive_bytes(archive, avatar->stored, row_size * sizeof(float));
    anima_archive_bytes(archive, avatar->values, row_size * sizeof(float));
    if (anima_archive_bool(archive, avatar->asked != NULL) &&
        anima_archive_check_alloc(archive, open_asked(avatar)))
        anima_archive_bytes(archive, avatar->asked, row_size * sizeof(float));
    ANIMA_ARCHIVE_LIST(archive, &avatar->tweens);
    for (uint32_t i = 0; i < avatar->tweens.count; i++)
        serialize_tween(archive, &avatar->tweens.items[i], row_size);
    ANIMA_ARCHIVE_LIST(archive, &avatar->copies);
    for (uint32_t i = 0; i < avatar->copies.count; i++) {
        serialize_copy(archive, &avatar->copies.items[i], row_size);
        if (archive->reading)
            avatar->copies.items[i].stamp = anima_new_stamp(avatar);
    }
}

static void release(anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->copies.count; i++)
        free_copy(&avatar->copies.items[i]);
    free(avatar->copies.items);
    free(avatar->tweens.items);
    free(avatar->asked);
}

static void writers(const anima_avatar *avatar, uint32_t slot, anima_writers *found)
{
    if (tween_of(avatar, slot))
        anima_note_writer(found, "tween", 0);
}

static bool is_special(const anima_avatar *avatar)
{
    return avatar->tweens.count > 0;
}

const anima_stage anima_store_stage = {.name = "store",
                                       .run = run,
                                       .is_special = is_special,
                                       .rebind = rebind_state,
                                       .serialize = serialize,
                                       .release = release,
                                       .writers = writers};
