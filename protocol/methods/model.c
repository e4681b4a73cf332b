#include "core/base/pattern.h"
#include "protocol/methods/families.h"
#include "protocol/rpc/state.h"

static const anima_field list_fields[] = {
    {"model", &anima_name_type, "Only names that match this, where `*` stands for anything.",
     .fallback = "\"*\""},
    {0},
};

static anima_status on_list(anima_call *call)
{
    anima_out *out = call->out;
    const anima_model *model;
    anima_out_array(out, "models");
    for (size_t i = 0; (model = anima_world_model_at(call->world, i)); i++) {
        if (!anima_pattern_matches(anima_text(&call->args, "model"), model->name) ||
            !anima_grant_sees_model(anima_grant_of(call), call->world, model))
            continue;
        anima_out_object(out, NULL);
        anima_out_text(out, "name", model->name);
        anima_out_text(out, "format", anima_format_word(model->format));
        anima_out_integer(out, "params", model->param_count);
        anima_out_integer(out, "motions", model->clip_count);
        anima_out_integer(out, "expressions", model->expression_count);
        anima_out_integer(out, "warnings", model->warnings.count);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
    const anima_host *host = &call->service->host;
    if (host->add_to_model_list && anima_grant_sees_all(anima_grant_of(call)))
        host->add_to_model_list(host->context, out);
    return ANIMA_OK;
}

static const anima_field describe_fields[] = {
    {"model", &anima_model_type, "The model's name.", .required = true},
    {0},
};

static anima_status on_describe(anima_call *call)
{
    anima_write_description(anima_arg_at(&call->args, "model")->model, call->out);
    return ANIMA_OK;
}

static const anima_field reload_fields[] = {
    {"model", &anima_text_type,
     "The model to read again. If left out, the folders are searched afresh."},
    {0},
};

static anima_status on_reload(anima_call *call)
{
    const anima_host *host = &call->service->host;
    if (!host->reload)
        return anima_fail(call->err, ANIMA_UNAVAILABLE, "this host has no models to read");
    anima_pending *pending;
    ANIMA_TRY(anima_call_defer(call, &pending));
    host->reload(host->context, anima_text(&call->args, "model"), pending);
    return ANIMA_OK;
}

const anima_method anima_model_methods[] = {
    {"model.list", "Lists the models.",
     "`models`, each with its `name`, `format`, and counts of `params`, `motions`, `expressions` "
     "and `warnings`; and, for a caller who may see every avatar, `refused`: the `model` and "
     "`error` of each that did not load.",
     list_fields, ANIMA_QUERY, .run = on_list},
    {"model.describe", "Tells all that a model offers.",
     "`name`, `format` (`live2d`, `gltf`, `vrm` or `clips`), `params` (`id`, `name`, `group`, "
     "`min` and `max`, which are null if unbounded, `default`, `repeats`, and `steps` if it should "
     "never be interpolated), `parts`, `motions` (`name`, `file`, `duration`, `unbound`), motion "
     "`groups`, `idle`, `expressions`, `blink_ids`, `lipsync_ids`, `physics`, `pose`, `joints`, "
     "`shapes` (the `param` that weighs each morph `target` of a `node`), `channels` and "
     "`warnings`.",
     describe_fields, ANIMA_QUERY, .run = on_describe},
    {"model.reload",
     "Reads a model from disk again. Its avatars keep their state by name. If the new version is "
     "broken, the old one goes on.",
     "`loaded` and `removed`, the names of models; and `refused`, as in `model.list`. A named "
     "model that does not load is an error.",
     reload_fields, ANIMA_ROLE_ADMIN, .immediate = true, .run = on_reload},
    {0},
};
