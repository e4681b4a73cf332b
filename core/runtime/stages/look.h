/* Look: the head and eyes ease toward a point. */
#ifndef ANIMA_RUNTIME_LOOK_H
#define ANIMA_RUNTIME_LOOK_H

#include "core/runtime/types.h"

enum { ANIMA_MAX_LOOK_TERMS = 32 };

/* Adds x·point.x + y·point.y + xy·point.x·point.y to a slot. */
typedef struct {
    uint32_t slot;
    float x, y, xy;
} anima_look_term;

typedef struct {
    float target[2], point[2], velocity[2];
    const anima_look_term *terms;
    uint32_t term_count;
    bool enabled;
    bool moving;    /* the point has yet to come near the target */
    bool own_terms; /* `terms` are a command's, on the heap, and not the pool's */
    bool has_aim;   /* `target` follows `aim` */
    float aim[3];   /* a point in model space */
} anima_look;

/* Sets the target, from -1 to 1 on each axis. */
void anima_look_at(anima_avatar *avatar, float x, float y);

/* Has a humanoid keep looking toward a point in model space, until the next anima_look_at. */
anima_status anima_look_aim(anima_avatar *avatar, const float point[3], anima_error *err);

/* `terms` may be NULL to keep the present terms. */
anima_status anima_look_set(anima_avatar *avatar, bool enabled, const anima_look_term *terms,
                            uint32_t count, anima_error *err);

#endif
