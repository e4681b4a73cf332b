/* The current model, the others, and its place on the screen. */
#include "daemon/adapters/vts/models.h"
#include "core/import/path.h"

#include <math.h>

enum { LOAD_COOLDOWN_MS = 2000 };

/* A size of 0 is a scale of 1, and this much more doubles it. */
static const double size_of_doubling = 50;

static const char *id_of(const anima_model *model, char made[VTS_ID_BYTES])
{
    if (model->vtube.model_id && anima_vts_is_id(model->vtube.model_id))
        return model->vtube.model_id;
    anima_vts_make_id("model", model->name, made);
    return made;
}

bool anima_vts_has_id(const anima_model *model, const char *id)
{
    char made[VTS_ID_BYTES];
    return anima_same_but_case(id_of(model, made), id);
}

void anima_vts_write_model(const anima_model *model, anima_out *out)
{
    char id[VTS_ID_BYTES];
    const char *name = !model ? "" : model->vtube.name ? model->vtube.name : model->name;
    anima_out_text(out, "modelName", name);
    anima_out_text(out, "modelID", model ? id_of(model, id) : "");
}

void anima_vts_write_loaded(const anima_model *model, bool loaded, anima_out *out)
{
    anima_out_bool(out, "modelLoaded", loaded);
    anima_vts_write_model(model, out);
}

void anima_vts_write_current(const vts_request *request)
{
    anima_vts_write_loaded(request->model, request->model != NULL, request->out);
}

anima_place anima_vts_place(const anima_avatar *avatar)
{
    return avatar && avatar->move.placed ? anima_place_of(avatar) : (anima_place){.scale = 1};
}

static double size_of(double scale)
{
    return fmin(size_of_doubling * log2(fmax(fabs(scale), 0.25)), 100);
}

void anima_vts_write_position(anima_place place, anima_out *out)
{
    anima_out_object(out, "modelPosition");
    anima_out_float(out, "positionX", place.x);
    anima_out_float(out, "positionY", place.y);
    anima_out_float(out, "rotation", place.rotation - 360 * floorf(place.rotation / 360));
    anima_out_float(out, "size", (float)size_of(place.scale));
    anima_out_end_object(out);
}

static void write_file_names(const anima_model *model, anima_out *out)
{
    const char *file = model ? model->vtube.file : NULL;
    anima_out_text(out, "vtsModelName", file ? anima_path_base(file) : "");
    anima_out_text(out, "vtsModelIconName", "");
}

vts_outcome anima_vts_current_model(vts_request *request)
{
    const anima_avatar *avatar = request->avatar;
    const anima_model *model = request->model;
    anima_out *out = request->out;
    anima_tick age = avatar ? anima_world_tick(request->vts->world) - avatar->spawn_tick : 0;
    anima_vts_write_current(request);
    write_file_names(model, out);
    anima_out_text(out, "live2DModelName",
                   model && model->path ? anima_path_base(model->path) : "");
    anima_out_integer(out, "modelLoadTime", 0);
    anima_out_integer(out, "timeSinceModelLoaded",
                      llround(1000 * (double)age / request->vts->config->rate));
    anima_out_integer(out, "numberOfLive2DParameters", model ? model->param_count : 0);
    anima_out_integer(out, "numberOfLive2DArtmeshes", 0);
    anima_out_bool(out, "hasPhysicsFile", model && model->physics_plan);
    anima_out_integer(out, "numberOfTextures", 0);
    anima_out_integer(out, "textureResolution", 0);
    anima_vts_write_position(anima_vts_place(avatar), out);
    return VTS_OK;
}

