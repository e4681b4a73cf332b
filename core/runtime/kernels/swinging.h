/* The physics kernel, in which each lane is an avatar. Part of kernels.c. */
#ifndef ANIMA_RUNTIME_SWINGING_H
#define ANIMA_RUNTIME_SWINGING_H

#include "core/runtime/kernels/columns.h"
#include "core/runtime/kernels/trig.h"

/* What a root hands down to its links in one step. */
enum { GRAVITY_X, GRAVITY_Y, SWING_COS, SWING_SIN, PULL_SIZE };

/* Floats of the next block's state: as many as a link and an output take, in all passes. */
enum { FETCHED_PER_LINK = (ANIMA_NODE_SIZE + ANIMA_OUTPUT_SIZE) * ANIMA_LANES };

/* ANIMA_LANES avatars of a block. The pointers lead to the first one's numbers, in arrays of
 * anima_lanes. */
typedef struct {
    const anima_physics_plan *plan;
    float *state, *inputs, *nodes, *outputs;
    float *given;   /* each source as the rows have it */
    float *reading; /* each source as the next chain will read it */
    float *pulls;
    const float *upcoming; /* the next block's nodes, each pass taking its own part of them */
    float *rows;
    size_t row_size;
    float step;
    bool in_step; /* one step a tick, so that no time is ever left over */
} swing;

typedef struct {
    wide x, y;
} point;

WIDE_INLINE float *cell(float *array, size_t index)
{
    return array + index * ANIMA_BLOCK;
}

/* Which lanes take the step. When all do, the compiler leaves the selects out. */
typedef struct {
    bool all;
    mask lanes;
} stepping;

WIDE_INLINE void update(stepping who, float *place, wide value)
{
    store(place, who.all ? value : pick(who.lanes, value, load(place)));
}

WIDE_INLINE point node_point(const swing *s, size_t node)
{
    float *at = cell(s->nodes, node * ANIMA_NODE_SIZE);
    return (point){load(cell(at, ANIMA_NODE_X)), load(cell(at, ANIMA_NODE_Y))};
}

/* Nearly a rotation, but y takes the new x. Models are tuned to that. */
WIDE_INLINE point skew(point p, wide cos, wide sin)
{
    wide x = p.x * cos - p.y * sin;
    return (point){x, x * sin + p.y * cos};
}

WIDE_INLINE void step_root(const swing *s, size_t index, stepping who)
{
    const anima_plan_root *root = &s->plan->roots[index];
    point shift = {splat(0), splat(0)};
    wide degrees = splat(0);
    for (uint32_t i = 0; i < root->term_count; i++) {
        const anima_plan_term *term = &s->plan->terms[root->first_term + i];
        const anima_plan_source *source = &s->plan->sources[term->source];
        wide value =
            clamp(load(cell(s->reading, term->source)), splat(source->low), splat(source->high));
        wide z = (value - source->middle) * source->inverse_half_range;
        wide push =
            term->rest + z * pick(less(splat(0), z), splat(term->above), splat(term->below));
        if (term->axis == ANIMA_AXIS_X)
            shift.x += push;
        else if (term->axis == ANIMA_AXIS_Y)
            shift.y += push;
        else
            degrees += push;
    }
    float *node = cell(s->nodes, index * ANIMA_NODE_SIZE),
          *pull = cell(s->pulls, index * PULL_SIZE);
    wide tilt = wrap_turns(degrees * (1.0F / 360)), sin = sine(tilt), cos = cosine(tilt);
    wide swung = wrap_turns(load(cell(node, ANIMA_NODE_TILT)) - tilt) * 0.2F;
    point at = skew(shift, cos, -sin);
    update(who, cell(node, ANIMA_NODE_X), at.x);
    update(who, cell(node, ANIMA_NODE_Y), at.y);
    update(who, cell(node, ANIMA_NODE_TILT), tilt);
    store(cell(pull, GRAVITY_X), sin);
    store(cell(pull, GRAVITY_Y), cos);
    store(cell(pull, SWING_COS), cosine(swung));
    store(cell(pull, SWING_SIN), small_sine(swung));
}

/* A link moves in two halves, each taken for many links in a row. Their chains of dependent
 * operations are then short enough for the processor to overlap. */
