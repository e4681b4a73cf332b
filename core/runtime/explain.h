/* Why a parameter has the value that it has. */
#ifndef ANIMA_RUNTIME_EXPLAIN_H
#define ANIMA_RUNTIME_EXPLAIN_H

#include "core/runtime/types.h"

/* The stages that write rows, in order: "store" is first. NULL past the last. */
const char *anima_stage_name(unsigned stage);

/* Whether the stage answers for a value that it writes, even if it leaves it as it was. */
bool anima_stage_holds(unsigned stage);

/* Has the next step note the avatar's row after each stage. Ticks keep no such notes unasked. */
anima_status anima_trace_next_step(anima_avatar *avatar, anima_error *err);

/* The row after a stage of the last step, or NULL if that step was not traced. */
const float *anima_traced_row(const anima_avatar *avatar, unsigned stage);

typedef struct {
    const char *name; /* of the motion, drive source or expression; else of the stage */
    uint64_t play;    /* or 0 */
} anima_writer;

/* Who is writing a slot in a stage now. Fills up to `capacity` and returns how many it filled. */
size_t anima_stage_writers(const anima_avatar *avatar, unsigned stage, uint32_t slot,
                           anima_writer *writers, size_t capacity);

#endif
