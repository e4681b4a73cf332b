/* The state of the inputs, for the files of this folder. An input receives one tracker's packets on
 * a UDP socket, and drives one avatar with them. */
#ifndef ANIMA_DAEMON_ADAPTERS_INPUTS_INTERNAL_H
#define ANIMA_DAEMON_ADAPTERS_INPUTS_INTERNAL_H

#include "daemon/adapters/inputs/inputs.h"
#include "daemon/adapters/inputs/settings.h"
#include "daemon/adapters/tracking/hips.h"
#include "daemon/adapters/tracking/mapper.h"
#include "daemon/adapters/tracking/tracking_state.h"

/* An input's drive has this prefix and the input's name as its source. */
#define ANIMA_INPUT_SOURCE "input/"

typedef struct anima_input anima_input;

struct anima_inputs {
    anima_device_list list;
    ANIMA_LIST(anima_input *) leaving; /* removed; they release their avatars at the next tick */
    uv_loop_t *loop;
    anima_service *service;
    bool only_checks;
    uv_timer_t upkeep;
    anima_face_editor *edit; /* or NULL */
    void *edit_context;
    /* Scratch space that every input uses in turn. */
    anima_sample sample;
    anima_out text;
    char datagram[1 << 16];
};

struct anima_input {
    anima_device device;
    anima_inputs *inputs;
    anima_input_settings settings;
    uv_udp_t *socket;       /* NULL while the port cannot be bound */
    anima_error bind_error; /* why `socket` is NULL */
    anima_mapper *mapper;
    anima_signals neutral;
    bool calibrated;
    double usual_depth, usual_depth_at; /* a running mean of FacePositionZ, and when it was taken */

    anima_model *model; /* the avatar's model when last looked up, retained; or NULL */
    anima_hips_scale hips;
    bool coverage_is_known; /* `covers_nothing` is up to date with the model and settings */
    bool covers_nothing;

    bool tracking;
    double lost_at;      /* 0 unless a face was seen and is lost now */
    int button, pressed; /* the phone's held button, and a press for the next tick */
    anima_recent_frames recent;

    int64_t packets, dropped, late;
    int64_t counted; /* packets, at `counted_at` */
    double counted_at, rate;
    anima_tracking_state tracking_state;
};

/* Seconds, from some moment in the past. */
double anima_input_clock(void);

#define anima_input_sees_face(input)                                                               \
    anima_tracking_state_has_face(&(input)->tracking_state, anima_input_clock())

/* Takes ownership of the params, even if it fails. The input does not listen yet. */
anima_status anima_input_new(anima_inputs *inputs, anima_device_params document,
                             anima_input **input, anima_error *err);
void anima_input_free(anima_input *input);

/* Takes ownership of new params, and copies the settings read from them. The name, the avatar and
 * the socket stay the same. */
void anima_input_change(anima_input *input, anima_device_params document,
                        const anima_input_settings *settings);

anima_status anima_input_listen(anima_input *input, anima_error *err);

/* Call each second. Greets the phone, measures the packet rate, tries again to bind the port, and
 * logs a warning if the input has come to move nothing. */
void anima_input_upkeep(anima_input *input);

const anima_avatar *anima_input_avatar(const anima_input *input); /* or NULL */

/* How many of a model's parameters and bones an input moves. While it sees a face, that counts what
 * the tracker sends. Otherwise it counts all that the protocol could send under known names. */
typedef struct {
    uint32_t params, bones;
} anima_coverage;

/* False when memory runs out. */
bool anima_input_coverage(const anima_input *input, const anima_model *model,
                          anima_coverage *coverage);

/* Writes a warning that the input moves nothing, with the cause and the cure. */
void anima_input_explain_no_coverage(const anima_input *input, const anima_model *model,
                                     anima_error *warning);

/* Drives the avatar for one tick of `seconds`. `now` is anima_input_clock's time, and
 * `plugin_tracked` is as for anima_inputs_step. */
void anima_input_step(anima_input *input, const char *plugin_tracked, double now, double seconds);

/* Releases everything that the input drives or plays on its avatar. */
void anima_input_release(anima_input *input);

/* Plays the model's motion for lost tracking, once the face has been lost for long enough.
 * `lost_for` is in seconds; below 0, it stops that motion. */
void anima_input_idle(anima_input *input, double lost_for);

#endif
