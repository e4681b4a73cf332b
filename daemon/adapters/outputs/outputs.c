/* Keeps the list of outputs, and sends each its avatar's snapshots at its own rate. */
#include "daemon/adapters/outputs/outputs.h"

#include "daemon/adapters/outputs/vmc.h"
#include "daemon/platform/udp.h"
#include "daemon/service/snapshot/capturer.h"

#include <stdlib.h>

enum { VMC_PORT = 39539 };

typedef struct {
    anima_device device;
    anima_socket_address to;
    uv_udp_t *socket; /* never read */
    anima_vmc_sender sender;
    double rate;
    double period; /* when it last sent, counted in periods of 1 / rate seconds */
    anima_source *source;
    int64_t frames, packets, dropped;
} output;

static const char *const protocols[] = {"vmc", NULL};
static const char *const namings[] = {"vrm0", "vrm1", NULL};

static const anima_field add_fields[] = {
    ANIMA_AVATAR_FIELD,
    ANIMA_DEVICE_NAME_FIELD,
    {"protocol", &anima_choice_type, "The receiver's.", .choices = protocols,
     .fallback = "\"vmc\""},
    {"to", &anima_name_type, "HOST:PORT, or HOST for port 39539.", .required = true},
    {"names", &anima_choice_type, "How presets are spelled: `Joy` or `happy`.", .choices = namings,
     .fallback = "\"vrm0\""},
    {"rate", &anima_number_type, "The most frames a second.", ANIMA_RANGE(1, ANIMA_MAX_RATE),
     .fallback = "60"},
    {"bones", &anima_flag_type, "Send the bones too.", .fallback = "true"},
    {"normalised", &anima_flag_type, "Leave the model's rest rotations out of the bones.",
     .fallback = "false"},
    {"bundles", &anima_flag_type, "False sends each message alone.", .fallback = "true"},
    {0},
};

static output *output_at(const anima_outputs *outputs, uint32_t index)
{
    return (output *)outputs->list.devices.items[index];
}

static void send_datagram(void *context, const void *bytes, size_t size)
{
    output *out = context;
    out->packets++;
    out->dropped += anima_udp_send(out->socket, &out->to, bytes, size) != 0;
}

static void free_output(output *out)
{
    anima_udp_close(out->socket);
    if (out->source)
        out->source->ops->close(out->source);
    anima_arena_free(&out->device.document.arena);
    free(out);
}

static anima_status open_output(anima_outputs *outputs, output *out, anima_error *err)
{
    const anima_args *args = out->device.document.args;
    ANIMA_TRY(anima_device_list_reserve(&outputs->list, out->device.name, err));
    if (anima_udp_parse_target(anima_text(args, "to"), VMC_PORT, &out->to, err) != ANIMA_OK)
        return anima_error_within(err, "to");
    out->rate = anima_number(args, "rate");
    out->period = -1;
    out->sender = (anima_vmc_sender){.vrm1_names = anima_whole(args, "names") == 1,
                                     .bundles = anima_flag(args, "bundles"),
                                     .bones = anima_flag(args, "bones"),
                                     .normalised = anima_flag(args, "normalised"),
                                     .send = send_datagram,
                                     .context = out};
    out->source = anima_capturer_open(outputs->capturer, out->device.avatar,
                                      out->sender.bones && !out->sender.normalised);
    if (!out->source)
        return anima_no_memory(err);
    static const char *const hosts[2][2] = {{"[::]", "[::1]"}, {"0.0.0.0", "127.0.0.1"}};
    anima_socket_address own;
    ANIMA_TRY(anima_udp_parse(
        hosts[out->to.any.sa_family == AF_INET][anima_udp_is_loopback(&out->to)], 0, &own, err));
    return anima_udp_open(outputs->loop, &own, &out->socket, err);
}

static anima_status take_output(void *context, const char *name, anima_device_params *document,
                                bool declared, anima_error *err)
{
    (void)name;
    anima_outputs *outputs = context;
    ANIMA_TRY(anima_device_params_keep_normalised(add_fields, document, err));
    output *out = calloc(1, sizeof *out);
    if (!out) {
        anima_arena_free(&document->arena);
        return anima_no_memory(err);
    }
    anima_device_set_params(&out->device, *document);
    out->device.declared = declared;
    if (open_output(outputs, out, err) != ANIMA_OK) {
        free_output(out);
        return err->code;
    }
    outputs->list.devices.items[outputs->list.devices.count++] = &out->device;
    return ANIMA_OK;
}

