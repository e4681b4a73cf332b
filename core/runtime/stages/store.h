/* The store: the row of values that each tick starts from. Commands write to it, at once or through
 * a tween, and so do Live2D's motions. An avatar can also keep named copies of it. */
#ifndef ANIMA_RUNTIME_STORE_H
#define ANIMA_RUNTIME_STORE_H

#include "core/runtime/types.h"

typedef struct {
    uint32_t slot;
    float from, to;
    anima_tick start;
    anima_transition transition;
} anima_tween;

typedef ANIMA_LIST(anima_tween) anima_tweens;

typedef struct {
    char *name;
    anima_value *values;
    uint32_t count;
    uint64_t stamp; /* unique in the world, and new whenever the copy changes */
} anima_copy;

typedef ANIMA_LIST(anima_copy) anima_copies;

/* Sets values, fitted to their ranges. Each value ends any tween on its slot. */
anima_status anima_store_set(anima_avatar *avatar, const anima_value *values, uint32_t count,
                             anima_transition transition, anima_error *err);

/* As anima_store_set, with no transition. A value beyond its range is remembered as given, in case
 * a reload widens the range. */
anima_status anima_store_import(anima_avatar *avatar, const anima_value *values, uint32_t count,
                                anima_error *err);

/* In the next three, `only` picks slots, and NULL means all. Saving replaces any copy of the same
 * name. */
anima_status anima_store_save(anima_avatar *avatar, const char *name, const anima_slots *only,
                              anima_error *err);
anima_status anima_store_restore(anima_avatar *avatar, const char *name, const anima_slots *only,
                                 anima_transition transition, anima_error *err);
anima_status anima_store_reset(anima_avatar *avatar, const anima_slots *only,
                               anima_transition transition, anima_error *err);

/* Makes a named copy of the given values instead of the stored ones. */
anima_status anima_store_put_copy(anima_avatar *avatar, const char *name, const anima_value *values,
                                  uint32_t count, anima_error *err);
anima_status anima_store_delete(anima_avatar *avatar, const char *name, anima_error *err);

#endif
