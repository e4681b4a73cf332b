/* One input: receives and decodes its packets, and drives its avatar on each tick. */
#include "daemon/adapters/inputs/internal.h"

#include "daemon/adapters/tracking/command.h"
#include "daemon/platform/activity.h"
#include "daemon/platform/log.h"
#include "daemon/service/state/journal.h"

#include <stdlib.h>
#include <string.h>

/* The time constant of the running mean of the head's distance. */
#define USUAL_DEPTH_SECONDS 20.0

double anima_input_clock(void)
{
    return (double)uv_hrtime() / 1e9;
}

anima_status anima_input_new(anima_inputs *inputs, anima_device_params document,
                             anima_input **input, anima_error *err)
{
    anima_input *made = calloc(1, sizeof *made);
    if (!made) {
        anima_arena_free(&document.arena);
        return anima_no_memory(err);
    }
    made->inputs = inputs;
    made->counted_at = anima_input_clock();
    made->usual_depth_at = -INFINITY;
    anima_device_set_params(&made->device, document);
    const char *source = anima_arena_format(&made->device.document.arena, ANIMA_INPUT_SOURCE "%s",
                                            made->device.name);
    made->mapper = source ? anima_mapper_new(inputs->service, made->device.avatar, source) : NULL;
    anima_status status =
        made->mapper ? anima_input_settings_read(&made->device.document, &made->settings, err)
                     : anima_no_memory(err);
    if (status != ANIMA_OK) {
        anima_input_free(made);
        return status;
    }
    anima_mapper_configure(made->mapper, &made->settings.tuning);
    *input = made;
    return ANIMA_OK;
}

void anima_input_free(anima_input *input)
{
    anima_udp_close(input->socket);
    anima_mapper_free(input->mapper);
    anima_model_release(input->model);
    anima_arena_free(&input->device.document.arena);
    free(input);
}

void anima_input_change(anima_input *input, anima_device_params document,
                        const anima_input_settings *settings)
{
    anima_socket_address listen = input->settings.listen;
    anima_device_set_params(&input->device, document);
    input->settings = *settings;
    input->settings.listen = listen;
    input->tracking_state.changed = true;
    input->coverage_is_known = false;
    anima_mapper_configure(input->mapper, &input->settings.tuning);
}

const anima_avatar *anima_input_avatar(const anima_input *input)
{
    return anima_world_find(anima_service_world(input->inputs->service), input->device.avatar);
}

/* Updates `model` to the avatar's. Returns false if there is no avatar. */
static bool follow_model(anima_input *input)
{
    const anima_avatar *avatar = anima_input_avatar(input);
    const anima_model *model = avatar ? avatar->model : NULL;
    if (model == input->model)
        return model != NULL;
    anima_model_release(input->model);
    input->model = model ? anima_model_retain((anima_model *)model) : NULL;
    input->hips = (anima_hips_scale){0};
    input->coverage_is_known = input->covers_nothing = false;
    return model != NULL;
}

/* An input that tracks but moves nothing is checked again, since its sender may add values. */
static void warn_of_no_coverage(anima_input *input)
{
    anima_coverage coverage;
    if (!follow_model(input) ||
        (input->coverage_is_known && !(input->covers_nothing && input->tracking)) ||
        !anima_input_coverage(input, input->model, &coverage))
        return;
    bool nothing = coverage.params == 0 && coverage.bones == 0;
    if (nothing && !input->covers_nothing) {
        anima_error warning;
        anima_input_explain_no_coverage(input, input->model, &warning);
        anima_log(ANIMA_LOG_WARNING, "input \"%s\": %s", input->device.name, warning.message);
    }
    input->covers_nothing = nothing;
    input->coverage_is_known = true;
}

/* The socket ----------------------------------------------------------------------------------- */

static void on_alloc(uv_handle_t *socket, size_t wanted, uv_buf_t *buffer)
{
    (void)wanted;
    anima_inputs *inputs = ((anima_input *)socket->data)->inputs;
    *buffer = uv_buf_init(inputs->datagram, sizeof inputs->datagram - 1);
}

/* Whether the packet, which must be text, repeats a recent one. A real face never measures exactly
 * the same twice, so a repeat means that the tracker has lost it. */
static bool repeats(anima_input *input, char *text, size_t size)
{
    text[size] = '\0';
    anima_frame_novelty novelty =
        anima_recent_frames_note(&input->recent, anima_name_hash(text), anima_input_clock());
    input->late += novelty == ANIMA_FRAME_OLDER;
    return novelty != ANIMA_FRAME_NEW;
}

static void on_datagram(uv_udp_t *socket, ssize_t size, const uv_buf_t *buffer,
                        const struct sockaddr *sender, unsigned flags)
{
    ANIMA_ACTIVITY("a tracker's packet");
    anima_input *input = socket->data;
    const anima_input_settings *settings = &input->settings;
    anima_sample *sample = &input->inputs->sample;
    if (size < 0 || !sender)
        return;
    input->packets++;
    anima_sample_clear(sample);
    if ((flags & UV_UDP_PARTIAL) ||
        (anima_udp_is_set(&settings->from) && !anima_udp_same_host(&settings->from, sender)) ||
        !settings->tracker->decode((const uint8_t *)buffer->base, (size_t)size, sample)) {
        input->dropped++;
        return;
    }
    input->dropped += sample->flawed;
    if (settings->tracker->repeats_if_lost && repeats(input, buffer->base, (size_t)size))
        return;
    if (settings->tracker->shares_port)
        sample->sender = anima_udp_digest(sender);
    if (sample->mocap.body.given && !settings->normalised && follow_model(input))
        anima_body_normalise(&sample->mocap.body, &input->model->rig);
    if (!anima_tracking_state_update(&input->tracking_state, sample, anima_input_clock())) {
        input->late++;
        return;
    }
    if (sample->button && sample->button != input->button)
        input->pressed = sample->button;
    input->button = sample->button;
}

