/* Follows one performer through a tracker's packets: which to believe, whether a face is seen, and
 * what it shows once calibrated and mirrored. It reads no clock: `now` is in seconds. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_TRACKING_STATE_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_TRACKING_STATE_H

#include "daemon/adapters/tracking/packet_order.h"

/* A zeroed one has seen nothing. */
typedef struct {
    anima_mocap_frame shown, held; /* as sent; `held` waits to be committed */
    bool changed;                  /* since the owner last cleared this */
    bool commits;                  /* the sender has been known to */
    bool seen, denied;             /* a face has come; the last sender says that it has none */
    double fresh_at, heard_at;     /* when a face last came, and a face or word of none */
    anima_sender senders[ANIMA_MAX_SENDERS];
} anima_tracking_state;

/* False if it came out of turn, and was ignored. */
bool anima_tracking_state_update(anima_tracking_state *state, const anima_sample *sample,
                                 double now);

bool anima_tracking_state_has_face(const anima_tracking_state *state, double now);

/* The face as it is now, to be taken for the resting one. */
anima_signals anima_tracking_state_neutral(const anima_tracking_state *state);

void anima_tracking_state_frame(const anima_tracking_state *state, const anima_signals *neutral,
                                bool mirror, anima_mocap_frame *mocap);

#endif
