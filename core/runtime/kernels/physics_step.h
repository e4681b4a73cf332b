/* The physics kernel, in which each lane is an avatar. Part of kernels.c.
 * Each root, link and output is taken for the whole block at once, so that narrow vectors share the
 * cost of reading the plan, and have each other's work to overlap with. */
#ifndef ANIMA_CORE_RUNTIME_KERNELS_PHYSICS_STEP_H
#define ANIMA_CORE_RUNTIME_KERNELS_PHYSICS_STEP_H

#include "core/runtime/kernels/columns.h"
#include "core/runtime/kernels/trig.h"

/* What a root hands down to its links in one step. */
enum { GRAVITY_X, GRAVITY_Y, SWING_COS, SWING_SIN, PULL_SIZE };

typedef struct {
    const anima_physics_plan *plan;
    anima_lanes *state, *inputs, *nodes, *angles, *last_angles;
    anima_lanes *given;   /* each source as the rows have it */
    anima_lanes *current; /* each source as the next chain will read it */
    anima_lanes *pulls;
    const anima_lanes *forces; /* as the job has them */
    anima_prefetcher *prefetcher;
    float *rows;
    size_t row_size;
    float step;
    bool in_step; /* one step a tick, so that no time is ever left over */
} physics_context;

typedef struct {
    wide x, y;
} point;

/* Which lanes take a step: those with at least `step` seconds left over. When `all` is true, the
 * compiler leaves the selects out. */
typedef struct {
    bool all;
    const anima_lanes *remainder;
    float step;
} stepping;

WIDE_INLINE mask is_due(stepping who, size_t lane)
{
    return at_most(splat(who.step), get(who.remainder, lane));
}

WIDE_INLINE void update(stepping who, anima_lanes *cell, size_t lane, wide value)
{
    put(cell, lane, who.all ? value : pick(is_due(who, lane), value, get(cell, lane)));
}

WIDE_INLINE anima_lanes *node_at(const physics_context *s, size_t node)
{
    return &s->nodes[node * ANIMA_NODE_SIZE];
}

WIDE_INLINE point place_of(const anima_lanes *node, size_t lane)
{
    return (point){get(&node[ANIMA_NODE_X], lane), get(&node[ANIMA_NODE_Y], lane)};
}

WIDE_INLINE point from_to(point from, point to)
{
    return (point){to.x - from.x, to.y - from.y};
}

/* Nearly a rotation, but the new y is computed from the new x. Models are tuned to that. */
WIDE_INLINE point skew(point p, wide cos, wide sin)
{
    wide x = p.x * cos - p.y * sin;
    return (point){x, x * sin + p.y * cos};
}

WIDE_INLINE void add_term(const physics_context *s, anima_plan_term term, anima_lanes *sum)
{
    const anima_plan_source source = s->plan->sources[term.source];
    EACH_VECTOR (lane) {
        wide value =
            clamp(get(&s->current[term.source], lane), splat(source.low), splat(source.high));
        wide z = (value - source.middle) * source.inverse_half_range;
        wide push = term.rest + z * pick(less(splat(0), z), splat(term.above), splat(term.below));
        put(sum, lane, get(sum, lane) + push);
    }
}

WIDE_INLINE void step_root(const physics_context *s, size_t index, stepping who)
{
    const anima_plan_root root = s->plan->roots[index];
    anima_lanes sums[ANIMA_AXES];
    EACH_VECTOR (lane)
        for (size_t axis = 0; axis < ANIMA_AXES; axis++)
            put(&sums[axis], lane, splat(0));
    for (size_t i = root.first_term; i < root.first_term + root.term_count; i++)
        add_term(s, s->plan->terms[i], &sums[s->plan->terms[i].axis]);

    anima_lanes *node = node_at(s, index), *pull = &s->pulls[index * PULL_SIZE];
    EACH_VECTOR (lane) {
        anima_prefetch_some(s->prefetcher);
        wide tilt = wrap_turns(get(&sums[ANIMA_AXIS_ANGLE], lane) * (1.0F / 360));
        wide sin = sine(tilt), cos = cosine(tilt);
        wide swung = wrap_turns(get(&node[ANIMA_NODE_TILT], lane) - tilt) * 0.2F;
        point shift = {get(&sums[ANIMA_AXIS_X], lane), get(&sums[ANIMA_AXIS_Y], lane)};
        point at = skew(shift, cos, -sin);
        update(who, &node[ANIMA_NODE_X], lane, at.x);
        update(who, &node[ANIMA_NODE_Y], lane, at.y);
        update(who, &node[ANIMA_NODE_TILT], lane, tilt);
        put(&pull[GRAVITY_X], lane, sin);
        put(&pull[GRAVITY_Y], lane, cos);
        put(&pull[SWING_COS], lane, cosine(swung));
        put(&pull[SWING_SIN], lane, small_sine(swung));
    }
}

