/* Kernels in which each lane is a curve of one clip. Part of kernels.c. */
#ifndef ANIMA_RUNTIME_SAMPLING_H
#define ANIMA_RUNTIME_SAMPLING_H

#include "core/runtime/kernels/kernels.h"
#include "core/runtime/kernels/trig.h"

typedef struct {
    const anima_cubics *cubics;
    float along;   /* from 0 to 1 */
    float span;    /* the span's index, as a float that lanes can compare */
    bool constant; /* no lane ever moves */
    bool holding;  /* some lane is past its last key, and does not loop */
} pack_position;

WIDE_INLINE float along_span(const anima_span *span, double time)
{
    float along = (float)((time - span->start) * span->inverse_length);
    return along > 0 ? along : 0;
}

WIDE_INLINE wide cubic_at(const anima_cubics *cubics, int lane, wide u)
{
    const float(*c)[ANIMA_PACK] = cubics->c;
    return load(&c[0][lane]) +
           u * (load(&c[1][lane]) + u * (load(&c[2][lane]) + u * load(&c[3][lane])));
}

WIDE_INLINE pack_position position_at(const anima_pack *pack, uint32_t span, double time, bool loop)
{
    if (pack->span_count == 1)
        return (pack_position){.cubics = pack->cubics, .constant = true};
    return (pack_position){.cubics = &pack->cubics[span],
                           .along = along_span(&pack->spans[span], time),
                           .span = (float)span,
                           .holding = !loop && span >= pack->first_closing_span};
}

WIDE_INLINE pack_position position_in(const anima_pack *pack, double time, bool loop)
{
    return position_at(pack, pack->span_count > 1 ? anima_pack_locate(pack, time) : 0, time, loop);
}

WIDE_INLINE wide sample_lanes(const anima_pack *pack, pack_position at, int lane)
{
    if (at.constant)
        return load(&at.cubics->c[0][lane]);
    wide x = cubic_at(at.cubics, lane, splat(at.along));
    if (at.holding)
        x = pick(at_most(load(&pack->lanes->closing_span[lane]), splat(at.span)),
                 load(&pack->lanes->last_value[lane]), x);
    return x;
}

static void sample_packs(const anima_motion *motion, double time, bool loop, float *row)
{
    for (uint32_t i = 0; i < motion->pack_count; i++) {
        const anima_pack *pack = &motion->packs[i];
        pack_position at = position_in(pack, time, loop);
        for (int lane = 0; lane < ANIMA_PACK; lane += ANIMA_LANES)
            store(&row[pack->first_slot + lane], sample_lanes(pack, at, lane));
    }
}

WIDE_INLINE wide own_or(wide length, float elapsed, float plays)
{
    return pick(less(length, splat(0)), splat(plays), ramp(splat(elapsed), length));
}

WIDE_INLINE void mix_packs_with(const anima_mix_job *job, bool own_in, bool own_out, bool adjusted)
{
    const anima_pack *pack = job->motion->packs, *end = pack + job->pack_count;
    float *row = job->row;
    const float *low = job->low, *high = job->high;
    double time = job->time;
    bool loop = job->loop;
    wide plays_weight = splat(job->weight * job->in * job->out);
    for (; pack < end; pack++) {
        const anima_pack_lanes *lanes = pack->lanes;
        pack_position at = position_in(pack, time, loop);
        size_t slot = pack->first_slot;
        for (int lane = 0; lane < ANIMA_PACK; lane += ANIMA_LANES, slot += ANIMA_LANES) {
            wide x = sample_lanes(pack, at, lane), weight = plays_weight;
            if (adjusted)
                x = x * load(&job->gain[slot]) + load(&job->bias[slot]);
            if (own_in || own_out)
                weight = job->weight *
                         (own_in ? own_or(load(&lanes->fade_in[lane]), job->age, job->in)
                                 : splat(job->in)) *
                         (own_out ? own_or(load(&lanes->fade_out[lane]), job->remaining, job->out)
                                  : splat(job->out));
            weight = weight * load(&lanes->weighted[lane]) + load(&lanes->direct[lane]);
            store(&row[slot],
                  clamp(mix(load(&row[slot]), x, weight), load(&low[slot]), load(&high[slot])));
        }
    }
}

typedef struct {
    const anima_cubics *cubics;
    const anima_pack_lanes *lanes;
    float *row;
    uint32_t first_slot;
    float along, weight;
} located_pack;

