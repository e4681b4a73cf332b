/* The methods `input.*`, and the inputs that the config file and the store bring. */
#include "daemon/adapters/inputs/internal.h"

#include "daemon/platform/log.h"
#include "daemon/service/document/writers.h"
#include "daemon/service/store.h"

#include <stdlib.h>
#include <string.h>

/* Calibrations are records of their own, so that inputs from the config file keep theirs too. */
#define CALIBRATION "input.calibration"
enum { UPKEEP_MS = 1000 };

static anima_input *input_at(const anima_inputs *inputs, uint32_t index)
{
    return (anima_input *)inputs->list.devices.items[index];
}

static void on_upkeep(uv_timer_t *timer)
{
    anima_inputs *inputs = timer->data;
    for (uint32_t i = 0; i < inputs->list.devices.count; i++)
        anima_input_upkeep(input_at(inputs, i));
    if (inputs->list.devices.count == 0)
        uv_timer_stop(timer);
}

static void append_input(anima_inputs *inputs, anima_input *input)
{
    inputs->list.devices.items[inputs->list.devices.count++] = &input->device;
    if (inputs->only_checks)
        return;
    anima_input_upkeep(input);
    if (!uv_is_active((uv_handle_t *)&inputs->upkeep))
        uv_timer_start(&inputs->upkeep, on_upkeep, UPKEEP_MS, UPKEEP_MS);
}

static void write_coverage(const anima_input *input, anima_out *out)
{
    const anima_avatar *avatar = anima_input_avatar(input);
    anima_coverage coverage;
    if (!avatar || !anima_input_coverage(input, avatar->model, &coverage))
        return;
    anima_out_object(out, "reaches");
    anima_out_integer(out, "params", coverage.params);
    anima_out_integer(out, "bones", coverage.bones);
    anima_out_end_object(out);
    if (coverage.params > 0 || coverage.bones > 0)
        return;
    anima_error warning;
    anima_input_explain_no_coverage(input, avatar->model, &warning);
    anima_write_warning(out, warning.message);
}

static void write_input(const anima_device *device, anima_out *out)
{
    const anima_input *input = (const anima_input *)device;
    char listen[ANIMA_URL_BYTES];
    anima_udp_format(&input->settings.listen, listen);
    anima_device_write(&input->device, "listen", out);
    anima_out_text(out, "listen", listen);
    anima_out_integer(out, "port", anima_socket_port(&input->settings.listen));
    anima_out_bool(out, "face", anima_input_sees_face(input));
    anima_out_bool(out, "calibrated", input->calibrated);
    anima_out_double(out, "rate", round(input->rate * 10) / 10);
    anima_out_integer(out, "packets", input->packets);
    anima_out_integer(out, "dropped", input->dropped);
    anima_out_integer(out, "late", input->late);
    write_coverage(input, out);
    if (!input->socket)
        anima_out_text(out, "error", input->bind_error.message);
}

/* Methods -------------------------------------------------------------------------------------- */

/* Stores the settings with the port that was bound, so that a restart listens where the tracker
 * sends. */
static anima_status store(anima_call *call, const anima_input *input,
                          const anima_device_params *settings)
{
    char listen[ANIMA_URL_BYTES];
    anima_udp_format(&input->settings.listen, listen);
    cJSON member = {.type = cJSON_String, .string = "listen", .valuestring = listen};
    anima_device_params stored;
    ANIMA_TRY(anima_device_params_make(anima_input_add_fields, settings->args->json,
                                       &(cJSON){.type = cJSON_Object, .child = &member}, &stored,
                                       call->err));
    anima_status status =
        anima_device_params_store(call, "input", input->device.name, stored.args->json);
    anima_arena_free(&stored.arena);
    return status;
}

static anima_status open_new(anima_call *call, anima_input *input)
{
    ANIMA_TRY(anima_input_settings_check(&input->settings, call->avatar->model, call->err));
    ANIMA_TRY(anima_input_listen(input, call->err));
    ANIMA_TRY(anima_record_delete(call, CALIBRATION, input->device.name));
    return store(call, input, &input->device.document);
}