enum { LINKS_AT_ONCE = 8 };

typedef struct {
    point arm; /* where it would like to be, from its parent */
    wide length;
} reach;

WIDE_INLINE reach reach_of(const swing *s, const anima_plan_link *link, float *node, point wind,
                           bool windy)
{
    float *pull = cell(s->pulls, (size_t)link->root * PULL_SIZE);
    float d = link->delay * (s->step * 30); /* delays count in frames at 30 Hz */
    point gravity = {load(cell(pull, GRAVITY_X)), load(cell(pull, GRAVITY_Y))};
    point parent = node_point(s, link->parent);
    wide fall = splat(link->acceleration * d * d);
    point push = {load(cell(node, ANIMA_NODE_VX)) + gravity.x * fall,
                  load(cell(node, ANIMA_NODE_VY)) + gravity.y * fall};
    if (windy)
        push = (point){push.x + wind.x * (d * d), push.y + wind.y * (d * d)};
    point arm = skew((point){load(cell(node, ANIMA_NODE_X)) - parent.x,
                             load(cell(node, ANIMA_NODE_Y)) - parent.y},
                     load(cell(pull, SWING_COS)), load(cell(pull, SWING_SIN)));
    arm = (point){arm.x + push.x, arm.y + push.y};
    wide square = arm.x * arm.x + arm.y * arm.y;
    mask aimless = equal(square, splat(0));
    if (__builtin_expect(bits_of(aimless) != 0, 0)) {
        arm = (point){pick(aimless, gravity.x, arm.x), pick(aimless, gravity.y, arm.y)};
        square = pick(aimless, splat(1), square);
    }
    return (reach){arm, root_of(square)};
}

WIDE_INLINE void move_link(const swing *s, const anima_plan_link *link, float *node,
                           const reach *wanted, stepping who)
{
    point parent = node_point(s, link->parent);
    wide stretch = link->radius / wanted->length, mobility = splat(link->mobility);
    point now = {parent.x + wanted->arm.x * stretch, parent.y + wanted->arm.y * stretch};
    now.x = pick(less(magnitude(now.x), splat(link->snap)), splat(0), now.x);
    update(who, cell(node, ANIMA_NODE_VX), (now.x - load(cell(node, ANIMA_NODE_X))) * mobility);
    update(who, cell(node, ANIMA_NODE_VY), (now.y - load(cell(node, ANIMA_NODE_Y))) * mobility);
    update(who, cell(node, ANIMA_NODE_X), now.x);
    update(who, cell(node, ANIMA_NODE_Y), now.y);
}

WIDE_INLINE void step_links(const swing *s, size_t first, size_t end, stepping who)
{
    const anima_plan_link *links = s->plan->links;
    size_t roots = s->plan->root_count;
    point wind = {load(cell(s->state, ANIMA_PHYSICS_WIND_X)),
                  load(cell(s->state, ANIMA_PHYSICS_WIND_Y))};
    bool windy = bits_of(equal(magnitude(wind.x) + magnitude(wind.y), splat(0))) != ALL_LANES;
    while (first < end) {
        reach wanted[LINKS_AT_ONCE];
        float *nodes = cell(s->nodes, (roots + first) * ANIMA_NODE_SIZE);
        size_t count = links[first].level_end - first;
        count = count < LINKS_AT_ONCE ? count : LINKS_AT_ONCE;
        for (size_t i = 0; i < count; i++) {
            fetch_early(s->upcoming + (first + i) * FETCHED_PER_LINK, FETCHED_PER_LINK);
            wanted[i] =
                reach_of(s, &links[first + i], cell(nodes, i * ANIMA_NODE_SIZE), wind, windy);
        }
        for (size_t i = 0; i < count; i++)
            move_link(s, &links[first + i], cell(nodes, i * ANIMA_NODE_SIZE), &wanted[i], who);
        first += count;
    }
}

/* A link of no length counts as pointing along x. */
WIDE_INLINE point with_direction(point p)
{
    return (point){pick(equal(magnitude(p.x) + magnitude(p.y), splat(0)), splat(1), p.x), p.y};
}

