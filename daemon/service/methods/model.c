/* The methods that list, describe and reload models. */
#include "core/base/pattern.h"
#include "core/model/unicode.h"
#include "daemon/service/methods/description.h"
#include "daemon/service/rpc/deferred.h"
#include "daemon/service/rpc/work.h"

#include <stdlib.h>

static const anima_field list_fields[] = {
    {"model", &anima_name_type, "Only names that match this, where `*` stands for anything.",
     .fallback = "\"*\""},
    {0},
};

static bool is_wanted(const anima_call *call, const char *model)
{
    anima_name_room pattern_room, model_room;
    return anima_pattern_matches(anima_composed(anima_text(&call->args, "model"), &pattern_room),
                                 anima_composed(model, &model_room)) &&
           anima_sees_model(call->modules->directory, anima_grant_of(call), model);
}

static void write_entry(const anima_call *call, const char *name)
{
    if (!is_wanted(call, name))
        return;
    const anima_model *model = anima_world_find_model(call->world, name);
    anima_out *out = call->out;
    anima_out_object(out, NULL);
    anima_out_text(out, "name", name);
    if (model) {
        anima_out_text(out, "format", anima_format_word(model->format));
        anima_out_integer(out, "params", model->param_count);
        anima_out_integer(out, "motions", model->clip_count);
        anima_out_integer(out, "expressions", model->expression_count);
        anima_out_integer(out, "warnings", model->warnings.count);
    }
    call->modules->directory->ops->write_model_copies(call->modules->directory, name, out);
    anima_out_end_object(out);
}

static anima_status write_remote_entries(const anima_call *call)
{
    const anima_directory *directory = call->modules->directory;
    anima_model_names names = {0};
    bool listed = directory->ops->list_remote_models(directory, &names);
    for (uint32_t i = 0; listed && i < names.count; i++)
        write_entry(call, names.items[i]);
    free(names.items);
    return listed ? ANIMA_OK : anima_no_memory(call->err);
}

/* Whether a token sees a model may take a search of all avatars. */
static size_t work_per_model(const anima_call *call)
{
    const anima_grant *grant = anima_grant_of(call);
    bool searches = !anima_grant_sees_all(grant) && grant->role != ANIMA_ROLE_ADMIN;
    return 1 + (searches ? anima_world_avatar_count(call->world) / ANIMA_MATCHES_PER_WORK : 0);
}

static anima_status on_list(anima_call *call)
{
    anima_out *out = call->out;
    const anima_model *model;
    const size_t *saved = anima_call_progress(call);
    if (!saved)
        anima_out_array(out, "models");
    for (size_t i = saved ? *saved : 0; (model = anima_world_model_at(call->world, i)); i++) {
        if (call->work >= anima_call_most_work(call))
            return anima_call_pause(call, &i, sizeof i);
        call->work += work_per_model(call);
        write_entry(call, model->name);
    }
    ANIMA_TRY(write_remote_entries(call));
    anima_out_end_array(out);
    const anima_host *host = &call->modules->env->host;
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
    const anima_host *host = &call->modules->env->host;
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
     "`error` of each that did not load, archives and Cubism 2 models among them. In a cluster "
     "each model also has `nodes`, the names of "
     "those that have it, and `differs`, which is true if [their copies "
     "differ](cluster.md#copies-of-a-model). Models "
     "that only other nodes have come last, with no format or counts.",
     list_fields, ANIMA_QUERY, .run = on_list},
    {"model.describe", "Tells all that a model offers.",
     "`name`, `format` (`live2d`, `gltf`, `vrm` or `clips`), `params` (`id`, `name`, `group`, "
     "`min` and `max`, which are null if unbounded, `default`, `repeats`, and `steps` if it should "
     "never be interpolated), `parts`, `motions` (`name`, `file`, `duration`, `unbound`), motion "
     "`groups`, `idle`, `expressions`, `blink_ids`, `lipsync_ids`, `physics`, `pose`, `joints`, "
     "`t_pose` (for a humanoid: `upright`, the rotation that stands it on +Y facing +Z, and its "
     "bones' `rotations` in model space), "
     "`shapes` (the `param` that weighs each morph `target` of a `node`), `channels` and "
     "`warnings`.",
     describe_fields, ANIMA_QUERY, .run = on_describe},
    {"model.reload",
     "Reads a model from disk again. Its avatars keep their state by name. If the new version is "
     "broken, the old one goes on. In a cluster, only the node that is asked reads its disk.",
     "`loaded` and `removed`, the names of models; and `refused`, as in `model.list`. A named "
     "model that does not load is an error.",
     reload_fields, ANIMA_ROLE_ADMIN, .immediate = true, .run = on_reload},
    {0},
};
