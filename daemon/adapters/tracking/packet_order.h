/* Tells which of a tracker's packets came out of turn. It reads no clock: `now` is in seconds.
 * A zeroed one of each type has seen nothing. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_PACKET_ORDER_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_PACKET_ORDER_H

#include "daemon/adapters/tracking/mocap_frame.h"

typedef struct {
    bool known;
    double newest;    /* on the sender's clock */
    double newest_at; /* when that came */
    unsigned late_run;
} anima_sender_clock;

/* Each bundle of a frame has its own stamp, and a sender need not send them in that order, so the
 * face's are compared only with the face's and the body's with the body's. */
typedef struct {
    anima_sender_clock frames, face, body;
    double stale_until; /* packets with no time belong to a late frame until then */
} anima_packet_order;

bool anima_packet_is_late(anima_packet_order *order, const anima_sample *sample, double now);

/* Several programs may send to one port, such as one for the body and one for the face. */
enum { ANIMA_MAX_SENDERS = 8 };

typedef struct {
    uint64_t id;
    double heard_at, gave_at; /* when anything last came from it, and weights or bones */
    anima_packet_order order;
    bool gives;  /* its weights or bones are being shown */
    bool denies; /* it says that it sees no face */
} anima_sender;

/* A new one takes the place of the one that has been silent the longest. */
anima_sender *anima_sender_touch(anima_sender senders[ANIMA_MAX_SENDERS], uint64_t id, double now);

/* Whether a sender that was streaming weights or bones has given none since `since`; true once for
 * each. One with no clock is left out, since it may be a script that sends a value once. */
bool anima_senders_note_stopped(anima_sender senders[ANIMA_MAX_SENDERS], double since);

/* For a tracker with no clock, of which no two true frames are alike. */
enum { ANIMA_REMEMBERED_FRAMES = 64 };

typedef struct {
    struct {
        uint64_t digest;
        double until;
    } frames[ANIMA_REMEMBERED_FRAMES];
    unsigned newest;
} anima_recent_frames;

typedef enum { ANIMA_FRAME_NEW, ANIMA_FRAME_UNCHANGED, ANIMA_FRAME_OLDER } anima_frame_novelty;

/* Remembers the frame if it is new. */
anima_frame_novelty anima_recent_frames_note(anima_recent_frames *recent, uint64_t digest,
                                             double now);

#endif
