/* Kernels in which each lane is a curve of one clip. Part of kernels.c. */
#ifndef ANIMA_RUNTIME_SAMPLING_H
#define ANIMA_RUNTIME_SAMPLING_H

#include "core/runtime/kernels/kernels.h"
#include "core/runtime/kernels/trig.h"

typedef struct {
    const anima_cubics *cubics;
    float along;   /* from 0 to 1 */
    float span;    /* as the lanes count them */
    bool constant; /* no lane ever moves */
    bool holding;  /* some lane is past its last key, and does not loop */
} pack_position;

WIDE_INLINE pack_position position_in(const anima_pack *pack, double time, bool loop)
{
    if (pack->span_count == 1)
        return (pack_position){.cubics = pack->cubics, .constant = true};
    uint32_t index = anima_pack_locate(pack, time);
    const anima_span *span = &pack->spans[index];
    double along = (time - span->start) * span->inverse_length;
    return (pack_position){.cubics = &pack->cubics[index],
                           .along = along > 0 ? (float)along : 0,
                           .span = (float)index,
                           .holding = !loop && index >= pack->first_closing_span};
}

WIDE_INLINE wide sample_lanes(const anima_pack *pack, pack_position at, int lane)
{
    const float(*c)[ANIMA_PACK] = at.cubics->c;
    if (at.constant)
        return load(&c[0][lane]);
    wide u = splat(at.along);
    wide x = load(&c[0][lane]) +
             u * (load(&c[1][lane]) + u * (load(&c[2][lane]) + u * load(&c[3][lane])));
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

WIDE_INLINE void mix_packs_with(const anima_mix_job *job, bool own_fades, bool adjusted)
{
    const anima_pack *pack = job->motion->packs, *end = pack + job->motion->pack_count;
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
            if (own_fades)
                weight = job->weight * own_or(load(&lanes->fade_in[lane]), job->age, job->in) *
                         own_or(load(&lanes->fade_out[lane]), job->remaining, job->out);
            weight = weight * load(&lanes->weighted[lane]) + load(&lanes->direct[lane]);
            store(&row[slot],
                  clamp(mix(load(&row[slot]), x, weight), load(&low[slot]), load(&high[slot])));
        }
    }
}

typedef struct {
    const anima_pack *pack;
    const anima_moving_job *job;
    pack_position at;
} located_pack;

WIDE_INLINE void mix_located(const located_pack *found, const float *low, const float *high)
{
    const anima_pack *pack = found->pack;
    const anima_pack_lanes *lanes = pack->lanes;
    pack_position at = found->at;
    float *row = found->job->row + pack->first_slot, weight = found->job->weight;
    at.constant = false;
    low += pack->first_slot;
    high += pack->first_slot;
#pragma GCC unroll 4
    for (int lane = 0; lane < ANIMA_PACK; lane += ANIMA_LANES) {
        /* The direct lanes are constant, so they count as having no curve. */
        wide x = sample_lanes(pack, at, lane), old = load(&row[lane]);
        x = mix(old, x, weight * load(&lanes->weighted[lane]));
        store(&row[lane], clamp(x, load(&low[lane]), load(&high[lane])));
    }
}

/* Finds many spans before it samples any, so that their cache misses overlap. */
static void mix_moving_packs(const anima_moving_job *jobs, size_t count, const float *low,
                             const float *high)
{
    located_pack found[64];
    size_t waiting = 0;
    for (const anima_moving_job *job = jobs; job < jobs + count; job++) {
        const anima_pack *pack = job->motion->packs, *end = pack + job->motion->moving_pack_count;
        for (; pack < end; pack++) {
            if (waiting == ANIMA_COUNT(found))
                while (waiting > 0)
                    mix_located(&found[--waiting], low, high);
            found[waiting] = (located_pack){pack, job, position_in(pack, job->time, job->loop)};
            fetch_early(found[waiting++].at.cubics->c[0], 4 * ANIMA_PACK);
        }
    }
    for (size_t i = 0; i < waiting; i++)
        mix_located(&found[i], low, high);
}

static void mix_packs(const anima_mix_job *job)
{
    if (job->own_fades || job->gain)
        mix_packs_with(job, job->own_fades, job->gain != NULL);
    else
        mix_packs_with(job, false, false);
}

#endif
