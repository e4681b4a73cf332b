/* Makes the expressions of a VRM or VRMA file its first parameters. */
#include "core/import/gltf/presets.h"
#include "core/import/gltf/reader.h"

#include <string.h>

/* `display` is the name that a VRM 0.x file shows for it, or NULL. */
static anima_status add_expression(anima_gltf *gltf, const char *id, const char *display,
                                   const cJSON *json)
{
    if (!anima_gltf_as_name(id))
        return anima_gltf_warn(gltf, "an expression was skipped: its name is empty or too long");
    if (anima_names_find(&gltf->param_names, id))
        return anima_gltf_warn(gltf, "expression \"%s\" skipped: its name is taken", id);
    uint32_t slot;
    ANIMA_TRY(anima_gltf_param(gltf, id, 0, 1, &slot));
    gltf->expressions[slot] = json;
    display = anima_gltf_as_name(display);
    if (!display || strcmp(display, id) == 0)
        return ANIMA_OK;
    gltf->model->params[slot].name = anima_arena_text(&gltf->model->arena, display);
    return gltf->model->params[slot].name ? ANIMA_OK : anima_no_memory(gltf->err);
}

/* Presets go first, so that they keep their names. One that comes twice counts as custom. */
static anima_status name_vrm0_expressions(anima_gltf *gltf)
{
    const cJSON *master = anima_gltf_object(gltf->vrm, "blendShapeMaster");
    const cJSON *groups = anima_gltf_array(master, "blendShapeGroups");
    ANIMA_GLTF_EACH (group, groups) {
        const char *preset = anima_preset_from_vrm0(anima_json_text(group, "presetName", ""));
        if (preset && !anima_names_find(&gltf->param_names, preset))
            ANIMA_TRY(add_expression(gltf, preset, anima_json_text(group, "name", ""), group));
    }
    uint32_t preset_count = gltf->model->param_count, passed = 0;
    ANIMA_GLTF_EACH (group, groups) {
        if (passed < preset_count && gltf->expressions[passed] == group)
            passed++;
        else
            ANIMA_TRY(add_expression(gltf, anima_json_text(group, "name", ""), NULL, group));
    }
    return ANIMA_OK;
}

/* A custom group that is named for a preset which the file lacks answers to the preset's name too.
 * VRM 0.x has no preset for surprise, so most models have a group `Surprised`. */
static void alias_custom_groups(anima_model *model)
{
    for (uint32_t slot = 0; slot < model->param_count; slot++) {
        const char *preset = anima_preset_named(model->params[slot].id);
        for (uint32_t i = 0; preset && i < model->param_count; i++)
            if (strcmp(model->params[i].id, preset) == 0 || model->params[i].alias == preset)
                preset = NULL;
        model->params[slot].alias = preset;
    }
}

static anima_status name_vrm1_expressions(anima_gltf *gltf)
{
    const cJSON *expressions = anima_gltf_object(gltf->vrm, "expressions");
    ANIMA_GLTF_EACH (json, anima_gltf_object(expressions, "preset"))
        ANIMA_TRY(add_expression(gltf, json->string, NULL, json));
    ANIMA_GLTF_EACH (json, anima_gltf_object(expressions, "custom"))
        ANIMA_TRY(add_expression(gltf, json->string, NULL, json));
    return ANIMA_OK;
}

/* The look presets carry the gaze, so they must exist even where the file defines none. */
static anima_status add_look_presets(anima_gltf *gltf)
{
    anima_gaze *gaze = &gltf->face->gaze;
    ANIMA_TRY(anima_gltf_param(gltf, "lookLeft", 0, 1, &gaze->left));
    ANIMA_TRY(anima_gltf_param(gltf, "lookRight", 0, 1, &gaze->right));
    ANIMA_TRY(anima_gltf_param(gltf, "lookUp", 0, 1, &gaze->up));
    return anima_gltf_param(gltf, "lookDown", 0, 1, &gaze->down);
}

anima_status anima_gltf_name_expressions(anima_gltf *gltf)
{
    if (!gltf->vrm)
        return ANIMA_OK;
    gltf->face = ANIMA_NEW(&gltf->model->arena, anima_face, 1);
    gltf->expressions = ANIMA_NEW(&gltf->scratch, const cJSON *, ANIMA_MAX_PARAMS);
    if (!gltf->face || !gltf->expressions)
        return anima_no_memory(gltf->err);
    ANIMA_TRY(gltf->is_vrm0 ? name_vrm0_expressions(gltf) : name_vrm1_expressions(gltf));
    gltf->look_at = anima_gltf_object(gltf->vrm, gltf->is_vrm0 ? "firstPerson" : "lookAt");
    if (gltf->look_at)
        ANIMA_TRY(add_look_presets(gltf));
    alias_custom_groups(gltf->model);
    gltf->face->expression_count = gltf->model->param_count;
    return ANIMA_OK;
}
