/* The rules, binds and gaze of a VRM model's expressions. */
#include "core/base/maths.h"
#include "core/import/gltf/presets.h"
#include "core/import/gltf/shapes.h"
#include "core/import/path.h"

#include <string.h>

#define EXPRESSION_FADE 0.25

/* Shapes that share a parameter have the same binds, so those of their leader serve for all. */
static anima_status add_binds(anima_gltf *gltf)
{
    anima_face_bind *next = ANIMA_NEW(&gltf->model->arena, anima_face_bind, gltf->binds.count);
    if (!next)
        return anima_no_memory(gltf->err);
    for (uint32_t i = 0; i < gltf->binds.count; i++) {
        const anima_gltf_bind *bind = &gltf->binds.items[i];
        anima_face_expression *expression = &gltf->face->expressions[bind->expression];
        if (bind->shape->leader != bind->shape)
            continue;
        if (expression->bind_count++ == 0)
            expression->binds = next;
        *next++ = (anima_face_bind){bind->shape->slot, bind->weight};
        gltf->face->written[bind->shape->slot] = true;
    }
    return ANIMA_OK;
}

static bool moves_something(const anima_gltf *gltf, uint32_t slot)
{
    static const char *const material_keys[] = {"materialValues", "materialColorBinds",
                                                "textureTransformBinds"};
    const anima_face *face = gltf->face;
    for (size_t i = 0; i < ANIMA_COUNT(material_keys); i++)
        if (anima_gltf_first(anima_gltf_array(gltf->expressions[slot], material_keys[i])))
            return true;
    const anima_gaze *gaze = &face->gaze;
    bool turns_eyes = face->expressions[slot].kind == ANIMA_FACE_LOOK &&
                      gaze->type == ANIMA_GAZE_BY_BONE &&
                      (gaze->left_eye.joint >= 0 || gaze->right_eye.joint >= 0);
    return turns_eyes || face->expressions[slot].bind_count > 0;
}

static void read_rules(const cJSON *json, const char *id, anima_face_expression *expression)
{
    static const char *const keys[ANIMA_FACE_OTHER] = {[ANIMA_FACE_BLINK] = "overrideBlink",
                                                       [ANIMA_FACE_MOUTH] = "overrideMouth",
                                                       [ANIMA_FACE_LOOK] = "overrideLookAt"};
    expression->kind = anima_preset_kind(id);
    expression->binary = cJSON_IsTrue(anima_json_field(json, "isBinary"));
    for (anima_face_kind kind = 0; kind < ANIMA_FACE_OTHER; kind++) {
        const char *word = kind == expression->kind ? "" : anima_json_text(json, keys[kind], "");
        if (anima_same_but_case(word, "block"))
            expression->overrides[kind] = ANIMA_OVERRIDE_BLOCK;
        else if (anima_same_but_case(word, "blend"))
            expression->overrides[kind] = ANIMA_OVERRIDE_BLEND;
    }
}

static void mark_ruled_expressions(anima_face *face)
{
    bool overridden[ANIMA_FACE_OTHER + 1] = {false};
    for (uint32_t i = 0; i < face->expression_count; i++)
        for (int kind = 0; kind < ANIMA_FACE_OTHER; kind++)
            overridden[kind] |= face->expressions[i].overrides[kind] != ANIMA_OVERRIDE_NONE;
    for (uint32_t i = 0; i < face->expression_count; i++)
        face->written[i] = face->expressions[i].binary || overridden[face->expressions[i].kind];
}

/* Lets the expression commands reach an emotion or a custom expression. */
static anima_status offer_expression(anima_gltf *gltf, uint32_t slot)
{
    anima_model *model = gltf->model;
    const anima_param *param = &model->params[slot];
    anima_expression_term *term = ANIMA_NEW(&model->arena, anima_expression_term, 1);
    anima_alias alias = {param->name ? param->name : param->alias, model->expression_count};
    if (!term || (alias.name && !ANIMA_APPEND(&model->expression_aliases, alias)))
        return anima_no_memory(gltf->err);
    *term = (anima_expression_term){slot, ANIMA_OVERWRITE, 1};
    model->expressions[model->expression_count++] = (anima_expression){.name = param->id,
                                                                       .fade_in = EXPRESSION_FADE,
                                                                       .fade_out = EXPRESSION_FADE,
                                                                       .terms = term,
                                                                       .term_count = 1};
    return ANIMA_OK;
}