static anima_status on_add(anima_call *call)
{
    anima_inputs *inputs = call->context;
    ANIMA_TRY(anima_device_list_reserve(&inputs->list, anima_text(&call->args, "name"), call->err));
    anima_device_params document;
    ANIMA_TRY(anima_device_params_make(anima_input_add_fields, NULL, call->args.json, &document,
                                       call->err));
    anima_input *input;
    ANIMA_TRY(anima_input_new(inputs, document, &input, call->err));
    if (open_new(call, input) != ANIMA_OK) {
        anima_input_free(input);
        return call->err->code;
    }
    append_input(inputs, input);
    write_input(&input->device, call->out);
    return ANIMA_OK;
}

static anima_status lookup_input(anima_call *call, anima_input **input)
{
    anima_device *device = NULL;
    ANIMA_TRY(anima_device_list_lookup(&((anima_inputs *)call->context)->list, call, &device));
    *input = (anima_input *)device;
    return ANIMA_OK;
}

static anima_status prepare_change(anima_call *call, const anima_input *input,
                                   anima_device_params *document, anima_input_settings *settings)
{
    const anima_device *device = &input->device;
    ANIMA_TRY(anima_device_params_make(anima_input_add_fields, device->document.args->json,
                                       call->args.json, document, call->err));
    ANIMA_TRY(anima_input_settings_read(document, settings, call->err));
    const anima_avatar *avatar = anima_world_find(call->world, device->avatar);
    if (avatar && anima_given(&call->args, "mappings"))
        ANIMA_TRY(anima_input_settings_check(settings, avatar->model, call->err));
    return device->declared ? ANIMA_OK : store(call, input, document);
}

static anima_status on_set(anima_call *call)
{
    anima_input *input;
    anima_device_params document;
    anima_input_settings settings;
    ANIMA_TRY(lookup_input(call, &input));
    if (prepare_change(call, input, &document, &settings) != ANIMA_OK) {
        anima_arena_free(&document.arena);
        return call->err->code;
    }
    anima_input_change(input, document, &settings);
    write_input(&input->device, call->out);
    return ANIMA_OK;
}

static const anima_field calibrate_fields[] = {
    ANIMA_DEVICE_AVATAR_FIELD,
    ANIMA_DEVICE_NAME_FIELD,
    {"reset", &anima_flag_type, "Forget the calibration instead.", .fallback = "false"},
    {0},
};

static const anima_field stored_calibration_fields[] = {
    {"neutral", &anima_object_type, "The resting value of each signal.", .required = true},
    {0},
};

static anima_status store_calibration(anima_call *call, const char *name,
                                      const anima_signals *neutral)
{
    cJSON *params = cJSON_CreateObject(), *values = cJSON_AddObjectToObject(params, "neutral");
    bool whole = values != NULL;
    for (int signal = 0; whole && signal < ANIMA_SIGNAL_COUNT; signal++)
        if (neutral->given[signal])
            whole = cJSON_AddNumberToObject(values, anima_signal_name((anima_signal)signal),
                                            neutral->values[signal]) != NULL;
    anima_status status = whole ? anima_device_params_store(call, CALIBRATION, name, params)
                                : anima_no_memory(call->err);
    cJSON_Delete(params);
    return status;
}

static anima_status on_calibrate(anima_call *call)
{
    anima_input *input;
    ANIMA_TRY(lookup_input(call, &input));
    const char *name = input->device.name;
    bool reset = anima_flag(&call->args, "reset");
    if (!reset && !anima_input_sees_face(input))
        return anima_fail(call->err, ANIMA_UNAVAILABLE, "the input \"%s\" sees no face", name);
    anima_signals neutral =
        reset ? (anima_signals){0} : anima_tracking_state_neutral(&input->tracking_state);
    ANIMA_TRY(reset ? anima_record_delete(call, CALIBRATION, name)
                    : store_calibration(call, name, &neutral));
    input->neutral = neutral;
    input->calibrated = !reset;
    input->hips = (anima_hips_scale){0};
    input->tracking_state.changed = true;
    return ANIMA_OK;
}

