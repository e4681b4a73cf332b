/* The lip sync stage and its commands. The stage also plays speech, whose commands are in
 * speech.c. */
#include "core/runtime/serialize.h"
#include "core/runtime/slots.h"
#include "core/runtime/stages/speech_internal.h"

#include <stdlib.h>

anima_slots anima_lipsync_ids(const anima_avatar *avatar)
{
    return avatar->lipsync.ids.slots ? avatar->lipsync.ids : avatar->model->lips;
}

anima_slots anima_speech_ids(const anima_avatar *avatar)
{
    return avatar->lipsync.ids.slots ? avatar->lipsync.ids : avatar->model->speech_lips;
}

/* The seconds for which the mouth holds its shape while a piece is late, and then takes to
 * close. */
static const double grace = 0.1, closing = 0.08;

/* How each viseme looks on a model that has only a mouth opening and a mouth form. */
static const struct {
    float opening, form;
} plain_shapes[ANIMA_VISEME_SILENT] = {
    [ANIMA_VISEME_AA] = {1, 0},        [ANIMA_VISEME_IH] = {0.35F, 0.8F},
    [ANIMA_VISEME_OU] = {0.4F, -1},    [ANIMA_VISEME_EE] = {0.6F, 0.5F},
    [ANIMA_VISEME_OH] = {0.8F, -0.6F}, [ANIMA_VISEME_OPEN] = {1, 0},
};

static float weight_in(const anima_mouth_key *key, unsigned viseme)
{
    return key->viseme == viseme ? key->level : 0;
}

static void sample(anima_speech *speech, double time)
{
    static const anima_mouth_key silence = {.viseme = ANIMA_VISEME_SILENT};
    const anima_mouth_key *keys = speech->voice.keys.items;
    uint32_t count = speech->voice.keys.count;
    while (speech->next_key < count && keys[speech->next_key].time <= time + ANIMA_INSTANT)
        speech->next_key++;
    const anima_mouth_key *from = speech->next_key > 0 ? &keys[speech->next_key - 1] : &silence;
    const anima_mouth_key *to = speech->next_key < count ? &keys[speech->next_key] : from;
    double ramp = fmin(to->ramp, to->time - from->time);
    float share = ramp > 0 ? anima_clamp((float)(1 - (to->time - time) / ramp), 0, 1) : 0;
    for (unsigned v = 0; v < ANIMA_VISEME_SILENT; v++)
        speech->shape[v] = anima_mix(weight_in(from, v), weight_in(to, v), share);
    speech->presence = 1;
}

/* A glTF model may have a shape for the vowel on each of several meshes. */
static anima_slots slots_of_vowel(const anima_avatar *avatar, unsigned vowel)
{
    uint32_t *only = &avatar->speech->vowels[vowel];
    anima_slots shapes = avatar->model->vowels[vowel];
    return shapes.count > 0 ? shapes : (anima_slots){only, *only != ANIMA_NO_SLOT};
}

static bool is_vowel(const anima_avatar *avatar, uint32_t slot)
{
    for (unsigned v = 0; v < ANIMA_VISEME_OPEN; v++)
        if (anima_slots_have(slots_of_vowel(avatar, v), slot))
            return true;
    return false;
}

/* The amount that the speech adds to a slot. `is_lip` says whether the slot is one of the lips. */
static float amount(const anima_avatar *avatar, uint32_t slot, bool is_lip)
{
    const anima_speech *speech = avatar->speech;
    bool opens_for_vowels = is_lip && !is_vowel(avatar, slot);
    float sum = is_lip ? speech->shape[ANIMA_VISEME_OPEN] : 0;
    for (unsigned v = 0; v < ANIMA_VISEME_OPEN; v++) {
        if (opens_for_vowels)
            sum += speech->shape[v] * plain_shapes[v].opening;
        else if (anima_slots_have(slots_of_vowel(avatar, v), slot))
            sum += speech->shape[v];
        else if (slot == speech->form)
            sum += speech->shape[v] * plain_shapes[v].form;
    }
    const anima_lipsync_settings *settings = &avatar->lipsync.settings;
    return settings->enabled ? sum * speech->presence * settings->gain : 0;
}

static void add(anima_avatar *avatar, uint32_t slot, bool is_lip)
{
    float *value = &avatar->values[slot];
    *value = anima_fit(avatar->model, slot, *value + amount(avatar, slot, is_lip));
}

static void move_mouth(anima_avatar *avatar)
{
    uint32_t *form = &avatar->speech->form;
    anima_slots lips = anima_speech_ids(avatar);
    for (uint32_t i = 0; i < lips.count; i++)
        add(avatar, lips.slots[i], true);
    for (unsigned v = 0; v <= ANIMA_VISEME_OPEN; v++) {
        anima_slots others = v < ANIMA_VISEME_OPEN ? slots_of_vowel(avatar, v)
                                                   : (anima_slots){form, *form != ANIMA_NO_SLOT};
        for (uint32_t i = 0; i < others.count; i++)
            if (!anima_slots_have(lips, others.slots[i]))
                add(avatar, others.slots[i], false);
    }
}

