/* An input's settings: the fields that give them, and their checked form. */
#ifndef ANIMA_DAEMON_ADAPTERS_INPUTS_SETTINGS_H
#define ANIMA_DAEMON_ADAPTERS_INPUTS_SETTINGS_H

#include "daemon/adapters/devices/device_list.h"
#include "daemon/adapters/inputs/decoders.h"
#include "daemon/adapters/tracking/mapping_rules.h"
#include "daemon/platform/udp.h"

/* How one tracking protocol behaves. */
typedef struct {
    anima_packet_decoder *decode;
    void (*greet)(unsigned port, anima_out *out); /* NULL if the tracker needs no greeting */
    anima_signal was_negated[2]; /* head signals that records of version 1 had negated */
    unsigned port;               /* where it usually sends */
    unsigned greeting_port;
    bool had_gaze_upside_down; /* in records of version 1 */
    bool wants_reminders;      /* the tracker stops unless it is greeted again */
    bool repeats_if_lost;      /* with no face, it sends its last frame over and over */
    bool names_weights;        /* it may send weights under names that Anima does not know */
    bool sends_bones;
    bool sends_distance; /* its FacePositionZ is 0 at the camera, not where the head rests */
    bool shares_port;    /* several senders, each with its own clock, may use one port */
} anima_tracker;

typedef struct {
    const anima_tracker *tracker;
    anima_socket_address listen, to, from;
    bool mirror, normalised;
    bool reversed[3]; /* the head's yaw, pitch and roll */
    anima_mapping_settings tuning;
} anima_input_settings;

extern const anima_field anima_input_add_fields[], anima_input_set_fields[];

const anima_tracker *anima_input_tracker(const anima_device_params *document);

/* The settings point into the params, which must outlive them. */
anima_status anima_input_settings_read(anima_device_params *document,
                                       anima_input_settings *settings, anima_error *err);

/* Fails, with the nearest id, if a mapping is for a parameter that the model lacks. */
anima_status anima_input_settings_check(const anima_input_settings *settings,
                                        const anima_model *model, anima_error *err);

#endif