/* A link moves in two halves, each taken for many links in a row. Their chains of dependent
 * operations are then short enough for the processor to overlap. */
enum { LINKS_AT_ONCE = 8 };

typedef struct {
    anima_lanes x, y; /* the link's unconstrained position, relative to its parent */
    anima_lanes length;
} reach;

/* The wind on a link: two anima_lanes, x and then y. */
WIDE_INLINE const anima_lanes *wind_on(const physics_context *s, const anima_plan_link *link)
{
    return s->forces ? &s->forces[(size_t)link->group * ANIMA_FORCES + ANIMA_FORCE_WIND_X]
                     : &s->state[ANIMA_PHYSICS_WIND_X];
}

WIDE_INLINE void find_reach(const physics_context *s, const anima_plan_link *link,
                            const anima_lanes *node, bool windy, reach *wanted)
{
    const anima_lanes *pull = &s->pulls[(size_t)link->root * PULL_SIZE];
    const anima_lanes *parent = node_at(s, link->parent);
    float d = link->delay * (s->step * 30); /* delays count in frames at 30 Hz */
    wide fall = splat(link->acceleration * d * d);
    EACH_VECTOR (lane) {
        point gravity = {get(&pull[GRAVITY_X], lane), get(&pull[GRAVITY_Y], lane)};
        point push = {get(&node[ANIMA_NODE_VX], lane) + gravity.x * fall,
                      get(&node[ANIMA_NODE_VY], lane) + gravity.y * fall};
        if (__builtin_expect(windy, 0)) {
            push.x += get(&wind_on(s, link)[0], lane) * (d * d);
            push.y += get(&wind_on(s, link)[1], lane) * (d * d);
        }
        point arm = skew(from_to(place_of(parent, lane), place_of(node, lane)),
                         get(&pull[SWING_COS], lane), get(&pull[SWING_SIN], lane));
        arm = (point){arm.x + push.x, arm.y + push.y};
        wide square = arm.x * arm.x + arm.y * arm.y;
        mask aimless = equal(square, splat(0));
        if (__builtin_expect(bits_of(aimless) != 0, 0)) {
            arm = (point){pick(aimless, gravity.x, arm.x), pick(aimless, gravity.y, arm.y)};
            square = pick(aimless, splat(1), square);
        }
        put(&wanted->x, lane, arm.x);
        put(&wanted->y, lane, arm.y);
        put(&wanted->length, lane, root_of(square));
    }
}

WIDE_INLINE void move_link(const physics_context *s, const anima_plan_link *link, anima_lanes *node,
                           const reach *wanted, stepping who)
{
    const anima_lanes *parent = node_at(s, link->parent);
    wide radius = splat(link->radius), mobility = splat(link->mobility), snap = splat(link->snap);
    EACH_VECTOR (lane) {
        wide stretch = radius / get(&wanted->length, lane);
        point now = place_of(parent, lane);
        now.x += get(&wanted->x, lane) * stretch;
        now.y += get(&wanted->y, lane) * stretch;
        now.x = pick(less(magnitude(now.x), snap), splat(0), now.x);
        point moved = from_to(place_of(node, lane), now);
        update(who, &node[ANIMA_NODE_X], lane, now.x);
        update(who, &node[ANIMA_NODE_Y], lane, now.y);
        update(who, &node[ANIMA_NODE_VX], lane, moved.x * mobility);
        update(who, &node[ANIMA_NODE_VY], lane, moved.y * mobility);
    }
}

WIDE_INLINE bool is_windy(const physics_context *s)
{
    unsigned calm = ALL_LANES;
    EACH_VECTOR (lane)
        calm &= bits_of(equal(magnitude(get(&s->state[ANIMA_PHYSICS_WIND_X], lane)) +
                                  magnitude(get(&s->state[ANIMA_PHYSICS_WIND_Y], lane)),
                              splat(0)));
    return calm != ALL_LANES;
}

