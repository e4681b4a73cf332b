/* Any bytes as a glTF file. What loads must give finite poses, on its own rig and on another. */
#include "core/import/gltf/gltf.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_finite(const float *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!isfinite(numbers[i]))
            abort();
}

static void play(const anima_model *model, const anima_rig *rig, const anima_clip *clip,
                 anima_arena *arena)
{
    anima_transform *local = ANIMA_NEW(arena, anima_transform, rig->joint_count);
    anima_transform *posed = ANIMA_NEW(arena, anima_transform, rig->joint_count);
    anima_affine *scratch = ANIMA_NEW(arena, anima_affine, rig->joint_count);
    float *values = ANIMA_NEW(arena, float, model->row_size);
    anima_rig_binding binding;
    anima_error err;
    if (!local || !posed || !scratch || !values ||
        anima_rig_bind(rig, clip, arena, &binding, &err) != ANIMA_OK)
        return;

    double time = clip->duration * 0.4;
    for (uint32_t i = 0; i < rig->joint_count; i++)
        local[i] = rig->joints[i].rest;
    for (uint32_t i = 0; i < binding.track_count; i++) {
        anima_transform *joint = &local[binding.tracks[i].joint];
        float *parts[] = {
            [ANIMA_TRANSLATION] = joint->t, [ANIMA_ROTATION] = joint->r, [ANIMA_SCALE] = joint->s};
        anima_track_sample(&binding.tracks[i].track, time, parts[binding.tracks[i].track.path]);
    }
    for (uint32_t i = 0; i < clip->curve_count; i++)
        if (!isfinite(anima_curve_value(&clip->curves[i], time, 0)))
            abort();
    if (model->face) {
        for (uint32_t slot = 0; slot < model->param_count; slot++)
            values[slot] = (float)(slot % 3) / 3;
        anima_face_look(model->face, 0.5F, -0.5F, values);
        anima_face_resolve(model->face, values);
        anima_face_turn_eyes(model->face, values, local);
        require_finite(values, model->param_count);
    }
    anima_rig_to_model_space(rig, local, scratch, posed);
    for (uint32_t i = 0; i < rig->joint_count; i++) {
        require_finite(posed[i].t, 3);
        require_finite(posed[i].r, 4);
        require_finite(posed[i].s, 3);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    anima_memory_file file = {"fuzz.glb", data, size};
    anima_model *model;
    anima_error err;
    if (anima_import_gltf(&(anima_files){.memory = &file, .memory_count = 1}, file.path, "fuzz",
                          &model, &err) != ANIMA_OK)
        return 0;
    anima_arena arena = {0};
    play(model, &model->rig, model->clip_count ? model->clips : &(anima_clip){0}, &arena);
    if (model->format == ANIMA_CLIP_FILE && model->clip_count > 0) {
        anima_joint joints[] = {{"a", "hips", -1, 2, 0, {{0, 1, 0}, {0, 0, 0, 1}, {1, 1, 1}}},
                                {"b", "leftHand", 0, 2, 1, ANIMA_IDENTITY}};
        play(model, &(anima_rig){joints, 2, true}, model->clips, &arena);
    }
    anima_arena_free(&arena);
    anima_model_release(model);
    return 0;
}
