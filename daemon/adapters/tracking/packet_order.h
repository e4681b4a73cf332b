/* Detects a tracker's packets that arrive late or twice. It reads no clock: `now` is in seconds.
 * Start each of these structs zeroed. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_PACKET_ORDER_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_PACKET_ORDER_H

#include "daemon/adapters/tracking/mocap_frame.h"

typedef struct {
    bool known;
    double newest;     /* on the sender's clock */
    double newest_at;  /* when that time arrived, on the daemon's clock */
    unsigned late_run; /* late packets in a row; many mean that the sender has restarted */
} anima_sender_clock;

/* One sender's clocks. Each OSC bundle of a frame has its own stamp, and a sender need not send
 * bundles in that order. So the face's stamps are compared only with the face's, and the body's
 * with the body's. */
typedef struct {
    anima_sender_clock frames, face, body;
    double stale_until; /* packets with no time belong to a late frame until then */
} anima_packet_order;

bool anima_packet_is_late(anima_packet_order *order, const anima_sample *sample, double now);

/* Several programs may send to one port, such as one for the body and one for the face. */
enum { ANIMA_MAX_SENDERS = 8 };

typedef struct {
    uint64_t id;
    double heard_at, gave_at; /* its last packet, and its last with weights or bones */
    anima_packet_order order;
    bool gives;  /* its weights or bones are being shown */
    bool denies; /* it reports that it sees no face */
} anima_packet_sender;

/* Finds a sender by its id, and notes that it was heard from. A new sender replaces the one that
 * has been silent the longest. */
anima_packet_sender *anima_packet_sender_touch(anima_packet_sender senders[ANIMA_MAX_SENDERS],
                                               uint64_t id, double now);

/* Whether any sender that was streaming weights or bones has sent none since `since`. Each is
 * reported once. A sender with no clock is left out, since it may be a script that sends a value
 * only once. */
bool anima_packet_senders_note_stopped(anima_packet_sender senders[ANIMA_MAX_SENDERS],
                                       double since);

/* Hashes of recent frames, which find repeats from a tracker that sends no times. */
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
