/* Snapshots are all that streams, the publish socket, VMC outputs and the relay see of an avatar.
 *
 * Nothing here changes once it has been handed to a reader, and nothing points to a live avatar, so
 * a reader may keep it across later ticks, a reload or the avatar's removal. References are counted
 * atomically. Each retain and release function accepts NULL. */
#ifndef ANIMA_DAEMON_STREAMS_BASE_SNAPSHOT_H
#define ANIMA_DAEMON_STREAMS_BASE_SNAPSHOT_H

#include "core/base/arena.h"
#include "core/base/list.h"
#include "core/model/model.h"
#include "protocol/frame.h"

#include <stdatomic.h>

/* Shared bytes: an event's JSON, an avatar's name, or a message from another node. */
typedef struct {
    atomic_uint references;
    anima_tick tick; /* the bytes are not used before this tick's frame exists */
    size_t size;
    char text[]; /* ends in a NUL */
} anima_blob;

/* Returns a copy with one reference, or NULL when memory runs out. */
anima_blob *anima_blob_new(anima_tick tick, const char *text, size_t size);
anima_blob *anima_blob_retain(anima_blob *blob);
void anima_blob_release(anima_blob *blob);

/* What an event means for the readers of its avatar. Nodes send these values to each other. */
typedef enum {
    ANIMA_EFFECT_NONE,
    ANIMA_EFFECT_SPAWNED,
    ANIMA_EFFECT_REMOVED,
    ANIMA_EFFECT_LOST, /* stands for events that the avatar's owner can no longer send */
} anima_event_effect;

/* The description that an avatar's snapshots share, until a reload or a command changes it. */
typedef struct anima_shared_description {
    atomic_uint references;
    anima_description description;
    uint32_t width;       /* floats in a row */
    uint32_t extra_width; /* floats after the row, which only a VMC output asks for */
    anima_arena arena;

    /* The rest is unused for another node's avatar. The avatars of one model all retain one base,
     * which describes the model alone, and borrow its parameters, parts and joints. A model's count
     * is not atomic, so the maker of a base keeps a reference until no other is left, and then
     * releases the model on the world's thread. */
    const anima_model *model;
    struct anima_shared_description *base;

    char avatar[]; /* its name is kept here, so that most descriptions need no arena */
} anima_shared_description;

/* Returns an empty description for its maker to fill in, with a copy of the name in `avatar`, or
 * NULL when memory runs out. */
anima_shared_description *anima_shared_description_new(const char *avatar);
anima_shared_description *anima_shared_description_retain(anima_shared_description *shared);
void anima_shared_description_release(anima_shared_description *shared);

/* Whether a description has this binary encoding. False for NULL, and when memory runs out. */
bool anima_is_encoded_as(const anima_shared_description *shared, const void *bytes, size_t size);

/* One avatar as one tick left it. */
typedef struct {
    atomic_uint references;
    anima_shared_description *shared;
    anima_tick tick;
    uint64_t revision; /* at which the avatar's node took it; 0 outside a cluster */
    float row[];       /* laid out by the description */
} anima_snapshot;

anima_snapshot *anima_snapshot_retain(anima_snapshot *snapshot);
void anima_snapshot_release(anima_snapshot *snapshot);

static inline void anima_snapshot_write_frame(const anima_snapshot *snapshot, uint64_t epoch,
                                              anima_out *out)
{
    const anima_description *description = &snapshot->shared->description;
    anima_origin origin = {description->avatar, snapshot->tick, epoch, snapshot->revision};
    anima_write_frame(&origin, description, snapshot->row, out);
}

/* Where the maker of one avatar's snapshots gets their memory. The pool reuses a snapshot that no
 * reader holds any more, so a steady stream allocates nothing. A zeroed pool is empty. */
typedef struct {
    anima_shared_description *shared; /* of every snapshot in the pool */
    anima_snapshot *newest;           /* NULL until one has been made with that description */
    ANIMA_LIST(anima_snapshot *) all;
} anima_snapshot_pool;

/* Empties the pool, which takes over the caller's reference to `shared`. NULL frees the pool. */
void anima_snapshot_pool_reset(anima_snapshot_pool *pool, anima_shared_description *shared);

/* Makes a new `newest` and returns its row for the caller to fill. NULL when memory runs out. */
float *anima_snapshot_pool_add(anima_snapshot_pool *pool, anima_tick tick, uint64_t revision);

#endif
