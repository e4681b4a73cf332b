/* The limits of streams, and what they have used. */
#ifndef ANIMA_DAEMON_STREAMS_BASE_LIMITS_H
#define ANIMA_DAEMON_STREAMS_BASE_LIMITS_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t streams;
    uint32_t watches; /* avatars in all streams together */
    /* For each stream: */
    uint32_t avatars, patterns, pulls;
    size_t event_bytes;
    double heartbeat, reset_after, close_after; /* seconds */
    /* The budget of each sender for one second. A unit is about the cost of reading one number. */
    double work;
} anima_stream_limits;

#define ANIMA_DEFAULT_STREAM_LIMITS                                                                \
    ((anima_stream_limits){.streams = 10000,                                                       \
                           .watches = 250000,                                                      \
                           .avatars = 10000,                                                       \
                           .patterns = 64,                                                         \
                           .pulls = 64,                                                            \
                           .event_bytes = 16 << 20,                                                \
                           .heartbeat = 15,                                                        \
                           .reset_after = 30,                                                      \
                           .close_after = 120,                                                     \
                           .work = 150e6})

#define ANIMA_MIN_STREAM_RATE 0.01
#define ANIMA_MAX_CREDIT 1000000

typedef struct {
    uint32_t streams, watches, pulls;
    uint64_t messages, bytes;
    uint64_t encodings; /* poses encoded; the renderers of one sender share each encoding */
    uint64_t resets;
    uint64_t direct_pulls; /* requests that a sender took without the service seeing them */
} anima_stream_counts;

#endif
