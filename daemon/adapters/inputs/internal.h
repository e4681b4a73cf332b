/* One input, from its socket to its avatar. */
#ifndef ANIMA_DAEMON_ADAPTERS_INPUTS_INTERNAL_H
#define ANIMA_DAEMON_ADAPTERS_INPUTS_INTERNAL_H

#include "daemon/adapters/inputs/inputs.h"
#include "daemon/adapters/inputs/settings.h"
#include "daemon/adapters/tracking/hips.h"
#include "daemon/adapters/tracking/mapper.h"
#include "daemon/adapters/tracking/tracking_state.h"

#define ANIMA_INPUT_SOURCE "input/" /* and its name: the source of its drive */

typedef struct anima_input anima_input;

struct anima_inputs {
    anima_device_list list;
    ANIMA_LIST(anima_input *) leaving; /* removed, and yet to let go of their avatars */
    uv_loop_t *loop;
    anima_service *service;
    bool only_checks;
    uv_timer_t upkeep;
    anima_face_editor *edit; /* or NULL */
    void *edit_context;
    /* Room that every input uses in turn. */
    anima_sample sample;
    anima_out text;
    char datagram[1 << 16];
};

struct anima_input {
    anima_device device;
    anima_inputs *inputs;
    anima_input_settings settings;
    uv_udp_t *socket;       /* NULL while its port cannot be had */
    anima_error bind_error; /* why not */
    anima_mapper *mapper;
    anima_signals neutral;
    bool calibrated;
    double usual_depth, usual_depth_at; /* a running mean of FacePositionZ, and when it was taken */

    anima_model *model; /* retained: the avatar's, when it was last looked for; or NULL */
    anima_skeleton skeleton;
    anima_hips_scale hips;
    bool coverage_is_known; /* `covers_nothing` is up to date with the model, settings and sender */
    bool covers_nothing;

    bool tracking;
    double lost_at;      /* 0 unless a face was seen and is lost now */
    int button, pressed; /* that the phone holds down, and that waits for the tick */
    anima_recent_frames recent;

    int64_t packets, dropped, late;
    int64_t counted; /* packets, at `counted_at` */
    double counted_at, rate;
    anima_tracking_state tracking_state;
};

/* Seconds, from some moment in the past. */
double anima_input_clock(void);

/* Takes the document over, whatever the outcome. It does not listen yet. */
anima_status anima_input_new(anima_inputs *inputs, anima_device_params document,
                             anima_input **input, anima_error *err);
void anima_input_free(anima_input *input);

/* Takes a new document for the same name, avatar and socket, and the settings read from it. */
void anima_input_change(anima_input *input, anima_device_params document,
                        const anima_input_settings *settings);

anima_status anima_input_listen(anima_input *input, anima_error *err);

/* Call each second: greets the phone, measures the rate, tries again for a port, and logs it if
 * the input has come to reach nothing. */
void anima_input_upkeep(anima_input *input);

const anima_avatar *anima_input_avatar(const anima_input *input); /* or NULL */

/* What an input moves of a model: with the face that it sees, or else with all that its protocol
 * can send under names that Anima knows. */
typedef struct {
    uint32_t params, bones;
} anima_coverage;

/* False when memory runs out. */
bool anima_input_coverage(const anima_input *input, const anima_model *model,
                          anima_coverage *coverage);

/* Says that it reaches nothing, why, and what to do. */
void anima_input_explain_no_coverage(const anima_input *input, const anima_model *model,
                                     anima_error *warning);

void anima_input_step(anima_input *input, const char *plugin_tracked, double now, double seconds);

/* Hands the avatar back, before the input is removed. */
void anima_input_release(anima_input *input);

/* Plays the model's motion for lost tracking once it is due, and stops it with `lost_for` below 0.
 */
void anima_input_idle(anima_input *input, double lost_for);

#endif