static anima_status on_remove(anima_call *call)
{
    anima_input *input;
    ANIMA_TRY(lookup_input(call, &input));
    anima_inputs *inputs = input->inputs;
    if (!ANIMA_RESERVE(&inputs->leaving, 1))
        return anima_no_memory(call->err);
    ANIMA_TRY(anima_record_delete(call, CALIBRATION, input->device.name));
    ANIMA_TRY(anima_device_list_remove(&inputs->list, call, &input->device));
    anima_udp_close(input->socket);
    input->socket = NULL;
    if (anima_world_find(call->world, input->device.avatar))
        inputs->leaving.items[inputs->leaving.count++] = input;
    else
        anima_input_free(input);
    return ANIMA_OK;
}

static anima_status on_list(anima_call *call)
{
    const anima_inputs *inputs = call->context;
    anima_device_list_write(&inputs->list, call, "inputs", write_input);
    return ANIMA_OK;
}

static const anima_method methods[] = {
    {"input.add", "Lets a tracker drive an avatar.",
     "The input as `input.list` shows it; `listen` and `port` say where it listens.",
     anima_input_add_fields, ANIMA_DEVICE_ROW, .lasting = true, .run = on_add},
    {"input.set", "Changes an input's settings. Null takes one back to its default.",
     "The input as `input.list` shows it.", anima_input_set_fields, ANIMA_DEVICE_ROW,
     .lasting = true, .run = on_set},
    {"input.calibrate", "Takes the face that an input sees now for the resting one.", NULL,
     calibrate_fields, ANIMA_DEVICE_ROW, .lasting = true, .run = on_calibrate},
    {"input.remove", "Stops listening, and hands the avatar back.", NULL,
     anima_device_remove_fields, ANIMA_DEVICE_ROW, .lasting = true, .run = on_remove},
    {"input.list", "Lists the inputs.",
     "`inputs`, each with its settings, `face`, `calibrated`, `rate`, and the counts `packets`, "
     "`dropped` and `late`. `reaches` counts the `params` and `bones` that it moves, and "
     "`warnings` says why if there are none.",
     anima_device_list_fields, ANIMA_DEVICE_ROW, .run = on_list},
    {0},
};

/* Starting and stopping ------------------------------------------------------------------------ */

/* A stored input waits for its port, since the network may come up after the daemon. */
static anima_status take_input(void *context, const char *name, anima_device_params *document,
                               bool declared, anima_error *err)
{
    anima_inputs *inputs = context;
    anima_input *input;
    if (anima_input_tracker(document)->sends_bones)
        ANIMA_TRY(anima_device_params_keep_normalised(anima_input_add_fields, document, err));
    ANIMA_TRY(anima_input_new(inputs, *document, &input, err));
    input->device.declared = declared;
    anima_status status = anima_device_list_reserve(&inputs->list, name, err);
    if (status == ANIMA_OK && declared && !inputs->only_checks)
        status = anima_input_listen(input, err);
    if (status != ANIMA_OK) {
        anima_input_free(input);
        return status;
    }
    append_input(inputs, input);
    if (declared && !anima_service_has_avatar(inputs->service, input->device.avatar) &&
        !anima_service_in_cluster(inputs->service))
        anima_log(ANIMA_LOG_WARNING, "input \"%s\": there is no avatar \"%s\" yet", name,
                  input->device.avatar);
    if (!input->socket && !inputs->only_checks)
        anima_log(ANIMA_LOG_ERROR, "input \"%s\": %s; still trying", name,
                  input->bind_error.message);
    return ANIMA_OK;
}

/* A calibration holds decoded values. One that was stored before its decoder was corrected needs
 * the same correction, or else the resting face would be off by twice as much. */
