/* Reading and writing one slot of many rows, and the kernels that need no more than that.
 * Each lane is an avatar. Part of kernels.c. */
#ifndef ANIMA_RUNTIME_COLUMNS_H
#define ANIMA_RUNTIME_COLUMNS_H

#include "core/runtime/kernels/kernels.h"
#include "core/runtime/kernels/trig.h"

/* Goes through a block, with `lane` as the first of each vector. */
#define EACH_VECTOR(lane)                                                                          \
    _Pragma("GCC unroll 2") for (size_t lane = 0; (lane) < ANIMA_BLOCK; (lane) += ANIMA_LANES)

WIDE_INLINE wide get(const anima_lanes *cell, size_t lane)
{
    return load(&cell->of[lane]);
}

WIDE_INLINE void put(anima_lanes *cell, size_t lane, wide value)
{
    store(&cell->of[lane], value);
}

WIDE_INLINE wide gather(const float *rows, size_t row_size, size_t slot)
{
    const float *at = rows + slot;
#define ROW(n) at[(n)*row_size]
#if ANIMA_LANES == 1
    return ROW(0);
#elif ANIMA_LANES == 4
    return (wide){ROW(0), ROW(1), ROW(2), ROW(3)};
#elif ANIMA_LANES == 8
    return (wide){ROW(0), ROW(1), ROW(2), ROW(3), ROW(4), ROW(5), ROW(6), ROW(7)};
#else
    return (wide){ROW(0), ROW(1), ROW(2),  ROW(3),  ROW(4),  ROW(5),  ROW(6),  ROW(7),
                  ROW(8), ROW(9), ROW(10), ROW(11), ROW(12), ROW(13), ROW(14), ROW(15)};
#endif
#undef ROW
}

WIDE_INLINE void scatter(float *rows, size_t row_size, size_t slot, wide value, unsigned lanes)
{
    float column[ANIMA_LANES], *place = rows + slot;
    store(column, value);
    if (lanes == ALL_LANES) {
#pragma GCC unroll 16
        for (size_t lane = 0; lane < ANIMA_LANES; lane++)
            place[lane * row_size] = column[lane];
        return;
    }
    for (; lanes; lanes &= lanes - 1)
        place[__builtin_ctz(lanes) * row_size] = column[__builtin_ctz(lanes)];
}

#if ANIMA_LANES > 1
/* Transposes the 4 by 4 matrix that each four lanes of the four vectors make. */
WIDE_INLINE void transpose_fours(wide v[4])
{
    /* Within each four lanes: picks two of x and then two of y. */
#define FOUR(at, i, j) (at) + (i), (at) + (j), ANIMA_LANES + (at) + (i), ANIMA_LANES + (at) + (j)
#if ANIMA_LANES == 4
#define PICK(x, y, i, j) __builtin_shufflevector(x, y, FOUR(0, i, j))
#elif ANIMA_LANES == 8
#define PICK(x, y, i, j) __builtin_shufflevector(x, y, FOUR(0, i, j), FOUR(4, i, j))
#else
#define PICK(x, y, i, j)                                                                           \
    __builtin_shufflevector(x, y, FOUR(0, i, j), FOUR(4, i, j), FOUR(8, i, j), FOUR(12, i, j))
#endif
    wide ab01 = PICK(v[0], v[1], 0, 1), ab23 = PICK(v[0], v[1], 2, 3);
    wide cd01 = PICK(v[2], v[3], 0, 1), cd23 = PICK(v[2], v[3], 2, 3);
    v[0] = PICK(ab01, cd01, 0, 2);
    v[1] = PICK(ab01, cd01, 1, 3);
    v[2] = PICK(ab23, cd23, 0, 2);
    v[3] = PICK(ab23, cd23, 1, 3);
#undef PICK
#undef FOUR
}
#endif

/* These read and write four neighbouring slots of every lane. Transposing in registers saves most
 * of the loads and stores. */
WIDE_INLINE void gather_four(const float *rows, size_t row_size, size_t slot, wide four[4])
{
#if ANIMA_LANES == 1
    (void)row_size;
    memcpy(four, &rows[slot], 4 * sizeof *rows);
#else
#pragma GCC unroll 4
    for (size_t lane = 0; lane < 4; lane++)
        four[lane] = load_fours(&rows[lane * row_size + slot], 4 * row_size);
    transpose_fours(four);
#endif
}

WIDE_INLINE void scatter_four(float *rows, size_t row_size, size_t slot, wide a, wide b, wide c,
                              wide d)
{
    wide four[4] = {a, b, c, d};
#if ANIMA_LANES == 1
    (void)row_size;
    memcpy(&rows[slot], four, 4 * sizeof *rows);
#else
    transpose_fours(four);
#pragma GCC unroll 4
    for (size_t lane = 0; lane < 4; lane++)
        store_fours(&rows[lane * row_size + slot], 4 * row_size, four[lane]);
#endif
}

WIDE_INLINE unsigned lanes_from(const anima_columns *columns, size_t first)
{
    return columns->lanes >> first & ALL_LANES;
}

WIDE_INLINE void add_to_column(const anima_columns *columns, size_t first, size_t slot, wide amount)
{
    float *rows = columns->rows + first * columns->row_size;
    anima_prefetch_some(columns->prefetcher);
    if (columns->held)
        amount = amount * (1.0F - get(&columns->held[slot], first));
    wide sum = gather(rows, columns->row_size, slot) + amount;
    scatter(rows, columns->row_size, slot,
            clamp(sum, splat(columns->low[slot]), splat(columns->high[slot])),
            lanes_from(columns, first));
}

static void add_amounts(const anima_columns *given, anima_slots slots, const anima_lanes *amounts)
{
    const anima_columns columns = *given;
    for (size_t lane = 0; lane < ANIMA_BLOCK; lane += ANIMA_LANES)
        for (uint32_t i = 0; lanes_from(&columns, lane) && i < slots.count; i++)
            add_to_column(&columns, lane, slots.slots[i], get(amounts, lane));
}

static void add_look(const anima_columns *given, const anima_look_term *terms, uint32_t count,
                     const anima_lanes point[2])
{
    const anima_columns columns = *given;
    for (size_t lane = 0; lane < ANIMA_BLOCK; lane += ANIMA_LANES) {
        wide x = load(&point[0].of[lane]), y = load(&point[1].of[lane]);
        for (uint32_t i = 0; lanes_from(&columns, lane) && i < count; i++)
            add_to_column(&columns, lane, terms[i].slot,
                          terms[i].x * x + terms[i].y * y + terms[i].xy * x * y);
    }
}

WIDE_INLINE wide wave_height(const anima_breath_wave *wave, const int32_t *phases)
{
    float turns[ANIMA_LANES];
    for (int lane = 0; lane < ANIMA_LANES; lane++)
        turns[lane] = (float)phases[lane];
    return wave->offset + wave->amplitude * sine(load(turns) * 0x1p-32F);
}

static void add_breath(const anima_columns *given, const anima_breath_wave *waves, uint32_t count,
                       const anima_phases *phases)
{
    const anima_columns columns = *given;
    for (size_t lane = 0; lane < ANIMA_BLOCK; lane += ANIMA_LANES)
        for (uint32_t i = 0; lanes_from(&columns, lane) && i < count; i++)
            add_to_column(&columns, lane, waves[i].slot,
                          wave_height(&waves[i], &phases[i].of[lane]));
}

#endif
