/* Evaluates keyframe curves, including Béziers whose handles bend time. */
#include "core/model/curve.h"

#include "core/base/maths.h"

#include <math.h>

double anima_bezier(double a, double b, double c, double d, double s)
{
    /* Relative to a, so that a flat segment is exactly flat. */
    double r = 1 - s;
    return a + s * (3 * r * (r * (b - a) + s * (c - a)) + s * s * (d - a));
}

uint32_t anima_curve_locate(const anima_curve *curve, double time)
{
    uint32_t low = 1, high = curve->key_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (curve->keys[middle].time > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

anima_segment anima_curve_segment(const anima_curve *curve, uint32_t index, double lap)
{
    const anima_key *from = &curve->keys[index - 1];
    anima_segment segment = {.start = from->time, .start_value = from->value};
    if (index < curve->key_count) {
        segment.to = curve->keys[index];
    } else if (curve->closes_loop && index > 1 && lap > 0 && lap > from->time) {
        bool steps = from->kind == ANIMA_STEPPED || from->kind == ANIMA_INVERSE_STEPPED;
        segment.to = (anima_key){
            .time = lap, .value = curve->keys[0].value, .kind = steps ? from->kind : ANIMA_LINEAR};
    } else {
        segment.to = (anima_key){.time = INFINITY, .value = from->value, .kind = ANIMA_STEPPED};
    }
    return segment;
}

/* Where along a free Bézier its time is `share` of the way: Newton's method inside a bracket,
 * which falls back to halving wherever the curve is flat in time or doubles back. */
static double solve_time(const anima_segment *segment, double share)
{
    double length = segment->to.time - segment->start;
    double b = (segment->to.handle_time[0] - segment->start) / length;
    double c = (segment->to.handle_time[1] - segment->start) / length;
    bool one_root = b >= 0 && b <= 1 && c >= 0 && c <= 1;
    double low = 0, high = 1, s = one_root ? share : 0.5;
    for (int round = 0; round < 48; round++) {
        double miss = anima_bezier(0, b, c, 1, s) - share, r = 1 - s;
        if (fabs(miss) < 1e-15)
            break;
        *(miss > 0 ? &high : &low) = s;
        double slope = 3 * (r * r * b + 2 * r * s * (c - b) + s * s * (1 - c));
        double next = one_root && slope > 0 ? s - miss / slope : low;
        s = next > low && next < high ? next : (low + high) / 2;
    }
    return s;
}

double anima_segment_value(const anima_segment *segment, double time)
{
    const anima_key *to = &segment->to;
    if (to->kind == ANIMA_INVERSE_STEPPED)
        return to->value;
    if (to->kind == ANIMA_STEPPED || time <= segment->start || to->time <= segment->start)
        return segment->start_value;
    if (time >= to->time)
        return to->value;
    double share = (time - segment->start) / (to->time - segment->start);
    if (to->kind == ANIMA_LINEAR)
        return segment->start_value + (to->value - segment->start_value) * share;
    return anima_bezier(segment->start_value, to->handle_value[0], to->handle_value[1], to->value,
                        to->kind == ANIMA_FREE_BEZIER ? solve_time(segment, share) : share);
}

double anima_curve_value(const anima_curve *curve, double time, double lap)
{
    if (curve->key_count == 0)
        return 0;
    uint32_t index = anima_curve_locate(curve, time + ANIMA_INSTANT);
    anima_segment segment = anima_curve_segment(curve, index, lap);
    return anima_segment_value(&segment, time);
}

uint8_t anima_curve_changes(const anima_curve *curve)
{
    uint8_t ways = 0;
    for (uint32_t i = 1; i < curve->key_count; i++) {
        const anima_key *key = &curve->keys[i];
        double before = curve->keys[i - 1].value;
        bool curved = key->kind == ANIMA_BEZIER || key->kind == ANIMA_FREE_BEZIER;
        if (curved && (key->handle_value[0] != before || key->handle_value[1] != before))
            ways |= ANIMA_GLIDES;
        if (key->value != before)
            ways |= curved || key->kind == ANIMA_LINEAR ? ANIMA_GLIDES : ANIMA_JUMPS;
    }
    return ways;
}

bool anima_curve_is_constant(const anima_curve *curve)
{
    return anima_curve_changes(curve) == 0;
}
