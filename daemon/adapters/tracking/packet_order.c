/* Compares packets' times with their senders' clocks, and remembers recent frames. */
#include "daemon/adapters/tracking/packet_order.h"

/* A sender's clock has been set back if this many packets in a row, over this long, are late.
 * No packet is held against a sender for longer, so that its face is not lost meanwhile. */
#define RESTART_SECONDS 0.75
enum { RESTART_PACKETS = 4 };

/* The packets of one frame come within this time. */
#define FRAME_SECONDS 0.1

/* A time further behind than this is no late frame's, but that of another clock. */
#define LONGEST_DELAY 2.0

static bool is_behind(anima_sender_clock *clock, double time, double now)
{
    if (clock->known && time < clock->newest &&
        (++clock->late_run < RESTART_PACKETS || now - clock->newest_at < RESTART_SECONDS))
        return true;
    *clock = (anima_sender_clock){.known = true, .newest = time, .newest_at = now};
    return false;
}

static bool is_late_by_time(anima_packet_order *order, const anima_sample *sample, double now)
{
    bool late = is_behind(&order->frames, sample->time, now);
    bool delayed = late && order->frames.newest - sample->time <= LONGEST_DELAY;
    order->stale_until = delayed ? now + FRAME_SECONDS : 0;
    return late;
}

static bool is_late_by_stamp(anima_packet_order *order, const anima_sample *sample, double now)
{
    bool face = sample->holds && is_behind(&order->face, sample->stamp, now);
    bool body = sample->mocap.body.given && is_behind(&order->body, sample->stamp, now);
    return face || body;
}

bool anima_packet_is_late(anima_packet_order *order, const anima_sample *sample, double now)
{
    if (!sample->timed && sample->stamp == 0)
        return now < order->stale_until;
    bool by_time = sample->timed && is_late_by_time(order, sample, now);
    bool by_stamp = sample->stamp > 0 && is_late_by_stamp(order, sample, now);
    return by_time || by_stamp;
}

anima_packet_sender *anima_packet_sender_touch(anima_packet_sender senders[ANIMA_MAX_SENDERS],
                                               uint64_t id, double now)
{
    anima_packet_sender *chosen = senders;
    for (int i = 1; i < ANIMA_MAX_SENDERS && chosen->id != id; i++)
        if (senders[i].id == id || senders[i].heard_at < chosen->heard_at)
            chosen = &senders[i];
    if (chosen->id != id)
        *chosen = (anima_packet_sender){.id = id};
    chosen->heard_at = now;
    return chosen;
}

bool anima_packet_senders_note_stopped(anima_packet_sender senders[ANIMA_MAX_SENDERS], double since)
{
    bool any = false;
    for (int i = 0; i < ANIMA_MAX_SENDERS; i++) {
        if (senders[i].gives && senders[i].order.frames.known && senders[i].gave_at < since) {
            senders[i].gives = false;
            any = true;
        }
    }
    return any;
}

anima_frame_novelty anima_recent_frames_note(anima_recent_frames *recent, uint64_t digest,
                                             double now)
{
    if (recent->frames[recent->newest].digest == digest)
        return ANIMA_FRAME_UNCHANGED;
    for (unsigned i = 0; i < ANIMA_REMEMBERED_FRAMES; i++)
        if (recent->frames[i].digest == digest && now < recent->frames[i].until)
            return ANIMA_FRAME_OLDER;
    recent->newest = (recent->newest + 1) % ANIMA_REMEMBERED_FRAMES;
    recent->frames[recent->newest].digest = digest;
    recent->frames[recent->newest].until = now + RESTART_SECONDS;
    return ANIMA_FRAME_NEW;
}
