/* Helpers that the steps of a glTF import share: limits, warnings and new parameters. */
#include "core/import/gltf/reader.h"

#include <stdarg.h>
#include <stdio.h>

anima_status anima_gltf_charge_bytes(anima_gltf *gltf, uint64_t bytes)
{
    gltf->spent += bytes;
    if (gltf->spent > ANIMA_GLTF_MAX_ANIMATION_BYTES)
        return anima_fail(gltf->err, ANIMA_LIMIT, "more animation data than the limit of %d MiB",
                          ANIMA_GLTF_MAX_ANIMATION_BYTES >> 20);
    return ANIMA_OK;
}

anima_status anima_gltf_warn(anima_gltf *gltf, const char *format, ...)
{
    char text[2 * ANIMA_ERROR_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return anima_model_warn(gltf->model, gltf->err, "%s: %s", gltf->file_name, text);
}

anima_status anima_gltf_check_param_count(anima_gltf *gltf, size_t count)
{
    if (count > ANIMA_MAX_PARAMS)
        return anima_fail(gltf->err, ANIMA_LIMIT,
                          "more shapes and expressions than the limit of %d", ANIMA_MAX_PARAMS);
    return ANIMA_OK;
}

anima_status anima_gltf_param(anima_gltf *gltf, const char *id, float min, float max,
                              uint32_t *slot)
{
    anima_model *model = gltf->model;
    anima_param *param = anima_names_find(&gltf->param_names, id);
    if (!param) {
        ANIMA_TRY(anima_gltf_check_param_count(gltf, model->param_count + 1));
        param = &model->params[model->param_count++];
        *param = (anima_param){.id = anima_arena_text(&model->arena, id), .min = min, .max = max};
        if (!param->id || !anima_names_put(&gltf->param_names, param->id, param))
            return anima_no_memory(gltf->err);
    }
    *slot = (uint32_t)(param - model->params);
    return ANIMA_OK;
}
