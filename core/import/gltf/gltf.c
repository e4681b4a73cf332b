/* Runs the steps of a glTF import in order. */
#include "core/import/gltf/gltf.h"

#include "core/base/utf8.h"
#include "core/import/assets.h"
#include "core/import/gltf/reader.h"
#include "core/import/path.h"

#include <stdlib.h>
#include <string.h>

/* Prefixes of the extensions that the importer reads, or that only change how a model is drawn. */
static const char *const usable_extensions[] = {
    "VRM",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_gaussian_splatting",
    "KHR_lights_",
    "KHR_materials_",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_techniques_webgl",
    "KHR_texture_",
    "KHR_xmp",
    "EXT_lights_",
    "EXT_materials_",
    "EXT_mesh_",
    "EXT_meshopt_compression",
    "EXT_texture_",
    "ADOBE_materials_",
    "MSFT_packing_",
    "MSFT_texture_",
};

static bool is_usable(const char *extension)
{
    for (size_t i = 0; i < ANIMA_COUNT(usable_extensions); i++)
        if (strncmp(extension, usable_extensions[i], strlen(usable_extensions[i])) == 0)
            return true;
    return false;
}

static anima_status check_requirements(anima_gltf *gltf)
{
    const cJSON *asset = anima_gltf_object(gltf->document, "asset");
    const char *version = anima_json_text(asset, "version", "");
    bool is_two = strncmp(version, "2.", 2) == 0 || strcmp(version, "2") == 0 ||
                  anima_gltf_number(anima_json_field(asset, "version"), 0) == 2;
    if (!is_two)
        return anima_fail(gltf->err, ANIMA_BAD_FILE,
                          "not a glTF 2 file: its asset.version is \"%s\"", version);
    ANIMA_GLTF_EACH (item, anima_gltf_array(gltf->document, "extensionsRequired")) {
        const char *name = cJSON_GetStringValue(item);
        if (name && !is_usable(name))
            return anima_fail(gltf->err, ANIMA_BAD_FILE,
                              "the required extension %s is not supported and may affect animation",
                              name);
    }
    return ANIMA_OK;
}

static anima_status choose_format(anima_gltf *gltf)
{
    const cJSON *vrm0 = anima_gltf_extension(gltf->document, "VRM");
    const cJSON *vrm1 = anima_gltf_extension(gltf->document, "VRMC_vrm");
    const cJSON *vrma = anima_gltf_extension(gltf->document, "VRMC_vrm_animation");
    if (!vrma && anima_path_ends_with(gltf->path, ".vrma"))
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "it has no VRMC_vrm_animation extension");
    if (vrm0 || vrm1) {
        gltf->model->format = ANIMA_VRM;
        gltf->vrm = vrm1 ? vrm1 : vrm0;
        gltf->is_vrm0 = gltf->model->rig.faces_back = !vrm1;
    } else if (vrma) {
        gltf->model->format = ANIMA_CLIP_FILE;
        gltf->vrm = vrma;
    } else if (anima_path_ends_with(gltf->path, ".vrm")) {
        return anima_gltf_warn(gltf, "it has no VRM extension, so it is loaded as plain glTF");
    }
    return ANIMA_OK;
}

/* Parameters are gathered in scratch memory, since their number is known only afterwards. */
static anima_status read_params(anima_gltf *gltf)
{
    anima_model *model = gltf->model;
    model->params = ANIMA_NEW(&gltf->scratch, anima_param, ANIMA_MAX_PARAMS);
    if (!model->params)
        return anima_no_memory(gltf->err);
    ANIMA_TRY(anima_gltf_name_expressions(gltf));
    ANIMA_TRY(anima_gltf_read_meshes(gltf));
    if (model->format == ANIMA_VRM)
        ANIMA_TRY(anima_gltf_read_binds(gltf));
    ANIMA_TRY(anima_gltf_survey_weights(gltf));
    ANIMA_TRY(anima_gltf_add_shape_params(gltf));
    anima_param *kept = ANIMA_NEW(&model->arena, anima_param, model->param_count);
    if (!kept)
        return anima_no_memory(gltf->err);
    model->params = memcpy(kept, model->params, model->param_count * sizeof *kept);
    anima_names_free(&gltf->param_names);
    return anima_model_index(model, gltf->err);
}

static anima_status note_path(anima_gltf *gltf)
{
    gltf->file_name = anima_utf8_copy(&gltf->scratch, anima_path_base(gltf->path));
    gltf->model->path = anima_arena_text(&gltf->model->arena, gltf->path);
    if (!gltf->file_name || !gltf->model->path)
        return anima_no_memory(gltf->err);
    return anima_assets_add(gltf->model, gltf->file_name, gltf->path, gltf->err);
}

static anima_status read_model(anima_gltf *gltf)
{
    ANIMA_TRY(note_path(gltf));
    ANIMA_TRY(anima_gltf_open_container(gltf));
    ANIMA_TRY(check_requirements(gltf));
    ANIMA_TRY(choose_format(gltf));
    ANIMA_TRY(
        anima_side_file_open(gltf->files, gltf->path, gltf->model, &gltf->side_file, gltf->err));
    ANIMA_TRY(anima_gltf_check_buffers(gltf));
    ANIMA_TRY(anima_gltf_find_images(gltf));
    ANIMA_TRY(anima_gltf_check_accessors(gltf));
    ANIMA_TRY(anima_gltf_read_nodes(gltf));
    ANIMA_TRY(anima_gltf_read_humanoid(gltf));
    ANIMA_TRY(anima_gltf_name_joints(gltf));
    ANIMA_TRY(anima_gltf_settle_bones(gltf));
    ANIMA_TRY(read_params(gltf));
    if (gltf->model->format == ANIMA_VRM)
        ANIMA_TRY(anima_gltf_read_face(gltf));
    ANIMA_TRY(anima_gltf_find_eyes_and_mouth(gltf));
    ANIMA_TRY(anima_gltf_read_clips(gltf));
    return gltf->model->format == ANIMA_CLIP_FILE ? anima_gltf_convert_vrma(gltf) : ANIMA_OK;
}

anima_status anima_import_gltf(const anima_files *files, const char *path, const char *name,
                               anima_model **model, anima_error *err)
{
    *model = NULL;
    anima_gltf gltf = {.files = files, .path = path, .err = err, .file = {.descriptor = -1}};
    gltf.model = anima_model_new(name, ANIMA_GLTF);
    if (!gltf.model)
        return anima_no_memory(err);
    anima_status status = read_model(&gltf);

    anima_file_close(&gltf.file);
    cJSON_Delete(gltf.document);
    anima_side_file_close(&gltf.side_file);
    anima_names_free(&gltf.param_names);
    anima_names_free(&gltf.shape_names);
    anima_names_free(&gltf.channel_names);
    free(gltf.binds.items);
    anima_arena_free(&gltf.scratch);

    if (status == ANIMA_OK)
        status = anima_model_bake(gltf.model, err);
    if (status != ANIMA_OK) {
        anima_model_release(gltf.model);
        return anima_error_within(err, "%s", anima_path_base(path));
    }
    *model = gltf.model;
    return ANIMA_OK;
}