WIDE_INLINE void step_links(const physics_context *s, size_t first, size_t end, stepping who)
{
    bool windy = s->forces || is_windy(s);
    for (size_t count; first < end; first += count) {
        reach wanted[LINKS_AT_ONCE];
        const anima_plan_link *links = &s->plan->links[first];
        anima_lanes *nodes = node_at(s, s->plan->root_count + first);
        count = links->level_end - first;
        count = count < LINKS_AT_ONCE ? count : LINKS_AT_ONCE;
        for (size_t i = 0; i < count; i++) {
            anima_prefetch_some(s->prefetcher);
            find_reach(s, &links[i], &nodes[i * ANIMA_NODE_SIZE], windy, &wanted[i]);
        }
        for (size_t i = 0; i < count; i++) {
            anima_prefetch_some(s->prefetcher);
            move_link(s, &links[i], &nodes[i * ANIMA_NODE_SIZE], &wanted[i], who);
        }
    }
}

/* A link of no length counts as pointing along x. */
WIDE_INLINE point with_direction(point p)
{
    return (point){pick(equal(magnitude(p.x) + magnitude(p.y), splat(0)), splat(1), p.x), p.y};
}

WIDE_INLINE wide scaled_output(const anima_plan_output *output, wide angle)
{
    return clamp(angle * output->scale, splat(output->low), splat(output->high));
}

/* The sine and cosine of the bend at an output's link, both times the two links' lengths. */
WIDE_INLINE point bend_at(const physics_context *s, const anima_plan_output *output, size_t lane)
{
    point parent = place_of(node_at(s, output->parent), lane);
    point lower = from_to(parent, place_of(node_at(s, output->node), lane));
    point upper = {splat(0), splat(1)};
    if (output->grandparent != ANIMA_NO_INDEX)
        upper = from_to(place_of(node_at(s, output->grandparent), lane), parent);
    if (__builtin_expect(output->pointlike, 0)) {
        lower = with_direction(lower);
        upper = with_direction(upper);
    }
    return (point){upper.x * lower.x + upper.y * lower.y, upper.x * lower.y - upper.y * lower.x};
}

/* Hair seldom bends far, and then half of an arctangent's work can be saved. Fills `halfway` with
 * the tangents of the bend and returns false, or with its angles and returns true. */
WIDE_INLINE bool measure_bend(const physics_context *s, const anima_plan_output *output,
                              anima_lanes *halfway)
{
    unsigned shallow = ALL_LANES;
    wide tangents[ANIMA_BLOCK / ANIMA_LANES];
    EACH_VECTOR (lane) {
        point bend = bend_at(s, output, lane);
        shallow &= bits_of(is_shallow(bend.y, bend.x));
        tangents[lane / ANIMA_LANES] = bend.y / bend.x;
    }
    EACH_VECTOR (lane)
        put(halfway, lane, tangents[lane / ANIMA_LANES]);
    if (__builtin_expect(shallow == ALL_LANES, 1))
        return false;
    EACH_VECTOR (lane) {
        point bend = bend_at(s, output, lane);
        put(halfway, lane, arctangent(bend.y, bend.x));
    }
    return true;
}

WIDE_INLINE void keep_angle(const physics_context *s, size_t index, const anima_lanes *halfway,
                            bool steep, stepping who)
{
    const anima_plan_output *output = &s->plan->outputs[index];
    wide sign = splat(output->sign);
    size_t strength = (size_t)output->group * ANIMA_FORCES + ANIMA_FORCE_STRENGTH;
    EACH_VECTOR (lane) {
        wide angle = steep ? get(halfway, lane) : small_arctangent(get(halfway, lane));
        if (s->forces)
            angle = angle * get(&s->forces[strength], lane);
        angle = angle * sign + 0.0F; /* never -0, which the two arctangents give differently */
        update(who, &s->angles[index], lane, angle);
    }
    if (__builtin_expect(output->source == ANIMA_NO_INDEX, 1))
        return;
    anima_lanes *current = &s->current[output->source];
    EACH_VECTOR (lane)
        put(current, lane,
            mix(get(current, lane), scaled_output(output, get(&s->angles[index], lane)),
                splat(output->weight)));
}

