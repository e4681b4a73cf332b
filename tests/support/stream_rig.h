/* A service with the models `demo` and `arm`, and renderers that pull from it. The rig remembers
 * every frame and event, and a renderer fails the test on any that differs from those. */
#ifndef ANIMA_TESTS_STREAM_RIG_H
#define ANIMA_TESTS_STREAM_RIG_H

#include "daemon/cluster/membership/map.h"
#include "daemon/service/service.h"
#include "protocol/codec/decoder.h"

#include <cjson/cJSON.h>

typedef struct stream_rig {
    anima_service *service;
    anima_arena arena;
    anima_names frames; /* "<tick> <avatar>" to JSON */
    ANIMA_LIST(const char *) events;
    uint64_t connection; /* that requests come over; a renderer's pulls use its opener's */

    /* The rigs of a cluster all keep their frames and events in one, and replies may take time. */
    struct stream_rig *record;
    void (*let_time_pass)(struct stream_rig *record);
    const anima_map *map; /* NULL outside a cluster */
} stream_rig;

/* `limits` may be NULL. */
void rig_start(stream_rig *rig, const anima_stream_limits *limits);
void rig_stop(stream_rig *rig);
void rig_load_models(stream_rig *rig); /* again, as a reload does */
void rig_step(stream_rig *rig, unsigned ticks);
anima_stream_counts rig_counts(const stream_rig *rig);

/* Params are written with ' for ". Gives the error's word, or "ok". */
const char *rig_try(stream_rig *rig, const char *method, const char *params, ...) ANIMA_PRINTF(3);
#define rig_call(...) assert_string_equal(rig_try(__VA_ARGS__), "ok")

enum { RIG_MAX_AVATARS = 16 };

/* What a renderer shows of one avatar. */
typedef struct {
    char name[32]; /* "" in a free place */
    int64_t tick, held;
    unsigned poses;
} rig_shown_avatar;

typedef struct {
    stream_rig *rig;
    uint64_t stream, after, connection;
    anima_decoder *decoder;      /* NULL for JSON */
    ANIMA_LIST(anima_out) inbox; /* answers that have not been applied, oldest first */

    rig_shown_avatar avatars[RIG_MAX_AVATARS];
    uint64_t last_number;
    ANIMA_LIST(bool) taken; /* by index in the rig's events: which have come out of turn */
    uint32_t next_event;    /* likewise */
    unsigned in_flight, messages, descriptions, departures, resets;
    const char *refusal; /* the word of the last error */
} rig_renderer;

/* `params` are those of stream.open, without the format or the braces. The renderer expects every
 * event from now on. */
void rig_open(rig_renderer *renderer, stream_rig *rig, bool binary, const char *params);
void rig_close(rig_renderer *renderer);

void rig_pull(rig_renderer *renderer, uint64_t after, bool chain);

/* A pull for `credit` messages, each of which counts as in flight. */
void rig_grant(rig_renderer *renderer, uint64_t after, bool chain, unsigned credit);

/* Each takes an answer and leaves it in the inbox, or removes it. */
void rig_apply(rig_renderer *renderer, uint32_t index);
void rig_discard(rig_renderer *renderer, uint32_t index);

/* Applies and removes every answer. */
void rig_drain(rig_renderer *renderer);

/* Steps the world while the renderer keeps one pull waiting. */
void rig_follow(rig_renderer *renderer, unsigned ticks);

rig_shown_avatar *rig_shown(rig_renderer *renderer, const char *name); /* or NULL */

/* The renderer shows just the world's avatars, each in its newest pose, and has had every event. */
void rig_assert_up_to_date(rig_renderer *renderer);

#endif
