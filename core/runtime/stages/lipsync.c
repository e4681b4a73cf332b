#include "core/runtime/stage.h"

#include <stdlib.h>

anima_slots anima_lipsync_ids(const anima_avatar *avatar)
{
    return avatar->lipsync.ids.slots ? avatar->lipsync.ids : avatar->model->lips;
}

static float opening(const anima_avatar *avatar)
{
    const anima_lipsync_settings *settings = &avatar->lipsync.settings;
    return settings->enabled ? settings->gain * settings->level : 0;
}

static void run(anima_batch *batch)
{
    for (unsigned i = 0; i < batch->count; i++) {
        anima_avatar *avatar = batch->avatars[i];
        float amount = opening(avatar);
        anima_slots ids = avatar->lipsync.ids.slots ? avatar->lipsync.ids : batch->model->lips;
        for (uint32_t k = 0; amount != 0 && k < ids.count; k++) {
            float *value = &avatar->values[ids.slots[k]];
            *value = anima_fit(batch->model, ids.slots[k], *value + amount);
        }
    }
}

anima_status anima_lipsync_set(anima_avatar *avatar, anima_lipsync_settings settings,
                               const anima_slots *ids, anima_error *err)
{
    ANIMA_TRY(anima_slots_replace(&avatar->lipsync.ids, ids, err));
    avatar->lipsync.settings = settings;
    anima_touch(avatar);
    return ANIMA_OK;
}

static anima_status start(anima_avatar *avatar, const anima_spawn *spawn, anima_error *err)
{
    (void)spawn;
    return anima_lipsync_set(avatar, (anima_lipsync_settings){.enabled = true, .gain = 0.8F}, NULL,
                             err);
}

static anima_status carry(const anima_carry *carry, anima_error *err)
{
    carry->to->lipsync.settings = carry->from->lipsync.settings;
    return anima_slots_copy(&carry->to->lipsync.ids, carry->from->lipsync.ids, carry->slot_map)
               ? ANIMA_OK
               : anima_no_memory(err);
}

static void release(anima_avatar *avatar)
{
    free(avatar->lipsync.ids.slots);
}

static void writers(const anima_avatar *avatar, uint32_t slot, anima_writers *found)
{
    if (opening(avatar) != 0 && anima_slots_have(anima_lipsync_ids(avatar), slot))
        anima_note_writer(found, "lipsync", 0);
}

const anima_stage anima_lipsync_stage = {.name = "lipsync",
                                         .run = run,
                                         .start = start,
                                         .carry = carry,
                                         .release = release,
                                         .writers = writers};