/* Outputs too are computed in two passes, for the same reason as links. */
WIDE_INLINE void step_outputs(const physics_context *s, size_t first, size_t end, stepping who)
{
    for (size_t count; first < end; first += count) {
        enum { AT_ONCE = 16 };
        anima_lanes halfway[AT_ONCE];
        bool steep[AT_ONCE];
        count = end - first < AT_ONCE ? end - first : AT_ONCE;
        for (size_t i = 0; i < count; i++) {
            anima_prefetch_some(s->prefetcher);
            steep[i] = measure_bend(s, &s->plan->outputs[first + i], &halfway[i]);
        }
        for (size_t i = 0; i < count; i++) {
            anima_prefetch_some(s->prefetcher);
            keep_angle(s, first + i, &halfway[i], steep[i], who);
        }
    }
}

/* Each step moves the inputs by its share of the way to this tick's. */
WIDE_INLINE void step_inputs(const physics_context *s, stepping who)
{
    EACH_VECTOR (lane) {
        wide share = pick(is_due(who, lane), s->step / get(who.remainder, lane), splat(0));
        for (size_t i = 0; i < s->plan->source_count; i++) {
            wide input = mix(get(&s->inputs[i], lane), get(&s->given[i], lane), share);
            update(who, &s->inputs[i], lane, input);
            put(&s->current[i], lane, input);
        }
    }
}

WIDE_INLINE void step_chains(const physics_context *s, stepping who)
{
    const anima_physics_plan *plan = s->plan;
    step_inputs(s, who);
    for (size_t i = 0; !s->in_step && i < plan->output_count; i++)
        EACH_VECTOR (lane)
            update(who, &s->last_angles[i], lane, get(&s->angles[i], lane));
    anima_plan_wave done = {0};
    for (uint32_t i = 0; i < plan->wave_count; done = plan->waves[i++]) {
        for (size_t root = done.root_end; root < plan->waves[i].root_end; root++)
            step_root(s, root, who);
        step_links(s, done.link_end, plan->waves[i].link_end, who);
        step_outputs(s, done.output_end, plan->waves[i].output_end, who);
    }
}

/* Out of line, so that each has the registers to itself. The first is for a block with no forces,
 * and the compiler leaves their code out of it. */
static __attribute__((noinline)) void step_all(const physics_context *given, stepping who)
{
    physics_context s = *given;
    s.forces = NULL;
    who.all = true;
    step_chains(&s, who);
}

static __attribute__((noinline)) void step_some(const physics_context *given, stepping who)
{
    const physics_context s = *given;
    who.all = false;
    step_chains(&s, who);
}

/* Time is counted in floats on purpose: their rounding decides on which tick a step falls. */
WIDE_INLINE void take_steps(const physics_context *s)
{
    anima_lanes *remainder = &s->state[ANIMA_PHYSICS_REMAINDER];
    const stepping who = {.remainder = remainder, .step = s->step};
    for (;;) {
        unsigned due = 0;
        EACH_VECTOR (lane)
            due |= bits_of(is_due(who, lane)) << lane;
        if (due == 0)
            return;
        (due == ANIMA_WHOLE_BLOCK && !s->forces ? step_all : step_some)(s, who);
        EACH_VECTOR (lane) {
            update(who, &s->state[ANIMA_PHYSICS_HAS_STEPPED], lane, splat(1));
            update(who, remainder, lane, get(remainder, lane) - s->step);
        }
    }
}

/* `share` is how far this tick lies between the last two steps. If it is NULL, the newest angle is
 * used as it is. */
WIDE_INLINE wide output_value(const physics_context *s, size_t index, size_t lane,
                              const anima_lanes *share)
{
    wide angle = get(&s->angles[index], lane);
    if (share) {
        wide last = get(&s->last_angles[index], lane);
        angle = last + (angle - last) * get(share, lane);
    }
    return scaled_output(&s->plan->outputs[index], angle);
}

