/* Frames and events as JSON. */
#ifndef ANIMA_PROTOCOL_FRAME_H
#define ANIMA_PROTOCOL_FRAME_H

#include "core/anima.h"
#include "daemon/cluster/membership/map.h"
#include "protocol/json_out.h"

/* The tick of the newest frame; 0 before the first. */
anima_tick anima_frame_tick(const anima_world *world);

/* The members of a frame from `params` on. */
void anima_write_frame_values(const anima_avatar *avatar, anima_out *out);

/* The members `t`, `r` and `s`. */
void anima_write_transform(const anima_transform *transform, anima_out *out);

/* Members of a frame: a joint or a prop, a channel, and `place`. */
void anima_write_placed(const char *name, const anima_transform *transform, anima_out *out);
void anima_write_channel(const char *name, const float *value, uint32_t width, bool boolean,
                         anima_out *out);
void anima_write_place(anima_place place, anima_out *out);

/* The members that frames and events share. */
typedef struct {
    const char *avatar;
    anima_tick tick;
    uint64_t epoch;
    uint64_t revision; /* left out if 0 */
} anima_origin;

void anima_write_origin(const anima_origin *origin, anima_out *out);

/* The revision at which the avatar's owner took it; 0 if there is no map, or no such name in it. */
uint64_t anima_revision_of(const anima_map *map, const char *avatar);

/* The id of the parameter or part in a slot, or NULL if it holds something else. */
const char *anima_slot_id(const anima_model *model, uint32_t slot);

#endif