WIDE_INLINE wide scaled(const anima_plan_output *output, wide angle)
{
    return clamp(angle * output->scale, splat(output->low), splat(output->high));
}

/* The sine and cosine of the bend at an output's link, both times the two links' lengths. */
WIDE_INLINE point bend_at(const swing *s, const anima_plan_output *output)
{
    point node = node_point(s, output->node), parent = node_point(s, output->parent);
    point lower = {node.x - parent.x, node.y - parent.y}, upper = {splat(0), splat(1)};
    if (output->grandparent != ANIMA_NO_INDEX) {
        point grandparent = node_point(s, output->grandparent);
        upper = (point){parent.x - grandparent.x, parent.y - grandparent.y};
    }
    if (__builtin_expect(output->pointlike, 0)) {
        lower = with_direction(lower);
        upper = with_direction(upper);
    }
    return (point){upper.x * lower.x + upper.y * lower.y, upper.x * lower.y - upper.y * lower.x};
}

WIDE_INLINE void keep_output(const swing *s, size_t index, wide angle, stepping who)
{
    const anima_plan_output *output = &s->plan->outputs[index];
    float *kept = cell(s->outputs, index * ANIMA_OUTPUT_SIZE);
    angle = angle * output->sign + 0.0F; /* never -0, which the two arctangents give differently */
    update(who, cell(kept, ANIMA_OUTPUT_PREVIOUS), load(cell(kept, ANIMA_OUTPUT_CURRENT)));
    update(who, cell(kept, ANIMA_OUTPUT_CURRENT), angle);
    if (__builtin_expect(output->source != ANIMA_NO_INDEX, 0)) {
        float *reading = cell(s->reading, output->source);
        store(reading, mix(load(reading), scaled(output, angle), splat(output->weight)));
    }
}

/* In two halves, as links are. Hair seldom bends far, and then half of the work can be spared. */
WIDE_INLINE void step_outputs(const swing *s, size_t first, size_t end, stepping who)
{
    for (size_t count; first < end; first += count) {
        enum { AT_ONCE = 16 };
        wide halfway[AT_ONCE]; /* the angle if it is steep, else its tangent */
        unsigned steep = 0;
        count = end - first < AT_ONCE ? end - first : AT_ONCE;
        for (size_t i = 0; i < count; i++) {
            point bend = bend_at(s, &s->plan->outputs[first + i]);
            if (__builtin_expect(bits_of(is_shallow(bend.y, bend.x)) == ALL_LANES, 1)) {
                halfway[i] = bend.y / bend.x;
            } else {
                halfway[i] = arctangent(bend.y, bend.x);
                steep |= 1U << i;
            }
        }
        for (size_t i = 0; i < count; i++)
            keep_output(s, first + i, steep >> i & 1 ? halfway[i] : small_arctangent(halfway[i]),
                        who);
    }
}

/* `share` is how much of the way to this tick's inputs the step has come. */
WIDE_INLINE void step_chains(const swing *s, wide share, stepping who)
{
    const anima_physics_plan *plan = s->plan;
    for (size_t i = 0; i < plan->source_count; i++) {
        wide input = mix(load(cell(s->inputs, i)), load(cell(s->given, i)), share);
        update(who, cell(s->inputs, i), input);
        store(cell(s->reading, i), input);
    }
    anima_plan_wave done = {0};
    for (uint32_t i = 0; i < plan->wave_count; done = plan->waves[i++]) {
        for (size_t root = done.root_end; root < plan->waves[i].root_end; root++)
            step_root(s, root, who);
        step_links(s, done.link_end, plan->waves[i].link_end, who);
        step_outputs(s, done.output_end, plan->waves[i].output_end, who);
    }
}

/* `share` is how far this tick lies between the last two steps. */
WIDE_INLINE wide output_value(const swing *s, size_t index, wide share)
{
    float *kept = cell(s->outputs, index * ANIMA_OUTPUT_SIZE);
    wide angle = load(cell(kept, ANIMA_OUTPUT_PREVIOUS));
    if (!s->in_step)
        angle += (load(cell(kept, ANIMA_OUTPUT_CURRENT)) - angle) * share;
    return scaled(&s->plan->outputs[index], angle);
}

