/* The state of one tracked person, built up from a tracker's packets: the newest value of each
 * signal and bone, and whether a face is seen. It reads no clock: `now` is in seconds. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_TRACKING_STATE_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_TRACKING_STATE_H

#include "daemon/adapters/tracking/packet_order.h"

/* Start from a zeroed state. */
typedef struct {
    anima_mocap_frame shown, held; /* as sent; `held` waits to be committed */
    bool changed;                  /* set by an update, and cleared by the caller */
    bool commits;                  /* the sender commits its weights, so they wait in `held` */
    bool seen, denied;             /* a face has arrived; the last sender reported no face */
    double fresh_at, heard_at;     /* last face; last face or report of no face */
    anima_packet_sender senders[ANIMA_MAX_SENDERS];
} anima_tracking_state;

/* Merges a packet in. Returns false if the packet came late, and was ignored. */
bool anima_tracking_state_update(anima_tracking_state *state, const anima_sample *sample,
                                 double now);

bool anima_tracking_state_has_face(const anima_tracking_state *state, double now);

/* Returns the face as it is now, for a calibration to keep as the resting face. */
anima_signals anima_tracking_state_neutral(const anima_tracking_state *state);

/* Writes the current frame: calibrated against `neutral`, mirrored if asked, and with its derived
 * signals. */
void anima_tracking_state_frame(const anima_tracking_state *state, const anima_signals *neutral,
                                bool mirror, anima_mocap_frame *mocap);

#endif