static void upgrade_calibration(const anima_tracker *tracker, float *values)
{
    static const anima_signal eyes[][2] = {
        {ANIMA_SIGNAL_eyeLookUpLeft, ANIMA_SIGNAL_eyeLookDownLeft},
        {ANIMA_SIGNAL_eyeLookUpRight, ANIMA_SIGNAL_eyeLookDownRight}};
    for (int i = 0; i < 2 && tracker->was_negated[i]; i++)
        values[tracker->was_negated[i]] *= -1;
    for (int i = 0; i < 2 && tracker->had_gaze_upside_down; i++) {
        float up = values[eyes[i][0]];
        values[eyes[i][0]] = values[eyes[i][1]];
        values[eyes[i][1]] = up;
    }
}

static anima_status take_calibration(void *context, const char *name, anima_device_params *document,
                                     bool declared, anima_error *err)
{
    (void)declared, (void)err;
    anima_input *input =
        (anima_input *)anima_device_list_find(&((anima_inputs *)context)->list, name);
    const cJSON *values = anima_arg_at(document->args, "neutral")->json;
    for (const cJSON *value = values->child; input && value; value = value->next) {
        anima_signal signal = anima_signal_find(value->string);
        if (signal != ANIMA_NO_SIGNAL)
            anima_signals_set(&input->neutral, signal, anima_finite(value->valuedouble));
        input->calibrated = true;
    }
    if (input && document->is_version_1)
        upgrade_calibration(input->settings.tracker, input->neutral.values);
    anima_arena_free(&document->arena);
    return ANIMA_OK;
}

anima_status anima_inputs_start(uv_loop_t *loop, anima_service *service, const anima_config *config,
                                anima_inputs **inputs, anima_error *err)
{
    anima_inputs *made = *inputs = calloc(1, sizeof *made);
    if (!made)
        return anima_no_memory(err);
    made->list.kind = "input";
    made->loop = loop;
    made->service = service;
    made->only_checks = config->check_config;
    uv_timer_init(loop, &made->upkeep);
    made->upkeep.data = made;
    ANIMA_TRY(anima_service_add_methods(service, methods, made, err));
    anima_device_loader reader = {"input", anima_input_add_fields, made, take_input};
    ANIMA_TRY(anima_devices_read_declared(&reader, config, err));
    ANIMA_TRY(anima_devices_read_stored(&reader, service, err));
    reader = (anima_device_loader){CALIBRATION, stored_calibration_fields, made, take_calibration};
    return anima_devices_read_stored(&reader, service, err);
}

const anima_device_list *anima_inputs_devices(const anima_inputs *inputs)
{
    return &inputs->list;
}

bool anima_inputs_release(anima_inputs *inputs, const char *avatar)
{
    bool any = false;
    for (uint32_t i = 0; i < inputs->list.devices.count; i++) {
        if (strcmp(input_at(inputs, i)->device.avatar, avatar) == 0) {
            anima_input_release(input_at(inputs, i));
            any = true;
        }
    }
    return any;
}

void anima_inputs_set_editor(anima_inputs *inputs, anima_face_editor *edit, void *context)
{
    inputs->edit = edit;
    inputs->edit_context = context;
}

void anima_inputs_step(anima_inputs *inputs, const char *plugin_tracked)
{
    while (inputs->leaving.count > 0) {
        anima_input *input = inputs->leaving.items[--inputs->leaving.count];
        anima_input_release(input);
        anima_input_free(input);
    }
    if (inputs->list.devices.count == 0)
        return;
    double now = anima_input_clock();
    double seconds = 1 / anima_world_settings(anima_service_world(inputs->service))->rate;
    for (uint32_t i = 0; i < inputs->list.devices.count; i++)
        anima_input_step(input_at(inputs, i), plugin_tracked, now, seconds);
}

static void on_stopped(uv_handle_t *timer)
{
    free(timer->data);
}

void anima_inputs_stop(anima_inputs *inputs)
{
    if (!inputs)
        return;
    for (uint32_t i = 0; i < inputs->list.devices.count; i++)
        anima_input_free(input_at(inputs, i));
    for (uint32_t i = 0; i < inputs->leaving.count; i++)
        anima_input_free(inputs->leaving.items[i]);
    free(inputs->list.devices.items);
    free(inputs->leaving.items);
    anima_out_free(&inputs->text);
    uv_close((uv_handle_t *)&inputs->upkeep, on_stopped);
}
