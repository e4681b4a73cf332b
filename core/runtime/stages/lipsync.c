#include "core/runtime/serialize.h"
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

static void run(anima_step_context *batch)
{
    const anima_model *model = batch->model;
    for (unsigned i = 0; i < batch->special_count; i++) {
        anima_avatar *avatar = batch->avatars[i];
        anima_slots ids = anima_lipsync_ids(avatar);
        for (uint32_t k = 0; k < ids.count; k++) {
            float *value = &avatar->values[ids.slots[k]];
            *value = anima_fit(model, ids.slots[k], *value + opening(avatar));
        }
        if (avatar->speech)
            anima_speech_run(batch, avatar);
    }
    anima_lanes *openings = &batch->block->gist.mouth_opening;
    for (unsigned lanes = batch->fresh; lanes;) {
        unsigned lane = anima_next_lane(&lanes);
        openings->of[lane] = opening(&batch->block->avatars[lane]);
    }
    anima_columns plain = anima_columns_of(batch, batch->plain);
    batch->kernels->add(&plain, model->lips, openings);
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

static anima_status carry(const anima_rebind *carry, anima_error *err)
{
    carry->to->lipsync.settings = carry->from->lipsync.settings;
    if (carry->from->speech)
        ANIMA_TRY(anima_speech_rebind(carry, err));
    return anima_slots_copy(&carry->to->lipsync.ids, carry->from->lipsync.ids, carry->slot_map)
               ? ANIMA_OK
               : anima_no_memory(err);
}

ANIMA_ASSERT_SERIALIZED(anima_lipsync, 32);
static void travel(anima_archive *wire, anima_avatar *avatar)
{
    ANIMA_ARCHIVE(wire, avatar->lipsync.settings.enabled);
    ANIMA_ARCHIVE(wire, avatar->lipsync.settings.level);
    ANIMA_ARCHIVE(wire, avatar->lipsync.settings.gain);
    anima_archive_slots(wire, &avatar->lipsync.ids, avatar->model->row_size);
    if (anima_archive_bool(wire, avatar->speech != NULL))
        anima_speech_serialize(wire, avatar);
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
                                         .carry = carry,
                                         .travel = travel,
                                         .release = release,
                                         .writers = writers};
