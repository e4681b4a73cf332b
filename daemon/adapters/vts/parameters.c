/* Input parameters: VTube Studio's own, and those that plugins make, which outlive a restart. */
#include "daemon/adapters/vts/models.h"
#include "daemon/adapters/vts/parameters_internal.h"
#include "daemon/adapters/vts/records.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RECORD "vts.parameter"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { MIN_NAME = 4, MAX_EXPLANATION = 255, MAX_FOR_A_PLUGIN = 100 };

vts_parameter *anima_vts_parameter(const anima_vts *vts, const char *name)
{
    return anima_names_find_exact(&vts->parameters->by_name, name);
}

/* Adds a copy. Returns false when memory runs out. */
static bool add(struct vts_parameters *all, const vts_parameter *parameter)
{
    vts_parameter *copy = ANIMA_RESERVE(&all->list, 1) ? malloc(sizeof *copy) : NULL;
    if (!copy)
        return false;
    *copy = *parameter;
    if (!anima_names_put(&all->by_name, copy->name, copy)) {
        free(copy);
        return false;
    }
    all->list.items[all->list.count++] = copy;
    return true;
}

/* Frees the parameter. A built-in one that it hid takes its name back. */
static void drop(struct vts_parameters *all, vts_parameter *parameter)
{
    if (all->mapper)
        anima_mapper_unset(all->mapper, parameter->name);
    anima_names_remove(&all->by_name, parameter->name);
    for (uint32_t i = all->list.count; i-- > 0;) {
        vts_parameter *other = all->list.items[i];
        if (other == parameter)
            ANIMA_REMOVE(&all->list, i);
        else if (strcmp(other->name, parameter->name) == 0)
            (void)anima_names_put(&all->by_name, other->name, other); /* there is room again */
    }
    free(parameter->injections.items);
    free(parameter);
}

/* Reads `min`, `max` and `defaultValue`. Returns false if any is out of range. */
static bool take_range(const cJSON *json, vts_parameter *parameter)
{
    double min = anima_vts_number(json, "min", 0), max = anima_vts_number(json, "max", 0);
    double initial = anima_vts_number(json, "defaultValue", 0);
    if (!(fabs(min) <= VTS_MAX_VALUE && fabs(max) <= VTS_MAX_VALUE &&
          fabs(initial) <= VTS_MAX_VALUE))
        return false;
    parameter->min = (float)min;
    parameter->max = (float)max;
    parameter->initial = parameter->resting = (float)initial;
    return true;
}

static void name_parameter(vts_parameter *parameter, const char *name, const char *owner,
                           const char *added_by)
{
    snprintf(parameter->name, sizeof parameter->name, "%s", name);
    parameter->signal = anima_signal_find(name);
    snprintf(parameter->owner, sizeof parameter->owner, "%s", owner);
    snprintf(parameter->added_by, sizeof parameter->added_by, "%s", added_by);
}

static bool load_custom(void *all, const char *name, const cJSON *json)
{
    vts_parameter parameter = {0};
    name_parameter(&parameter, name, anima_vts_text(json, "plugin"),
                   anima_vts_text(json, "addedBy"));
    return !take_range(json, &parameter) || add(all, &parameter);
}

anima_status anima_vts_open_parameters(anima_vts *vts, anima_error *err)
{
    bool fits = (vts->parameters = calloc(1, sizeof *vts->parameters)) != NULL;
    for (size_t i = 0; fits && i < anima_vts_default_input_count; i++) {
        const vts_default_input *input = &anima_vts_default_inputs[i];
        vts_parameter parameter = {.min = input->min, .max = input->max, .resting = input->resting};
        name_parameter(&parameter, input->name, "", "");
        fits = add(vts->parameters, &parameter);
    }
    return fits ? anima_vts_load_records(vts->service, RECORD, load_custom, vts->parameters, err)
                : anima_no_memory(err);
}

void anima_vts_free_parameters(struct vts_parameters *parameters)
{
    if (!parameters)
        return;
    for (uint32_t i = 0; i < parameters->list.count; i++) {
        free(parameters->list.items[i]->injections.items);
        free(parameters->list.items[i]);
    }
    free(parameters->list.items);
    anima_names_free(&parameters->by_name);
    anima_mapper_free(parameters->mapper);
    free(parameters);
}

static void write_definition(const vts_parameter *parameter, anima_out *out)
{
    anima_out_text(out, "addedBy", *parameter->owner ? parameter->added_by : "VTube Studio");
    anima_out_float(out, "min", parameter->min);
    anima_out_float(out, "max", parameter->max);
    anima_out_float(out, "defaultValue", parameter->initial);
}

static void write_parameter(const vts_request *request, const vts_parameter *parameter)
{
    anima_out_text(request->out, "name", parameter->name);
    anima_out_float(request->out, "value", anima_vts_value(request->vts, parameter));
    write_definition(parameter, request->out);
}

static void write_list(const vts_request *request, const char *key, size_t from, size_t to)
{
    anima_out_array(request->out, key);
    for (size_t i = from; i < to; i++) {
        const vts_parameter *parameter = request->vts->parameters->list.items[i];
        if (anima_vts_parameter(request->vts, parameter->name) != parameter)
            continue;
        anima_out_object(request->out, NULL);
        write_parameter(request, parameter);
        anima_out_end_object(request->out);
    }
    anima_out_end_array(request->out);
}

vts_outcome anima_vts_list_parameters(vts_request *request)
{
    anima_vts_write_current(request);
    write_list(request, "defaultParameters", 0, anima_vts_default_input_count);
    write_list(request, "customParameters", anima_vts_default_input_count,
               request->vts->parameters->list.count);
    return VTS_OK;
}