vts_outcome anima_vts_list_live2d_parameters(vts_request *request)
{
    const anima_avatar *avatar = request->avatar;
    anima_out *out = request->out;
    anima_vts_write_current(request);
    anima_out_array(out, "parameters");
    for (uint32_t i = 0; avatar && i < avatar->model->param_count; i++) {
        const anima_param *param = &avatar->model->params[i];
        anima_out_object(out, NULL);
        anima_out_text(out, "name", param->id);
        anima_out_float(out, "value", avatar->values[i]);
        anima_out_float(out, "min", param->min);
        anima_out_float(out, "max", param->max);
        anima_out_float(out, "defaultValue", param->initial);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
    return VTS_OK;
}

vts_outcome anima_vts_list_models(vts_request *request)
{
    anima_out *out = request->out;
    const anima_model *model;
    int64_t count = 0;
    anima_out_array(out, "availableModels");
    for (size_t i = 0; (model = anima_world_model_at(request->vts->world, i)); i++) {
        if (model->format == ANIMA_CLIP_FILE)
            continue;
        anima_out_object(out, NULL);
        anima_vts_write_loaded(model, request->model == model, out);
        write_file_names(model, out);
        anima_out_end_object(out);
        count++;
    }
    anima_out_end_array(out);
    anima_out_integer(out, "numberOfModels", count);
    return VTS_OK;
}

vts_outcome anima_vts_find_model(vts_request *request, const char *id, const anima_model **model)
{
    if (!anima_vts_is_id(id))
        return vts_refuse(request, VTS_BAD_MODEL_ID, "modelID must be 32 hex digits");
    for (size_t i = 0; (*model = anima_world_model_at(request->vts->world, i)); i++)
        if ((*model)->format != ANIMA_CLIP_FILE && anima_vts_has_id(*model, id))
            return VTS_OK;
    return vts_refuse(request, VTS_UNKNOWN_MODEL, "no model has the id %s", id);
}

vts_outcome anima_vts_load_model(vts_request *request)
{
    anima_vts *vts = request->vts;
    const char *id = cJSON_GetStringValue(anima_json_field(request->data, "modelID"));
    if (!id)
        return vts_refuse(request, VTS_NO_MODEL_ID, "modelID is missing");
    const anima_model *model = NULL;
    VTS_TRY(*id ? anima_vts_find_model(request, id, &model) : VTS_OK);
    if (uv_now(vts->turn.loop) < vts->next_load_ms)
        return vts_refuse(request, VTS_LOAD_COOLDOWN, "a model may be loaded once in 2 seconds");
    if (!vts->avatar && model && !anima_vts_bind(vts, "vts"))
        return vts_no_memory(request);
    vts->next_load_ms = uv_now(vts->turn.loop) + LOAD_COOLDOWN_MS;
    anima_out_text(request->out, "modelID", id);
    if (model == request->model)
        return VTS_OK;

    vts->unloaded = true;

    if (request->avatar) {
        anima_vts_begin_command(request, "avatar.remove");
        anima_vts_send_command(request);
    }
    if (model) {
        anima_out_text(anima_vts_begin_command(request, "avatar.spawn"), "model", model->name);
        anima_vts_send_command(request);
    }
    return VTS_OK;
}

/* Reads one coordinate of a move into *value. Returns false if it is no number, or out of range. A
 * plugin leaves a coordinate unchanged by sending a value below -1000. */
static bool read_target(const vts_request *request, const char *key, double bound, double *value)
{
    double given = anima_vts_number(request->data, key, NAN);
    if (!anima_vts_gives(request->data, key) || given < -1000)
        return true;
    *value = anima_vts_flag(request->data, "valuesAreRelativeToModel") ? *value + given : given;
    return fabs(given) <= bound;
}

vts_outcome anima_vts_move_model(vts_request *request)
{
    if (!request->avatar)
        return vts_refuse(request, VTS_MOVE_NO_MODEL, "no model is loaded");
    double seconds = anima_vts_number(request->data, "timeInSeconds", NAN);
    if (isnan(seconds))
        return vts_refuse(request, VTS_MOVE_INCOMPLETE, "timeInSeconds is missing");
    const anima_move *move = &request->avatar->move;
    bool arrived = move->placed && move->transition.duration == 0; /* but maybe in no frame yet */
    anima_place place = arrived ? move->to : anima_vts_place(request->avatar);
    double x = place.x, y = place.y, rotation = place.rotation, size = size_of(place.scale);
    if (seconds < 0 || seconds > 2 || !read_target(request, "positionX", 1000, &x) ||
        !read_target(request, "positionY", 1000, &y) ||
        !read_target(request, "rotation", 360, &rotation) ||
        !read_target(request, "size", 100, &size))
        return vts_refuse(request, VTS_MOVE_OUT_OF_RANGE,
                          "timeInSeconds must be from 0 to 2, positions within 1000, rotation "
                          "within 360, and size within 100");
    /* 350 and -10 are one angle to a plugin, so the model turns the short way. */
    if (seconds > 0 && !anima_vts_flag(request->data, "valuesAreRelativeToModel"))
        rotation -= 360 * nearbyint((rotation - place.rotation) / 360);
    anima_out *command = anima_vts_begin_command(request, "avatar.move");
    anima_out_double(command, "x", x);
    anima_out_double(command, "y", y);
    anima_out_double(command, "rotation", rotation);
    if (size != size_of(place.scale))
        anima_out_double(command, "scale", exp2(fmax(-100, fmin(size, 100)) / size_of_doubling));
    anima_out_double(command, "duration", seconds);
    anima_out_text(command, "easing", "ease-in-out");
    request->hurried = true;
    anima_vts_send_command(request);
    return VTS_OK;
}