WIDE_INLINE void write_outputs(const swing *s, wide share, unsigned lanes)
{
    for (size_t i = 0; lanes != 0 && i < s->plan->output_count; i++) {
        const anima_plan_output *output = &s->plan->outputs[i];
        if (output->leads_four && lanes == ALL_LANES) {
            scatter_four(s->rows, s->row_size, output->slot, output_value(s, i, share),
                         output_value(s, i + 1, share), output_value(s, i + 2, share),
                         output_value(s, i + 3, share));
            i += 3;
            continue;
        }
        wide value = output_value(s, i, share);
        if (output->weight != 1) {
            wide old = gather(s->rows, s->row_size, output->slot);
            value = clamp(old + (value - old) * output->weight, splat(output->low),
                          splat(output->high));
        }
        scatter(s->rows, s->row_size, output->slot, value, lanes);
    }
}

WIDE_INLINE mask flag(const swing *s, size_t which)
{
    return equal(load(cell(s->state, which)), splat(1));
}

WIDE_INLINE bool swing_lanes(const swing *s, float tick)
{
    mask enabled = flag(s, ANIMA_PHYSICS_ENABLED), has_inputs = flag(s, ANIMA_PHYSICS_HAS_INPUTS);
    if (bits_of(enabled) == 0)
        return true;
    for (size_t i = 0; i < s->plan->source_count; i++) {
        wide given = gather(s->rows, s->row_size, s->plan->sources[i].slot);
        store(cell(s->given, i), given);
        store(cell(s->inputs, i), pick(has_inputs, load(cell(s->inputs, i)), given));
    }
    store(cell(s->state, ANIMA_PHYSICS_HAS_INPUTS), load(cell(s->state, ANIMA_PHYSICS_ENABLED)));

    /* In floats, on purpose: their rounding decides on which tick a step falls. */
    wide step = splat(s->step);
    wide remainder = pick(enabled, load(cell(s->state, ANIMA_PHYSICS_REMAINDER)) + tick, splat(0));
    for (mask due; bits_of(due = at_most(step, remainder)) != 0;) {
        if (bits_of(due) == ALL_LANES)
            step_chains(s, step / remainder, (stepping){true, due});
        else
            step_chains(s, pick(due, step / remainder, splat(0)), (stepping){false, due});
        update((stepping){false, due}, cell(s->state, ANIMA_PHYSICS_HAS_STEPPED), splat(1));
        remainder = pick(due, remainder - step, remainder);
    }
    store(cell(s->state, ANIMA_PHYSICS_REMAINDER), remainder);
    write_outputs(s, remainder / step, bits_of(both(enabled, flag(s, ANIMA_PHYSICS_HAS_STEPPED))));

    unsigned behind = 0;
    for (size_t i = 0; i < s->plan->source_count; i++)
        behind |= ~bits_of(equal(load(cell(s->inputs, i)), load(cell(s->given, i))));
    return (behind & bits_of(enabled)) == 0;
}

static bool swing_block(const anima_physics_job *job)
{
    const anima_physics_plan plan = *job->plan; /* a copy, which no store to a float can alias */
    bool caught_up = true;
    for (size_t lane = 0; lane < ANIMA_BLOCK; lane += ANIMA_LANES) {
        float *state = (float *)job->state + lane, *scratch = (float *)job->scratch + lane;
        const swing s = {.plan = &plan,
                         .state = state,
                         .inputs = cell(state, ANIMA_PHYSICS_INPUTS),
                         .nodes = cell(state, anima_physics_node_at(&plan, 0)),
                         .outputs = cell(state, anima_physics_output_at(&plan, 0)),
                         .upcoming = (const float *)job->next_state +
                                     lane * plan.link_count * (FETCHED_PER_LINK / ANIMA_LANES),
                         .given = scratch,
                         .reading = cell(scratch, plan.source_count),
                         .pulls = cell(scratch, 2 * (size_t)plan.source_count),
                         .rows = job->rows + lane * job->row_size,
                         .row_size = job->row_size,
                         .step = job->step,
                         .in_step = job->step == job->tick};
        caught_up &= swing_lanes(&s, job->tick);
    }
    return caught_up;
}

#endif
