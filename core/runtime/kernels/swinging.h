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

WIDE_INLINE void step_link(const swing *s, const anima_plan_link *link, float *node, point wind,
                           stepping who)
{
    float *pull = cell(s->pulls, (size_t)link->root * PULL_SIZE);
    float frames = s->step * 30; /* delays count in frames at 30 Hz */
    wide d = splat(link->delay * frames), d2 = d * d;
    point gravity = {load(cell(pull, GRAVITY_X)), load(cell(pull, GRAVITY_Y))};
    point parent = node_point(s, link->parent);
    point old = {load(cell(node, ANIMA_NODE_X)), load(cell(node, ANIMA_NODE_Y))};

    /* The terms that do not wait for the parent are summed first. */
    point push = {load(cell(node, ANIMA_NODE_VX)) + (gravity.x * link->acceleration + wind.x) * d2,
                  load(cell(node, ANIMA_NODE_VY)) + (gravity.y * link->acceleration + wind.y) * d2};
    point arm = skew((point){old.x - parent.x, old.y - parent.y}, load(cell(pull, SWING_COS)),
                     load(cell(pull, SWING_SIN)));
    arm = (point){arm.x + push.x, arm.y + push.y};
    wide square = arm.x * arm.x + arm.y * arm.y;
    mask aimless = equal(square, splat(0));
    if (__builtin_expect(bits_of(aimless) != 0, 0)) {
        arm = (point){pick(aimless, gravity.x, arm.x), pick(aimless, gravity.y, arm.y)};
        square = pick(aimless, splat(1), square);
    }
    wide stretch = link->radius / root_of(square);
    point now = {parent.x + arm.x * stretch, parent.y + arm.y * stretch};
    now.x = pick(less(magnitude(now.x), splat(link->snap)), splat(0), now.x);

    update(who, cell(node, ANIMA_NODE_VX), (now.x - old.x) * link->mobility);
    update(who, cell(node, ANIMA_NODE_VY), (now.y - old.y) * link->mobility);
    update(who, cell(node, ANIMA_NODE_X), now.x);
    update(who, cell(node, ANIMA_NODE_Y), now.y);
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

WIDE_INLINE void step_output(const swing *s, const anima_plan_output *output, float *kept,
                             stepping who)
{
    point node = node_point(s, output->node), parent = node_point(s, output->parent);
    point lower = {node.x - parent.x, node.y - parent.y}, upper = {splat(0), splat(1)};
    if (output->grandparent != ANIMA_NO_INDEX) {
        point grandparent = node_point(s, output->grandparent);
        upper = (point){parent.x - grandparent.x, parent.y - grandparent.y};
    }
    if (output->pointlike) {
        lower = with_direction(lower);
        upper = with_direction(upper);
    }
    wide angle = output->sign * arctangent(upper.x * lower.y - upper.y * lower.x,
                                           upper.x * lower.x + upper.y * lower.y);
    update(who, cell(kept, ANIMA_OUTPUT_PREVIOUS), load(cell(kept, ANIMA_OUTPUT_CURRENT)));
    update(who, cell(kept, ANIMA_OUTPUT_CURRENT), angle);
    if (output->source != ANIMA_NO_INDEX) {
        float *reading = cell(s->reading, output->source);
        store(reading, mix(load(reading), scaled(output, angle), splat(output->weight)));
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
    point wind = {load(cell(s->state, ANIMA_PHYSICS_WIND_X)),
                  load(cell(s->state, ANIMA_PHYSICS_WIND_Y))};
    const anima_plan_link *links = plan->links;
    const anima_plan_output *outputs = plan->outputs;
    float *link_nodes = cell(s->nodes, (size_t)plan->root_count * ANIMA_NODE_SIZE);
    size_t root = 0, link = 0, output = 0;
    for (uint32_t i = 0; i < plan->wave_count; i++) {
        anima_plan_wave wave = plan->waves[i];
        for (; root < wave.root_end; root++)
            step_root(s, root, who);
        for (; link < wave.link_end; link++) {
            fetch_early(s->upcoming + link * FETCHED_PER_LINK, FETCHED_PER_LINK);
            step_link(s, &links[link], cell(link_nodes, link * ANIMA_NODE_SIZE), wind, who);
        }
        for (; output < wave.output_end; output++)
            step_output(s, &outputs[output], cell(s->outputs, output * ANIMA_OUTPUT_SIZE), who);
    }
}

/* `share` is how far this tick lies between the last two steps. */
WIDE_INLINE void write_outputs(const swing *s, wide share, unsigned lanes)
{
    for (size_t i = 0; lanes != 0 && i < s->plan->output_count; i++) {
        const anima_plan_output *output = &s->plan->outputs[i];
        float *kept = cell(s->outputs, i * ANIMA_OUTPUT_SIZE);
        wide previous = load(cell(kept, ANIMA_OUTPUT_PREVIOUS));
        wide value =
            scaled(output, previous + (load(cell(kept, ANIMA_OUTPUT_CURRENT)) - previous) * share);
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
                         .step = job->step};
        caught_up &= swing_lanes(&s, job->tick);
    }
    return caught_up;
}

#endif