/* The direct lanes are constant, so here they count as having no curve. */
WIDE_INLINE void mix_located(const located_pack *found, size_t count, const float *low,
                             const float *high, anima_prefetcher *prefetcher)
{
    for (const located_pack *end = found + count; found < end; found++) {
        anima_prefetch_some(prefetcher);
        const anima_cubics *cubics = found->cubics;
        const float *weighted = found->lanes->weighted;
        float *row = found->row;
        size_t slot = found->first_slot;
        wide u = splat(found->along), weight = splat(found->weight);
#pragma GCC unroll 4
        for (int lane = 0; lane < ANIMA_PACK; lane += ANIMA_LANES) {
            wide x = mix(load(&row[slot + lane]), cubic_at(cubics, lane, u),
                         weight * load(&weighted[lane]));
            store(&row[slot + lane], clamp(x, load(&low[slot + lane]), load(&high[slot + lane])));
        }
    }
}

enum { PACKS_AT_ONCE = 128 };

/* Also prefetches the span's cubics. */
WIDE_INLINE uint32_t find_span(const anima_pack *pack, double time)
{
    uint32_t span = anima_pack_locate(pack, time);
    anima_prefetch_range(&pack->cubics[span], 0, sizeof(anima_cubics));
    return span;
}

/* Finds many spans before it samples any, so that their cache misses overlap. */
static void mix_moving_packs(const anima_moving_job *jobs, size_t count, const float *low,
                             const float *high, anima_prefetcher *prefetcher)
{
    located_pack found[PACKS_AT_ONCE];
    size_t waiting = 0;
    for (const anima_moving_job *job = jobs; job < jobs + count; job++) {
        const anima_pack *pack = job->motion->packs, *end = pack + job->motion->moving_pack_count;
        double time = job->time;
        for (; pack < end; pack++) {
            if (waiting == PACKS_AT_ONCE) {
                mix_located(found, waiting, low, high, prefetcher);
                waiting = 0;
            }
            uint32_t span = find_span(pack, time);
            found[waiting++] = (located_pack){&pack->cubics[span],
                                              pack->lanes,
                                              job->row,
                                              pack->first_slot,
                                              along_span(&pack->spans[span], time),
                                              job->weight};
        }
    }
    mix_located(found, waiting, low, high, prefetcher);
}

typedef struct {
    const anima_pack *pack;
    const anima_lone_job *job;
    uint32_t span;
} lone_pack;

WIDE_INLINE void mix_lone_lanes(const lone_pack *found, pack_position at, anima_slot_rows slots)
{
    const anima_pack *pack = found->pack;
    const anima_pack_lanes *lanes = pack->lanes;
    float *row = found->job->row, weight = found->job->weight;
    size_t slot = pack->first_slot;
#pragma GCC unroll 2
    for (int lane = 0; lane < ANIMA_PACK; lane += ANIMA_LANES, slot += ANIMA_LANES) {
        wide sample = sample_lanes(pack, at, lane), old = load(&row[slot]);
        wide x = sample * load(&slots.gain[slot]) + load(&slots.bias[slot]);
        if (weight != 1)
            x = old + (x - old) * weight;
        x = clamp(x, load(&slots.low[slot]), load(&slots.high[slot]));
        x = pick(less(splat(0), load(&lanes->weighted[lane])), x, old);
        store(&row[slot], pick(less(splat(0), load(&lanes->direct[lane])), sample, x));
    }
}

static void mix_lone_located(const lone_pack *found, size_t count, anima_slot_rows slots)
{
    for (const lone_pack *end = found + count; found < end; found++)
        mix_lone_lanes(found,
                       position_at(found->pack, found->span, found->job->time, found->job->loop),
                       slots);
}

/* This too finds many spans before it samples any. */
static void mix_lone_packs(const anima_lone_job *jobs, size_t count, const anima_slot_rows *slots)
{
    lone_pack found[PACKS_AT_ONCE];
    size_t waiting = 0;
    for (const anima_lone_job *job = jobs; job < jobs + count; job++) {
        const anima_pack *pack = job->motion->packs, *end = pack + job->motion->pack_count;
        for (; pack < end && pack->first_slot < job->end_slot; pack++) {
            if (waiting == PACKS_AT_ONCE) {
                mix_lone_located(found, waiting, *slots);
                waiting = 0;
            }
            uint32_t span = pack->span_count > 1 ? find_span(pack, job->time) : 0;
            found[waiting++] = (lone_pack){pack, job, span};
        }
    }
    mix_lone_located(found, waiting, *slots);
}

static void mix_packs(const anima_mix_job *job)
{
    if (job->own_in || job->own_out || job->gain)
        mix_packs_with(job, job->own_in, job->own_out, job->gain != NULL);
    else
        mix_packs_with(job, false, false, false);
}

#endif
