/* The lip sync stage and its commands. The stage also plays speech, through speech_stage.c. */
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
            anima_speech_run(step, avatar);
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
    if (avatar->speech && anima_speech_writes(avatar, slot))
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
