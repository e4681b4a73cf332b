/* Lists of slots, and the arithmetic of writing a value to a slot of a row. */
#ifndef ANIMA_RUNTIME_SLOTS_H
#define ANIMA_RUNTIME_SLOTS_H

#include "core/runtime/types.h"

/* Copies an array of structs whose first member is a uint32_t slot or joint, translating that
 * member through `map` unless `map` is NULL. Leaves out the items that map to ANIMA_NO_SLOT, and
 * returns how many were copied. */
uint32_t anima_remap(void *to, const void *from, uint32_t count, size_t size, const uint32_t *map);

/* Makes a copy on the heap, without repeats, translating each slot through `map` unless that is
 * NULL. The copy's `slots` is NULL only if from.slots is, or on failure. */
anima_status anima_slots_copy(anima_slots *to, anima_slots from, const uint32_t *map,
                              anima_error *err);

/* Frees *ids and puts a copy of `with` there. Does nothing if `with` is NULL. */
anima_status anima_slots_replace(anima_slots *ids, const anima_slots *with, anima_error *err);

/* Brings x into the range by whole periods, as for a parameter that repeats. */
float anima_wrap(float x, float low, float high);

/* Brings x into the slot's range. Every write to a row goes through this. */
static inline float anima_fit(const anima_model *model, uint32_t slot, float x)
{
    if (model->any_repeats && slot < model->param_count && model->params[slot].repeats)
        return anima_wrap(x, model->low[slot], model->high[slot]);
    return anima_clamp(x, model->low[slot], model->high[slot]);
}

/* Returns v after x is added to it, multiplies it or replaces it, by a weight from 0 to 1. */
static inline float anima_blended(anima_blend_mode blend, float v, float x, float weight)
{
    if (blend == ANIMA_ADD)
        return v + x * weight;
    return blend == ANIMA_MULTIPLY ? v * anima_mix(1, x, weight) : anima_mix(v, x, weight);
}

#endif
