/* Explains why a parameter has its value: which stages wrote to it, and what each made of it. */
#ifndef ANIMA_RUNTIME_EXPLAIN_H
#define ANIMA_RUNTIME_EXPLAIN_H

#include "core/runtime/types.h"

/* The name of a stage, by its index in the order of the tick; "store" is first. NULL after the last
 * stage that writes rows. */
const char *anima_world_stage_name(const anima_world *world, unsigned stage);

/* Whether the stage counts as the source of a value that it writes, even if the value is
 * unchanged. */
bool anima_world_stage_holds(const anima_world *world, unsigned stage);

/* The same two, for a world that has only the built-in stages. */
const char *anima_stage_name(unsigned stage);
bool anima_stage_holds(unsigned stage);

/* Has the next step record the avatar's row after each stage. Steps record nothing unless asked. */
anima_status anima_trace_next_step(anima_avatar *avatar, anima_error *err);

/* The row after a stage of the last step, or NULL if that step was not traced. */
const float *anima_traced_row(const anima_avatar *avatar, unsigned stage);

typedef struct {
    const char *name; /* of the motion, drive source or expression; else of the stage */
    uint64_t play;    /* or 0 */
} anima_writer;

/* Lists what is writing to a slot in a stage now. Fills up to `capacity` writers, and returns how
 * many it filled. */
size_t anima_stage_writers(const anima_avatar *avatar, unsigned stage, uint32_t slot,
                           anima_writer *writers, size_t capacity);

#endif