WIDE_INLINE void write_outputs(const physics_context *s, const anima_lanes *share, unsigned lanes)
{
    for (size_t i = 0; lanes != 0 && i < s->plan->output_count; i++) {
        const anima_plan_output *output = &s->plan->outputs[i];
        anima_prefetch_some(s->prefetcher);
        if (output->leads_four && lanes == ANIMA_WHOLE_BLOCK) {
            EACH_VECTOR (lane)
                scatter_four(s->rows + lane * s->row_size, s->row_size, output->slot,
                             output_value(s, i, lane, share), output_value(s, i + 1, lane, share),
                             output_value(s, i + 2, lane, share),
                             output_value(s, i + 3, lane, share));
            i += 3;
            continue;
        }
        EACH_VECTOR (lane) {
            float *rows = s->rows + lane * s->row_size;
            wide value = output_value(s, i, lane, share);
            if (output->weight != 1) {
                wide old = gather(rows, s->row_size, output->slot);
                value = clamp(old + (value - old) * output->weight, splat(output->low),
                              splat(output->high));
            }
            scatter(rows, s->row_size, output->slot, value, lanes >> lane & ALL_LANES);
        }
    }
}

WIDE_INLINE mask flag(const physics_context *s, size_t which, size_t lane)
{
    return equal(get(&s->state[which], lane), splat(1));
}

WIDE_INLINE unsigned flagged(const physics_context *s, size_t which)
{
    unsigned lanes = 0;
    EACH_VECTOR (lane)
        lanes |= bits_of(flag(s, which, lane)) << lane;
    return lanes;
}

WIDE_INLINE void begin_tick(const physics_context *s, float tick)
{
    anima_lanes *remainder = &s->state[ANIMA_PHYSICS_REMAINDER];
    EACH_VECTOR (lane) {
        mask has_inputs = flag(s, ANIMA_PHYSICS_HAS_INPUTS, lane);
        for (size_t i = 0; i < s->plan->source_count; i++) {
            wide given =
                gather(s->rows + lane * s->row_size, s->row_size, s->plan->sources[i].slot);
            put(&s->given[i], lane, given);
            put(&s->inputs[i], lane, pick(has_inputs, get(&s->inputs[i], lane), given));
        }
        put(remainder, lane,
            pick(flag(s, ANIMA_PHYSICS_ENABLED, lane), get(remainder, lane) + tick, splat(0)));
    }
    s->state[ANIMA_PHYSICS_HAS_INPUTS] = s->state[ANIMA_PHYSICS_ENABLED];
}

/* The lanes whose inputs have yet to reach the rows'. */
WIDE_INLINE unsigned lanes_behind(const physics_context *s)
{
    unsigned behind = 0;
    for (size_t i = 0; i < s->plan->source_count; i++)
        EACH_VECTOR (lane)
            behind |=
                (bits_of(equal(get(&s->inputs[i], lane), get(&s->given[i], lane))) ^ ALL_LANES)
                << lane;
    return behind;
}

static bool step_physics(const anima_physics_job *job)
{
    const anima_physics_plan *plan = job->plan;
    const physics_context s = {.plan = plan,
                               .state = job->state,
                               .inputs = &job->state[ANIMA_PHYSICS_INPUTS],
                               .nodes = &job->state[anima_physics_node_at(plan, 0)],
                               .angles = &job->state[anima_physics_angles_at(plan)],
                               .last_angles = &job->state[anima_physics_last_angles_at(plan)],
                               .prefetcher = job->prefetcher,
                               .given = job->scratch,
                               .current = &job->scratch[plan->source_count],
                               .pulls = &job->scratch[2 * (size_t)plan->source_count],
                               .forces = job->forces,
                               .rows = job->rows,
                               .row_size = job->row_size,
                               .step = job->step,
                               .in_step = job->step == job->tick};
    unsigned enabled = flagged(&s, ANIMA_PHYSICS_ENABLED);
    if (enabled == 0)
        return true;
    begin_tick(&s, job->tick);
    /* A frame shows the state one step back. With one step in each tick, the angles still hold that
     * state here, so the earlier angles need not be kept. */
    if (s.in_step)
        write_outputs(&s, NULL, enabled);
    take_steps(&s);
    if (!s.in_step) {
        anima_lanes share;
        EACH_VECTOR (lane)
            put(&share, lane, get(&s.state[ANIMA_PHYSICS_REMAINDER], lane) / s.step);
        write_outputs(&s, &share, enabled & flagged(&s, ANIMA_PHYSICS_HAS_STEPPED));
    }
    return (lanes_behind(&s) & enabled) == 0;
}

#endif
