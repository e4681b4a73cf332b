/* Breath: slow sine waves added to a few parameters. A parameter that a .vtube.json marks with
 * UseBreathing is instead swept through its range, in the drives stage, as if a tracker moved
 * it. */
#ifndef ANIMA_RUNTIME_BREATH_H
#define ANIMA_RUNTIME_BREATH_H

#include "core/runtime/types.h"

enum { ANIMA_MAX_BREATH_WAVES = 32 };

typedef struct {
    uint32_t slot;
    float offset, amplitude;
    double period; /* seconds, at least 0.001 */
    uint64_t step; /* set by the runtime: the share of a period in one tick, in 2^-64ths */
} anima_breath_wave;

typedef struct {
    const anima_breath_wave *waves;
    uint32_t wave_count;
    bool enabled;
    bool own_waves; /* `waves` are a command's, on the heap, and not the pool's */
} anima_breath;

/* How far a .vtube.json's UseBreathing has swept at the coming tick: from 0 to 1, and back. */
float anima_breath_depth(const anima_avatar *avatar);

/* `waves` may be NULL to keep the present waves. */
anima_status anima_breath_set(anima_avatar *avatar, bool enabled, const anima_breath_wave *waves,
                              uint32_t count, anima_error *err);

#endif