/* A speech only adds to the mouth, so that silence leaves the mouth to the other stages. */
static void run_speech(anima_step_context *step, anima_avatar *avatar)
{
    anima_speech *speech = avatar->speech;
    if (!speech->speaking && speech->presence == 0)
        return;
    anima_stay_awake(step);
    bool voiced = false;
    if (speech->speaking) {
        double overrun = anima_speech_overrun(avatar);
        if (overrun >= -ANIMA_INSTANT)
            step->block->eventful |= anima_lane_of(avatar);
        voiced = anima_speech_time(avatar) >= -ANIMA_INSTANT && overrun < grace &&
                 !anima_speech_is_ending(avatar);
    }
    if (voiced)
        sample(speech, anima_speech_time(avatar));
    else
        speech->presence = fmaxf(0, speech->presence - (float)(1 / (closing * step->rate)));
    move_mouth(avatar);
}

static float opening(const anima_avatar *avatar)
{
    const anima_lipsync_settings *settings = &avatar->lipsync.settings;
    return settings->enabled ? settings->gain * settings->level : 0;
}

static void run(anima_step_context *step)
{
    const anima_model *model = step->model;
    for (unsigned i = 0; i < step->special_count; i++) {
        anima_avatar *avatar = step->avatars[i];
        anima_slots ids = anima_lipsync_ids(avatar);
        for (uint32_t k = 0; k < ids.count; k++) {
            float *value = &avatar->values[ids.slots[k]];
            *value = anima_fit(model, ids.slots[k], *value + opening(avatar));
        }
        if (avatar->speech)
            run_speech(step, avatar);
    }
    anima_lanes *openings = &step->block->hot.mouth_opening;
    for (unsigned lanes = step->stale; lanes;) {
        unsigned lane = anima_next_lane(&lanes);
        openings->of[lane] = opening(&step->block->avatars[lane]);
    }
    anima_columns plain = anima_columns_of(step, step->plain);
    step->kernels->add(&plain, model->lips, openings);
}

anima_status anima_lipsync_set(anima_avatar *avatar, anima_lipsync_settings settings,
                               const anima_slots *ids, anima_error *err)
{
    ANIMA_TRY(anima_slots_replace(&avatar->lipsync.ids, ids, err));
    avatar->lipsync.settings = settings;
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

static anima_status start(anima_avatar *avatar, const anima_spawn *spawn, anima_error *err)
{
    (void)spawn;
    return anima_lipsync_set(avatar, (anima_lipsync_settings){.enabled = true, .gain = 0.8F}, NULL,
                             err);
}

static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
{
    rebind->to->lipsync.settings = rebind->from->lipsync.settings;
    if (rebind->from->speech)
        ANIMA_TRY(anima_speech_rebind(rebind, err));
    return anima_slots_copy(&rebind->to->lipsync.ids, rebind->from->lipsync.ids, rebind->slot_map,
                            err);
}

ANIMA_ASSERT_SERIALIZED(anima_lipsync, 32);
static void serialize(anima_archive *archive, anima_avatar *avatar)
{
    ANIMA_ARCHIVE(archive, avatar->lipsync.settings.enabled);
    ANIMA_ARCHIVE(archive, avatar->lipsync.settings.level);
    ANIMA_ARCHIVE(archive, avatar->lipsync.settings.gain);
    anima_archive_slots(archive, &avatar->lipsync.ids, avatar->model->row_size);
    if (anima_archive_bool(archive, avatar->speech != NULL))
        anima_speech_serialize(archive, avatar);
}

static void release(anima_avatar *avatar)
{
    free(avatar->lipsync.ids.slots);
    if (avatar->speech)
        anima_speech_release(avatar);
}

static void writers(const anima_avatar *avatar, uint32_t slot, anima_writers *found)
{
    if (opening(avatar) != 0 && anima_slots_have(anima_lipsync_ids(avatar), slot))
        anima_note_writer(found, "lipsync", 0);
    if (avatar->speech &&
        amount(avatar, slot, anima_slots_have(anima_speech_ids(avatar), slot)) != 0)
        anima_note_writer(found, "speech", 0);
}

static bool is_special(const anima_avatar *avatar)
{
    const anima_speech *speech = avatar->speech;
    return avatar->lipsync.ids.slots || (speech && (speech->speaking || speech->presence > 0));
}

const anima_stage anima_lipsync_stage = {.name = "lipsync",
                                         .run = run,
                                         .is_special = is_special,
                                         .start = start,
                                         .rebind = rebind_state,
                                         .serialize = serialize,
                                         .release = release,
                                         .writers = writers};
