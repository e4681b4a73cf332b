/* The limits that the service puts on its clients. The world's own limits are in anima_limits. */
#ifndef ANIMA_DAEMON_SERVICE_BASE_LIMITS_H
#define ANIMA_DAEMON_SERVICE_BASE_LIMITS_H

#include <stdint.h>

typedef struct {
    uint32_t message_bytes, nesting, batch; /* one message's size, JSON depth and requests */
    uint32_t reply_bytes;   /* once a batch's reply is this long, its other requests are refused */
    uint32_t name_bytes;    /* the longest new name, `key` or `id` */
    uint32_t waiting;       /* requests whose answer is still to come */
    uint32_t waiting_bytes; /* the text of the messages in the inbox, and likewise their trees */
    uint32_t tick_work;     /* of one batch's changes, or of what is due at one tick (rpc/work.h) */
    uint32_t avatar_defined_bytes,
        defined_bytes;                   /* defined motions and blends, as they are baked */
    uint32_t scheduled, scheduled_bytes; /* commands that wait for their tick */
    uint32_t keys, key_bytes; /* past either, the oldest key and its reply are forgotten */
    uint32_t request_rate;    /* requests a second, for each token or tokenless connection */
    uint32_t tokens;
    uint32_t token_share; /* the percentage of each shared limit that one token may use */
} anima_service_limits;

#define ANIMA_DEFAULT_SERVICE_LIMITS                                                               \
    ((anima_service_limits){.message_bytes = 4 << 20,                                              \
                            .nesting = 64,                                                         \
                            .batch = 10000,                                                        \
                            .reply_bytes = 64 << 20,                                               \
                            .name_bytes = 256,                                                     \
                            .waiting = 20000,                                                      \
                            .waiting_bytes = 256 << 20,                                            \
                            .tick_work = 70000,                                                    \
                            .avatar_defined_bytes = 128 << 20,                                     \
                            .defined_bytes = 1 << 30,                                              \
                            .scheduled = 100000,                                                   \
                            .scheduled_bytes = 64 << 20,                                           \
                            .keys = 100000,                                                        \
                            .key_bytes = 32 << 20,                                                 \
                            .request_rate = 1000000,                                               \
                            .tokens = 10000,                                                       \
                            .token_share = 50})

#endif
