/* A pack is up to ANIMA_PACK curves for neighbouring slots, one in each vector lane, recut so that
 * they share their key times. Sampling them all then takes one search and one vector cubic. */
#ifndef ANIMA_MODEL_PACK_H
#define ANIMA_MODEL_PACK_H

#include "core/base/maths.h"
#include "core/model/model.h"

/* The time between two of a pack's shared keys. */
typedef struct {
    double start;          /* seconds */
    double inverse_length; /* 0 for the last span, which has no end */
} anima_span;

/* Each lane's value over a span is c[0] + u·(c[1] + u·(c[2] + u·c[3])), for u from 0 to 1. */
typedef struct {
    _Alignas(64) float c[4][ANIMA_PACK];
} anima_cubics;

typedef struct {
    /* A lane is blended with the weight `weighted` * (the play's weight) + `direct`. Both are 0 in
     * a lane that has no curve. */
    _Alignas(64) float weighted[ANIMA_PACK];
    float direct[ANIMA_PACK];
    /* The cubics continue past a curve's last key, back to its first value, for plays that loop. In
     * a play that does not loop, a lane instead holds `last_value` from the span `closing_span`
     * on. */
    float closing_span[ANIMA_PACK], last_value[ANIMA_PACK];
    float fade_in[ANIMA_PACK], fade_out[ANIMA_PACK]; /* seconds; negative to use the play's */
} anima_pack_lanes;

typedef struct {
    const anima_pack_lanes *lanes;
    const anima_cubics *cubics;
    const anima_span *spans;
    /* An index by time: the span at the start of each of cell_count + 1 even steps. */
    const uint32_t *cells;
    double cells_per_second, cell_count;
    uint32_t first_slot, span_count;
    uint32_t first_closing_span; /* the least closing_span of any lane */
} anima_pack;

typedef struct {
    const anima_curve *curve; /* NULL for an empty lane */
    double tolerance;         /* how far a cubic may stray from a free Bézier */
    bool direct;              /* written with no fade or weight */
} anima_pack_source;

/* Whether a few cubics for each key can follow this curve. If not, leave the curve out of the
 * packs. `lap` is the length of a loop in seconds, or 0. */
bool anima_pack_suits(const anima_pack_source *source, double lap);

/* Builds a pack in `arena`. Subtracts the spans that it makes from *span_budget, and fails with
 * ANIMA_LIMIT if that runs out. */
anima_status anima_pack_bake(const anima_pack_source sources[ANIMA_PACK], double lap,
                             anima_arena *arena, uint32_t *span_budget, anima_pack *pack,
                             anima_error *err);

/* The span in force at `time`, which must not be negative. */
static inline uint32_t anima_pack_locate(const anima_pack *pack, double time)
{
    time += ANIMA_INSTANT;
    double cell = time * pack->cells_per_second;
    const uint32_t *bounds =
        &pack->cells[(int32_t)(cell < pack->cell_count ? cell : pack->cell_count)];
    uint32_t low = bounds[0], high = bounds[1];
    while (__builtin_expect(high - low > 1, 0)) {
        uint32_t middle = (low + high + 1) / 2;
        if (pack->spans[middle].start <= time)
            low = middle;
        else
            high = middle - 1;
    }
    /* A branch here would often be mispredicted, and only after a cache miss. */
    return low + ((high - low) & (pack->spans[high].start <= time));
}

#endif
