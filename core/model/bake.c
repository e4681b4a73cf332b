/* Derives what the tick needs from a model's source tables. */
#include "core/model/physics_plan.h"
#include "core/model/playlists.h"
#include "core/model/t_pose.h"

#include <stdlib.h>

/* One span of a pack takes some 300 bytes, so this bounds a model's packs to 75 MB. */
enum { MODEL_SPAN_BUDGET = 250000 };

static anima_status build_rows(anima_model *model, anima_error *err)
{
    uint32_t used = anima_pose_opacity_slot(model, model->pose.member_count);
    uint32_t size = (used + ANIMA_PACK - 1) / ANIMA_PACK * ANIMA_PACK;
    float *low = anima_arena_take(&model->arena, 3 * (size_t)size, sizeof(float), 64);
    if (!low)
        return anima_no_memory(err);
    float *high = low + size, *initial = high + size;
    for (uint32_t slot = 0; slot < size; slot++) {
        low[slot] = -ANIMA_UNBOUNDED;
        high[slot] = ANIMA_UNBOUNDED;
    }
    for (uint32_t slot = 0; slot < model->param_count; slot++) {
        anima_param *param = &model->params[slot];
        param->repeats = param->repeats && param->max > param->min;
        model->any_repeats |= param->repeats;
        low[slot] = param->min;
        high[slot] = param->max;
        initial[slot] = anima_clamp(param->initial, param->min, param->max);
    }
    for (uint32_t part = 0; part < model->part_count; part++) {
        uint32_t slot = anima_part_slot(model, part);
        low[slot] = 0;
        high[slot] = 1;
        initial[slot] = model->parts[part].initial;
    }
    initial[anima_opacity_slot(model)] = 1;
    model->row_size = size;
    model->low = low;
    model->high = high;
    model->initial = initial;
    return ANIMA_OK;
}

static anima_status warn_of_unbound(anima_model *model, const anima_motion *motion,
                                    anima_error *err)
{
    const anima_clip *clip = motion->clip;
    const char *file = clip->file ? clip->file : clip->name;
    for (uint32_t i = 0; i < motion->unbound_count; i++)
        ANIMA_TRY(anima_model_warn_of_unknown(model, file, "parameter", motion->unbound[i], err));
    for (uint32_t i = 0; i < clip->curve_count; i++) {
        const anima_curve *curve = &clip->curves[i];
        if (curve->target == ANIMA_TARGET_PART &&
            anima_model_part(model, curve->id) == ANIMA_NO_SLOT)
            ANIMA_TRY(anima_model_warn_of_unknown(model, file, "part", curve->id, err));
    }
    return ANIMA_OK;
}

static anima_status bind_clips(anima_model *model, anima_error *err)
{
    model->motions = ANIMA_NEW(&model->arena, anima_motion, model->clip_count);
    if (!model->motions)
        return anima_no_memory(err);
    uint32_t span_budget = MODEL_SPAN_BUDGET;
    for (uint32_t i = 0; i < model->clip_count; i++) {
        anima_motion *motion = &model->motions[i];
        ANIMA_TRY(
            anima_motion_bind(model, &model->clips[i], &model->arena, &span_budget, motion, err));
        model->any_channels |= motion->channel_count > 0;
        if (model->format != ANIMA_CLIP_FILE)
            ANIMA_TRY(warn_of_unbound(model, motion, err));
    }
    return ANIMA_OK;
}

static anima_status mark_stepping_params(anima_model *model, anima_error *err)
{
    uint8_t *ways = calloc(model->row_size, 1);
    if (!ways)
        return anima_no_memory(err);
    for (uint32_t i = 0; i < model->clip_count; i++) {
        const anima_motion *motion = &model->motions[i];
        for (uint32_t k = 0; k < motion->curve_count; k++)
            ways[motion->curves[k].slot] |= anima_curve_changes(motion->curves[k].curve);
    }
    for (uint32_t i = 0; model->physics_plan && i < model->physics_plan->output_count; i++)
        ways[model->physics_plan->outputs[i].slot] |= ANIMA_GLIDES;
    for (uint32_t i = 0; i < model->blink_eyes.count; i++)
        ways[model->blink_eyes.slots[i]] |= ANIMA_GLIDES;
    for (uint32_t i = 0; i < model->speech_lips.count; i++)
        ways[model->speech_lips.slots[i]] |= ANIMA_GLIDES;
    for (uint32_t slot = 0; slot < model->param_count; slot++)
        model->params[slot].only_steps |= ways[slot] == ANIMA_JUMPS;
    free(ways);
    return ANIMA_OK;
}

/* Exporters list every parameter in an expression, most of them as "add 0". */
static void bake_terms(anima_expression *expression)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < expression->term_count; i++) {
        anima_expression_term term = expression->terms[i];
        term.scale = term.blend == ANIMA_MULTIPLY ? term.value : (float)(term.blend == ANIMA_ADD);
        term.offset = term.blend == ANIMA_MULTIPLY ? 0 : term.value;
        if (term.scale != 1 || term.offset != 0)
            expression->terms[kept++] = term;
    }
    expression->term_count = kept;
}

anima_status anima_model_bake(anima_model *model, anima_error *err)
{
    for (uint32_t i = 0; i < model->expression_count; i++)
        bake_terms(&model->expressions[i]);
    ANIMA_TRY(build_rows(model, err));
    ANIMA_TRY(anima_t_pose_bake(&model->rig, model->format != ANIMA_GLTF, &model->arena, err));
    model->rest_pose = anima_pack_rest_pose(&model->rig, &model->arena);
    if (!model->rest_pose)
        return anima_no_memory(err);
    ANIMA_TRY(bind_clips(model, err));
    ANIMA_TRY(anima_name_playlists(model, err));
    ANIMA_TRY(anima_plan_physics(model, err));
    return mark_stepping_params(model, err);
}
