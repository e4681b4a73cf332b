/* Writes a frame as JSON, from an avatar's description and a row of its numbers. Streams, the
 * publish socket, replies and `simulate` all use this writer, so they give the same text. */
#ifndef ANIMA_PROTOCOL_FRAME_H
#define ANIMA_PROTOCOL_FRAME_H

#include "core/base/tick.h"
#include "core/model/model.h"
#include "protocol/description.h"
#include "protocol/json_out.h"

/* The members that frames and events share. */
typedef struct {
    const char *avatar;
    anima_tick tick;
    uint64_t epoch;
    uint64_t revision; /* left out if 0 */
} anima_origin;

/* Opens an object, and writes the members common to an avatar's events. `time` is in seconds. */
void anima_begin_event(const char *name, const anima_origin *origin, double time, anima_out *out);

/* Writes a whole frame, as one object. */
void anima_write_frame(const anima_origin *origin, const anima_description *description,
                       const float *row, anima_out *out);

/* Writes the members of a frame from `params` on. */
void anima_write_frame_values(const anima_description *description, const float *row,
                              anima_out *out);

/* Writes the members `t`, `r` and `s`. */
void anima_write_transform(const anima_transform *transform, anima_out *out);

/* The id of the parameter or part in a slot, or NULL if the slot holds something else. */
const char *anima_slot_id(const anima_model *model, uint32_t slot);

#endif
