/* Turns a live avatar into the description and the row that every frame is written from. */
#ifndef ANIMA_DAEMON_SERVICE_SNAPSHOT_DESCRIBE_H
#define ANIMA_DAEMON_SERVICE_SNAPSHOT_DESCRIBE_H

#include "core/anima.h"
#include "daemon/streams/base/snapshot.h"

/* The tick of the newest frame; 0 before the first. */
static inline anima_tick anima_frame_tick(const anima_world *world)
{
    anima_tick next = anima_world_tick(world);
    return next > 0 ? next - 1 : 0;
}

/* The descriptions of models that are in use. The list must outlive them. */
typedef ANIMA_LIST(anima_shared_description *) anima_description_bases;

/* Frees the bases that no avatar's description uses any more, and releases their models. */
void anima_description_bases_sweep(anima_description_bases *bases);

/* The result has one reference and does not point to the avatar. NULL when memory runs out. */
anima_shared_description *anima_describe_avatar(const anima_avatar *avatar,
                                                anima_description_bases *bases);

/* A hash of all that commands can change in the description while the model stays the same. */
uint64_t anima_description_hash(const anima_avatar *avatar);

/* Copies the avatar's newest frame into a row, as its description lays that out. */
void anima_copy_row(const anima_avatar *avatar, float *row);

/* Writes the avatar's newest frame as a JSON object. If `origin` is NULL, it writes only the
 * members from `params` on, into an object that is already open. */
void anima_write_avatar_frame(const anima_avatar *avatar, const anima_origin *origin,
                              anima_out *out);

#endif