anima_status anima_input_listen(anima_input *input, anima_error *err)
{
    ANIMA_TRY(anima_udp_open(input->inputs->loop, &input->settings.listen, &input->socket, err));
    input->socket->data = input;
    uv_udp_recv_start(input->socket, on_alloc, on_datagram); /* a bound socket cannot refuse */
    return ANIMA_OK;
}

static void greet(anima_input *input)
{
    const anima_input_settings *settings = &input->settings;
    anima_out *text = &input->inputs->text;
    anima_out_clear(text);
    settings->tracker->greet(anima_socket_port(&settings->listen), text);
    if (!text->failed)
        anima_udp_send(input->socket, &settings->to, text->bytes, text->size);
}

void anima_input_upkeep(anima_input *input)
{
    double now = anima_input_clock();
    if (now > input->counted_at)
        input->rate = (double)(input->packets - input->counted) / (now - input->counted_at);
    input->counted = input->packets;
    input->counted_at = now;
    warn_of_no_coverage(input);
    if (!input->socket && anima_input_listen(input, &input->bind_error) != ANIMA_OK)
        return;
    if (anima_udp_is_set(&input->settings.to) &&
        (input->settings.tracker->wants_reminders || input->rate == 0))
        greet(input);
}

/* The avatar ----------------------------------------------------------------------------------- */

static void note_tracking(anima_input *input, bool seen, double now)
{
    const anima_avatar *avatar = anima_input_avatar(input);
    input->tracking = seen;
    input->lost_at = seen ? 0 : now;
    input->tracking_state.changed = seen;
    input->hips = (anima_hips_scale){0};
    input->coverage_is_known &= !seen;
    if (seen)
        anima_input_idle(input, -1);
    else
        anima_mapper_clear(input->mapper);
    anima_log(ANIMA_LOG_DEBUG, "input \"%s\" %s", input->device.name,
              seen ? "sees a face" : "has lost the face");
    if (!avatar)
        return;
    anima_journal_add(anima_service_journal(input->inputs->service), ANIMA_SCRIPT_INPUT,
                      (const char *[]){"avatar", avatar->name, "input", input->device.name, "face",
                                       seen ? "found" : "lost", NULL});
    anima_service_announce(input->inputs->service,
                           (anima_event){.kind = seen ? ANIMA_INPUT_FOUND : ANIMA_INPUT_LOST,
                                         .avatar = avatar,
                                         .input = input->device.name});
}

static void press(anima_input *input, int button)
{
    const anima_avatar *avatar = anima_input_avatar(input);
    anima_out *command = &input->inputs->text;
    for (uint32_t i = 0; avatar && i < avatar->model->vtube.hotkey_count; i++) {
        const anima_hotkey *hotkey = &avatar->model->vtube.hotkeys[i];
        if (hotkey->screen_button != button || !hotkey->active)
            continue;
        if (hotkey->kind == ANIMA_HOTKEY_CALIBRATE) {
            anima_command_begin(command, "input.calibrate", avatar->name);
            anima_out_text(command, "name", input->device.name);
            anima_command_send(input->inputs->service, command);
        }
        anima_command_begin(command, "hotkey.trigger", avatar->name);
        anima_out_text(command, "hotkey", *hotkey->id ? hotkey->id : hotkey->name);
        anima_command_send(input->inputs->service, command);
    }
}

/* Until a calibration says how far from the camera the head rests, its usual distance stands in. */
static float resting_depth(anima_input *input, const anima_signals *face, double now)
{
    const anima_signal depth = ANIMA_SIGNAL_FacePositionZ;
    if (!input->settings.tracker->sends_distance || !face->given[depth] ||
        input->neutral.given[depth])
        return 0;
    double share = 1 - exp((input->usual_depth_at - now) / USUAL_DEPTH_SECONDS);
    input->usual_depth += (face->values[depth] - input->usual_depth) * share;
    input->usual_depth_at = now;
    return (float)input->usual_depth;
}

void anima_input_step(anima_input *input, const char *plugin_tracked, double now, double seconds)
{
    bool seen = anima_tracking_state_has_face(&input->tracking_state, now);
    if (seen != input->tracking)
        note_tracking(input, seen, now);
    if (input->pressed)
        press(input, input->pressed);
    input->pressed = 0;
    if (seen && input->tracking_state.changed) {
        anima_mocap_frame *mocap = &input->inputs->sample.mocap;
        anima_tracking_state_frame(&input->tracking_state, &input->neutral, input->settings.mirror,
                                   mocap);
        anima_mocap_frame_reverse_head(mocap, input->settings.reversed);
        if (mocap->body.given && follow_model(input))
            anima_scale_hips(&input->hips, input->model->rig.t_pose, &mocap->body);
        if (input->inputs->edit)
            input->inputs->edit(input->inputs->edit_context, input->device.avatar, &mocap->face);
        anima_mapper_set_frame(input->mapper, mocap, resting_depth(input, &mocap->face, now));
        input->tracking_state.changed = false;
    }
    anima_mapper_step(input->mapper, seconds);
    if (input->lost_at > 0) {
        bool held_off = plugin_tracked && strcmp(plugin_tracked, input->device.avatar) == 0;
        anima_input_idle(input, held_off ? -1 : now - input->lost_at);
    }
}

void anima_input_release(anima_input *input)
{
    anima_mapper_clear(input->mapper);
    anima_mapper_step(input->mapper, 0);
    anima_input_idle(input, -1);
}