static anima_range_map read_range_map(const anima_gltf *gltf, const char *vrm0_key,
                                      const char *vrm1_key)
{
    const cJSON *json = anima_gltf_object(gltf->look_at, gltf->is_vrm0 ? vrm0_key : vrm1_key);
    const cJSON *input = anima_json_field(json, gltf->is_vrm0 ? "xRange" : "inputMaxValue");
    const cJSON *output = anima_json_field(json, gltf->is_vrm0 ? "yRange" : "outputScale");
    float usual_output = gltf->face->gaze.type == ANIMA_GAZE_BY_BONE ? 10 : 1;
    return (anima_range_map){anima_clamp(anima_gltf_number(input, ANIMA_FULL_GAZE), 0, 180),
                             anima_clamp(anima_gltf_number(output, usual_output), -180, 180)};
}

static anima_eye find_eye(const anima_rig *rig, const char *bone)
{
    anima_eye eye = {.joint = -1};
    for (uint32_t i = 0; i < rig->joint_count; i++) {
        if (rig->joints[i].bone && strcmp(rig->joints[i].bone, bone) == 0) {
            eye.joint = (int32_t)i;
            anima_rig_neutral_frame(rig, rig->joints[i].parent, eye.frame);
        }
    }
    return eye;
}

static void read_gaze(const anima_gltf *gltf, anima_gaze *gaze)
{
    const char *type =
        anima_json_text(gltf->look_at, gltf->is_vrm0 ? "lookAtTypeName" : "type", "");
    bool by_expression = anima_same_but_case(type, gltf->is_vrm0 ? "BlendShape" : "expression");
    gaze->type = by_expression ? ANIMA_GAZE_BY_EXPRESSION : ANIMA_GAZE_BY_BONE;
    gaze->inward = read_range_map(gltf, "lookAtHorizontalInner", "rangeMapHorizontalInner");
    gaze->outward = read_range_map(gltf, "lookAtHorizontalOuter", "rangeMapHorizontalOuter");
    gaze->upward = read_range_map(gltf, "lookAtVerticalUp", "rangeMapVerticalUp");
    gaze->downward = read_range_map(gltf, "lookAtVerticalDown", "rangeMapVerticalDown");
    gaze->left_eye = find_eye(&gltf->model->rig, "leftEye");
    gaze->right_eye = find_eye(&gltf->model->rig, "rightEye");
}

anima_status anima_gltf_read_face(anima_gltf *gltf)
{
    anima_model *model = gltf->model;
    anima_face *face = gltf->face;
    model->face = face;
    face->param_count = model->param_count;
    face->written = ANIMA_NEW(&model->arena, bool, model->param_count);
    face->expressions = ANIMA_NEW(&model->arena, anima_face_expression, face->expression_count);
    model->expressions = ANIMA_NEW(&model->arena, anima_expression, face->expression_count);
    if (!face->written || !face->expressions || !model->expressions)
        return anima_no_memory(gltf->err);
    ANIMA_TRY(add_binds(gltf));
    if (gltf->look_at)
        read_gaze(gltf, &face->gaze);
    for (uint32_t slot = 0; slot < face->expression_count; slot++) {
        read_rules(gltf->expressions[slot], model->params[slot].id, &face->expressions[slot]);
        model->params[slot].inert = !moves_something(gltf, slot);
        if (face->expressions[slot].kind == ANIMA_FACE_OTHER)
            ANIMA_TRY(offer_expression(gltf, slot));
    }
    mark_ruled_expressions(face);
    return ANIMA_OK;
}