vts_outcome anima_vts_get_parameter(vts_request *request)
{
    const char *name = anima_vts_text(request->data, "name");
    const vts_parameter *parameter = anima_vts_parameter(request->vts, name);
    if (!parameter)
        return vts_refuse(request, VTS_UNKNOWN_PARAMETER, "there is no input \"%s\"", name);
    write_parameter(request, parameter);
    return VTS_OK;
}

#define BAD_NAME "parameterName must be 4 to 32 letters and digits"

static bool is_name(const char *name)
{
    size_t length = strlen(name);
    return length >= MIN_NAME && length <= VTS_MAX_NAME && strspn(name, NAME_LETTERS) == length;
}

static bool is_owned_by(const vts_parameter *parameter, const char *plugin_id)
{
    return strcmp(parameter->owner, plugin_id) == 0;
}

static vts_outcome check_limits(vts_request *request)
{
    anima_vts *vts = request->vts;
    unsigned own = 0;
    for (uint32_t i = 0; i < vts->parameters->list.count; i++)
        own += is_owned_by(vts->parameters->list.items[i], request->session->plugin.id);
    if (own >= MAX_FOR_A_PLUGIN)
        return vts_refuse(request, VTS_CREATE_PLUGIN_LIMIT, "a plugin may make %d parameters",
                          MAX_FOR_A_PLUGIN);
    if (vts->parameters->list.count >= anima_vts_default_input_count + VTS_MAX_CUSTOM)
        return vts_refuse(request, VTS_CREATE_LIMIT, "plugins may make %d parameters in all",
                          VTS_MAX_CUSTOM);
    return VTS_OK;
}

vts_outcome anima_vts_create_parameter(vts_request *request)
{
    anima_vts *vts = request->vts;
    const vts_plugin *plugin = &request->session->plugin;
    const char *name = anima_vts_text(request->data, "parameterName");
    if (!is_name(name))
        return vts_refuse(request, VTS_CREATE_BAD_NAME, BAD_NAME);
    vts_parameter *known = anima_vts_parameter(vts, name);
    if (known && !is_owned_by(known, plugin->id))
        return vts_refuse(request, *known->owner ? VTS_CREATE_ANOTHERS : VTS_CREATE_BUILT_IN,
                          "%s exists, and is not this plugin's", name);
    vts_parameter parameter = known ? *known : (vts_parameter){0};
    if (!take_range(request->data, &parameter))
        return vts_refuse(request, VTS_CREATE_BAD_VALUES,
                          "min, max and defaultValue must be within 1,000,000");
    if (anima_vts_length(anima_vts_text(request->data, "explanation")) > MAX_EXPLANATION)
        return vts_refuse(request, VTS_CREATE_LONG_EXPLANATION,
                          "explanation must be at most %d characters", MAX_EXPLANATION);
    VTS_TRY(known ? VTS_OK : check_limits(request));
    name_parameter(&parameter, name, plugin->id, plugin->name);
    if (anima_vts_await_commit(request->session) != VTS_OK)
        return VTS_INTERNAL;
    if (!known && !add(vts->parameters, &parameter))
        return vts_no_memory(request);
    anima_out json = {0};
    anima_out_object(&json, NULL);
    anima_out_text(&json, "plugin", plugin->id);
    write_definition(&parameter, &json);
    if (anima_vts_store_record(vts->service, NULL, (anima_record){RECORD, name}, &json,
                               &request->session->err) != ANIMA_OK) {
        if (!known)
            drop(vts->parameters, anima_vts_parameter(vts, name));
        return VTS_INTERNAL;
    }
    if (known)
        *known = parameter;
    anima_out_text(request->out, "parameterName", name);
    return VTS_OK;
}

vts_outcome anima_vts_delete_parameter(vts_request *request)
{
    const char *name = anima_vts_text(request->data, "parameterName");
    if (!is_name(name))
        return vts_refuse(request, VTS_DELETE_BAD_NAME, BAD_NAME);
    vts_parameter *known = anima_vts_parameter(request->vts, name);
    if (!known)
        return vts_refuse(request, VTS_DELETE_UNKNOWN, "there is no input \"%s\"", name);
    if (!is_owned_by(known, request->session->plugin.id))
        return vts_refuse(request, *known->owner ? VTS_DELETE_ANOTHERS : VTS_DELETE_BUILT_IN,
                          "%s is not this plugin's", name);
    if (anima_vts_await_commit(request->session) != VTS_OK ||
        anima_commit_queue_add(anima_service_commits(request->vts->service),
                               &(anima_record){RECORD, name}, &request->session->err) != ANIMA_OK)
        return VTS_INTERNAL;
    drop(request->vts->parameters, known);
    anima_out_text(request->out, "parameterName", name);
    return VTS_OK;
}

anima_status anima_vts_delete_parameters_of(anima_call *call, const char *plugin_id)
{
    struct vts_parameters *all = ((const anima_vts *)call->context)->parameters;
    for (uint32_t i = 0; i < all->list.count; i++)
        if (is_owned_by(all->list.items[i], plugin_id))
            ANIMA_TRY(anima_record_delete(call, RECORD, all->list.items[i]->name));
    /* Deleting a record may fail, so nothing is dropped until all are deleted. */
    for (uint32_t i = all->list.count; i-- > 0;)
        if (is_owned_by(all->list.items[i], plugin_id))
            drop(all, all->list.items[i]);
    return ANIMA_OK;
}
