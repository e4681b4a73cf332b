/* Plays a speech in the lip sync stage. It only adds to the mouth, so that silence leaves the mouth
 * to the other stages. speech.c has the commands. */
#include "core/runtime/slots.h"
#include "core/runtime/stages/speech_internal.h"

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

void anima_speech_run(anima_step_context *step, anima_avatar *avatar)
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

bool anima_speech_writes(const anima_avatar *avatar, uint32_t slot)
{
    return amount(avatar, slot, anima_slots_have(anima_speech_ids(avatar), slot)) != 0;
}