static void write_output(const anima_device *device, anima_out *text)
{
    const output *out = (const output *)device;
    anima_device_write(&out->device, "protocol", text);
    anima_out_text(text, "protocol", protocols[anima_whole(out->device.document.args, "protocol")]);
    anima_out_integer(text, "frames", out->frames);
    anima_out_integer(text, "packets", out->packets);
    anima_out_integer(text, "dropped", out->dropped);
}

static anima_status on_add(anima_call *call)
{
    anima_outputs *outputs = call->context;
    const char *name = anima_text(&call->args, "name");
    anima_device_params document;
    ANIMA_TRY(anima_device_params_make(add_fields, NULL, call->args.json, &document, call->err));
    ANIMA_TRY(take_output(outputs, name, &document, false, call->err));
    output *out = output_at(outputs, outputs->list.devices.count - 1);
    if (anima_device_params_store(call, "output", name, out->device.document.args->json) !=
        ANIMA_OK) {
        outputs->list.devices.count--;
        free_output(out);
        return call->err->code;
    }
    write_output(&out->device, call->out);
    return ANIMA_OK;
}

static anima_status on_remove(anima_call *call)
{
    anima_outputs *outputs = call->context;
    anima_device *device;
    ANIMA_TRY(anima_device_list_lookup(&outputs->list, call, &device));
    ANIMA_TRY(anima_device_list_remove(&outputs->list, call, device));
    free_output((output *)device);
    return ANIMA_OK;
}

static anima_status on_list(anima_call *call)
{
    const anima_outputs *outputs = call->context;
    anima_device_list_write(&outputs->list, call, "outputs", write_output);
    return ANIMA_OK;
}

static const anima_method methods[] = {
    {"output.add", "Sends an avatar's frames to another program.",
     "The output as `output.list` shows it.", add_fields, ANIMA_DEVICE_ROW, .lasting = true,
     .run = on_add},
    {"output.remove", "Stops sending.", NULL, anima_device_remove_fields, ANIMA_DEVICE_ROW,
     .lasting = true, .run = on_remove},
    {"output.list", "Lists the outputs.",
     "`outputs`, each with its settings and the counts `frames`, `packets` and `dropped`.",
     anima_device_list_fields, ANIMA_DEVICE_ROW, .run = on_list},
    {0},
};

anima_status anima_outputs_start(anima_outputs *outputs, uv_loop_t *loop, anima_service *service,
                                 const anima_config *config, anima_error *err)
{
    *outputs = (anima_outputs){{.kind = "output"},
                               loop,
                               anima_service_capturer(service),
                               anima_world_settings(anima_service_world(service))->rate};
    ANIMA_TRY(anima_service_add_methods(service, methods, outputs, err));
    anima_device_loader reader = {"output", add_fields, outputs, take_output};
    ANIMA_TRY(anima_devices_read_declared(&reader, config, err));
    return anima_devices_read_stored(&reader, service, err);
}

void anima_outputs_send(anima_outputs *outputs)
{
    if (outputs->list.devices.count == 0)
        return;
    double time = (double)anima_capturer_tick(outputs->capturer) / outputs->tick_rate;
    for (uint32_t i = 0; i < outputs->list.devices.count; i++) {
        output *out = output_at(outputs, i);
        anima_source *source = out->source;
        double period = floor(time * out->rate + 0.25); /* clear of rounding at the boundaries */
        bool due = period != out->period && anima_source_refresh(source) && source->shared;
        const anima_snapshot *snapshot = due ? source->ops->take(source) : NULL;
        if (!snapshot)
            continue;
        out->period = period;
        out->frames++;
        anima_vmc_send_frame(&out->sender, snapshot, time);
    }
}

void anima_outputs_stop(anima_outputs *outputs)
{
    for (uint32_t i = 0; i < outputs->list.devices.count; i++)
        free_output(output_at(outputs, i));
    free(outputs->list.devices.items);
    *outputs = (anima_outputs){0};
}
