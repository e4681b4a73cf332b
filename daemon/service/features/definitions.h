/* What defined motions and blends mean for the other features that name a motion. */
#ifndef ANIMA_DAEMON_SERVICE_FEATURES_DEFINITIONS_H
#define ANIMA_DAEMON_SERVICE_FEATURES_DEFINITIONS_H

#include "daemon/service/document/feature.h"

/* The `read_clip` callback of the world's config: parses a motion that a client has defined. */
anima_status anima_read_given_clip(anima_given_clip *given, anima_error *err);

/* Writes a motion's name as `key`, and `from` if the name alone would mean another motion. */
void anima_write_motion_name(const anima_avatar *avatar, const char *key, const char *name,
                             const anima_playlist *playlist, anima_out *out);

/* If the motion that `params` name, as `motion` or `idle`, is an unresolved blend, returns that
 * name, and otherwise NULL. Such a blend hides the model's motion of the same name. */
const char *anima_unresolved_blend(const anima_importer *importer, const cJSON *params);

/* Mixes into a stamp what anima_write_motion_name writes for the playlist's own name. */
uint64_t anima_stamp_motion_name(uint64_t stamp, const anima_avatar *avatar,
                                 const anima_playlist *playlist);

/* The stamp of the part that stores a defined motion. */
uint64_t anima_motion_part_stamp(const char *name, const anima_given_clip *given);

#endif
