/* Follows one performer through a tracker's packets: which to believe, whether a face is seen, and
 * what it shows once calibrated and mirrored. It reads no clock: `now` is in seconds. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_TRACKING_STATE_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_TRACKING_STATE_H

#include "daemon/adapters/tracking/packet_order.h"

/* A zeroed one has seen nothing. */
typedef struct {
    anima_performance shown, held; /* as sent; `held` waits to be committed */
    bool changed;                  /* since the owner last cleared this */
    bool commits;                  /* the sender has been known to */
    bool seen, denied;             /* a face has come; the last sender says that it has none */
    double fresh_at, heard_at;     /* when a face last came, and a face or word of none */
    anima_sender senders[ANIMA_MAX_SENDERS];
} anima_performer;

/* False if it came out of turn, and was ignored. */
bool anima_performer_hear(anima_performer *performer, const anima_sample *sample, double now);

bool anima_performer_is_seen(const anima_performer *performer, double now);

/* The face as it is now, to be taken for the resting one. */
anima_signals anima_performer_neutral(const anima_performer *performer);

void anima_performer_show(const anima_performer *performer, const anima_signals *neutral,
                          bool mirror, anima_performance *performance);

#endif
