/* What a parcel holds, and its format. For pack.c and unpack.c. */
#ifndef ANIMA_DAEMON_CLUSTER_MIGRATION_FORMAT_H
#define ANIMA_DAEMON_CLUSTER_MIGRATION_FORMAT_H

#include "daemon/service/dispatch/dispatch.h"

typedef struct {
    const char *method, *params, *token;
    uint64_t connection, play;
} anima_bundled_call;

typedef struct {
    anima_bundled_call call;
    anima_tick tick;
    uint64_t order; /* only to sort them by */
    bool stored, orphaned;
} anima_bundled_command;

typedef struct {
    anima_bundled_call call;
    double time;
} anima_bundled_cue;

/* It borrows its texts, `state` and `audio`. */
typedef struct {
    anima_tick tick;
    const char *record; /* the avatar's, as the store has it; NULL if there is no avatar */
    uint64_t owner;     /* these three are its tenancy's */
    bool passing, driven;
    ANIMA_LIST(anima_bundled_command) commands; /* in order of arrival */
    anima_creation_ticks promises;
    ANIMA_LIST(anima_past_key) keys;

    /* What stands in for the record where the avatar can go on exactly: */
    const char *state; /* from anima_avatar_serialize; NULL unless it is in the world */
    uint32_t state_size;
    ANIMA_LIST(anima_bundled_cue) cues;
    const char *audio; /* the state of its speech's decoder */
    uint32_t audio_size;
} anima_avatar_bundle;

void anima_wire_contents(anima_archive *wire, anima_avatar_bundle *contents);
void anima_avatar_bundle_free(anima_avatar_bundle *contents);

#endif
