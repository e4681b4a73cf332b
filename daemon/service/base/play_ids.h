/* Translates play ids between the world, which counts them from 1, and clients, who see them with
 * an offset that depends on the epoch. So an id from before a restart never names a new play. */
#ifndef ANIMA_DAEMON_SERVICE_BASE_PLAY_IDS_H
#define ANIMA_DAEMON_SERVICE_BASE_PLAY_IDS_H

#include "core/anima.h"
#include "protocol/json_out.h"

/* The members are private. */
typedef struct {
    uint64_t offset;
    uint64_t newest; /* the highest of the world's ids that a client may have seen */
} anima_play_ids;

anima_play_ids anima_play_ids_of_epoch(uint64_t epoch);

/* Moves the offset into the world's own counter, so that a play keeps one id in every world that
 * its avatar passes through. Call before any play starts. */
void anima_play_ids_make_global(anima_play_ids *ids, anima_world *world);

/* Returns the id that clients see for one of the world's. */
uint64_t anima_play_id_for_client(const anima_play_ids *ids, uint64_t play);

/* Lets clients name every play of the world up to this one. */
void anima_play_ids_publish(anima_play_ids *ids, uint64_t play);

/* Publishes one of the world's ids, and writes it as the member `play`. */
void anima_write_play_id(anima_play_ids *ids, uint64_t play, anima_out *out);

/* Translates a client's id to the world's. It refuses an id that was never published. */
anima_status anima_play_id_from_client(const anima_play_ids *ids, uint64_t id, uint64_t *play,
                                       anima_error *err);

#endif
