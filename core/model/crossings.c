/* Finds threshold crossings segment by segment, on each stretch where the curve is monotonic. */
#include "core/model/crossings.h"

#include "core/base/maths.h"

#include <math.h>

typedef struct {
    const anima_crossing_query *query;
    void (*visit)(void *context, anima_crossing crossing);
    void *context;
    bool on;
} walk;

static void turn(walk *w, bool on, double time)
{
    if (on == w->on)
        return;
    w->on = on;
    double length = w->query->length;
    bool closes_lap = time >= length - ANIMA_INSTANT;
    w->visit(w->context, (anima_crossing){closes_lap ? length : time, on, closes_lap});
}

static double value_along(const anima_segment *segment, double s)
{
    const anima_key *to = &segment->to;
    return s >= 1 ? to->value
                  : anima_bezier(segment->start_value, to->handle_value[0], to->handle_value[1],
                                 to->value, s);
}

static double time_along(const anima_segment *segment, double s)
{
    const anima_key *to = &segment->to;
    if (to->kind != ANIMA_FREE_BEZIER)
        return segment->start + (to->time - segment->start) * s;
    double time = anima_bezier(segment->start, to->handle_time[0], to->handle_time[1], to->time, s);
    return fmin(fmax(time, segment->start), to->time);
}

/* The places where a Bézier's value turns round, in order, and then 1. Returns how many. */
static int monotonic_stretches(const anima_segment *segment, double ends[3])
{
    const anima_key *to = &segment->to;
    double first = to->handle_value[0] - segment->start_value;
    double second = to->handle_value[1] - to->handle_value[0],
           third = to->value - to->handle_value[1];
    double a = first - 2 * second + third, half_b = second - first;
    double discriminant = half_b * half_b - a * first;
    int count = 0;
    if (discriminant > 0) {
        double q = -(half_b + copysign(sqrt(discriminant), half_b));
        double one = first / q, other = a != 0 ? q / a : -1;
        double roots[2] = {fmin(one, other), fmax(one, other)};
        for (int i = 0; i < 2; i++)
            if (roots[i] > 0 && roots[i] < 1)
                ends[count++] = roots[i];
    }
    ends[count] = 1;
    return count + 1;
}

static void cross_bezier(walk *w, const anima_segment *segment, double from)
{
    double ends[3], threshold = w->query->threshold, start = 0;
    for (int i = 0, count = monotonic_stretches(segment, ends); i < count; start = ends[i++]) {
        bool rising = value_along(segment, ends[i]) > threshold;
        if (rising == (value_along(segment, start) > threshold))
            continue;
        double low = start, high = ends[i];
        for (int round = 0; round < 52; round++) {
            double middle = (low + high) / 2;
            *((value_along(segment, middle) > threshold) == rising ? &high : &low) = middle;
        }
        double time = time_along(segment, high);
        if (time >= from - ANIMA_INSTANT && time <= w->query->length)
            turn(w, rising, fmax(time, from));
    }
}

/* The crossings strictly inside a segment or at its ends, but not the jumps into and out of it. */
static void cross_segment(walk *w, const anima_segment *segment, double from)
{
    const anima_key *to = &segment->to;
    double threshold = w->query->threshold;
    if (to->kind == ANIMA_BEZIER || to->kind == ANIMA_FREE_BEZIER) {
        cross_bezier(w, segment, from);
    } else if (to->kind == ANIMA_LINEAR &&
               (to->value > threshold) != (segment->start_value > threshold)) {
        double share = (threshold - segment->start_value) / (to->value - segment->start_value);
        double time = segment->start + (to->time - segment->start) * share;
        if (time >= from && time <= w->query->length)
            turn(w, to->value > threshold, time);
    }
}

/* Whether the curve is above the threshold at the very end of a lap, counting the keys there. */
static bool is_on_at_end(const anima_crossing_query *query)
{
    const anima_curve *curve = query->curve;
    uint32_t index = anima_curve_locate(curve, query->length + ANIMA_INSTANT);
    anima_segment segment = anima_curve_segment(curve, index, query->loop ? query->length : 0);
    return anima_segment_value(&segment, query->length) > query->threshold;
}

void anima_each_crossing(const anima_crossing_query *query, double from, double to,
                         void (*visit)(void *context, anima_crossing crossing), void *context)
{
    const anima_curve *curve = query->curve;
    if (curve->key_count == 0 || query->length <= 0)
        return;
    double lap = query->loop ? query->length : 0, time = 0;
    uint32_t first = anima_curve_locate(curve, fmin(from, query->length) - 2 * ANIMA_INSTANT);
    if (first > 1)
        time = fmax(0, curve->keys[first - 1].time);

    walk w = {query, visit, context};
    for (bool starting = true; time < query->length; starting = false) {
        if (time > to + ANIMA_INSTANT)
            return;
        anima_segment segment = anima_curve_segment(curve, anima_curve_locate(curve, time), lap);
        bool on = anima_segment_value(&segment, time) > query->threshold;
        if (starting)
            w.on = time == 0 && query->loop ? is_on_at_end(query) : on;
        turn(&w, on, time);
        cross_segment(&w, &segment, time);
        time = segment.to.time;
    }
    turn(&w, is_on_at_end(query), query->length);
}

bool anima_move_passes(const anima_crossing_query *query, anima_crossing crossing, int64_t lap,
                       double earlier, double later)
{
    double time = (double)lap * query->length + crossing.time;
    if (crossing.closes_lap)
        return earlier + ANIMA_INSTANT < time && time <= later + ANIMA_INSTANT;
    return earlier - ANIMA_INSTANT <= time && time < later - ANIMA_INSTANT;
}
