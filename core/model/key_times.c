/* Merges the key times of tracks, and multiplies rotation tracks together at those times. */
#include "core/model/key_times.h"

#include "core/model/transform.h"

static void advance(anima_track_cursor *cursor, double time)
{
    const anima_track *track = cursor->track;
    while (cursor->passed < track->key_count && track->times[cursor->passed] <= time)
        cursor->passed++;
}

void anima_cursor_sample(anima_track_cursor *cursor, double time, float *value)
{
    advance(cursor, time + ANIMA_INSTANT);
    const anima_track *track = cursor->track;
    uint32_t key = cursor->passed > 0 ? cursor->passed - 1 : 0;
    bool between = key + 1 < track->key_count && track->times[key] < time;
    size_t items = track->interpolation == ANIMA_TRACK_CUBIC ? 3 : 1;
    const float *values = track->values + items * key * track->width;
    if (!between && items == 1) {
        for (uint32_t i = 0; i < track->width; i++)
            value[i] = values[i];
        return;
    }
    anima_track span = *track;
    span.key_count = between ? 2 : 1;
    span.times += key;
    span.values = values;
    anima_track_sample(&span, time, value);
}

/* The time of the first key of any track after `time`, or infinity. Notes if it may be a jump. */
static float next_key(const anima_key_merge *merge, float time, bool *jumps)
{
    float next = INFINITY;
    *jumps = false;
    for (uint32_t i = 0; i < merge->cursor_count; i++) {
        const anima_track *track = merge->cursors[i].track;
        advance(&merge->cursors[i], time);
        uint32_t key = merge->cursors[i].passed;
        if (key == track->key_count)
            continue;
        next = track->times[key] < next ? track->times[key] : next;
        *jumps |= track->interpolation == ANIMA_TRACK_STEP ||
                  (key + 1 < track->key_count && track->times[key + 1] == track->times[key]);
    }
    return next;
}

static void rewind_cursors(const anima_key_merge *merge)
{
    for (uint32_t i = 0; i < merge->cursor_count; i++)
        merge->cursors[i].passed = 0;
}

static void add_time(float *times, uint32_t *count, float time)
{
    if (times)
        times[*count] = time;
    ++*count;
}

uint32_t anima_merge_key_times(const anima_key_merge *merge, float *times)
{
    uint32_t count = 0;
    bool jumps;
    rewind_cursors(merge);
    float time = next_key(merge, -INFINITY, &jumps);
    while (count <= merge->most) {
        add_time(times, &count, time);
        float next = next_key(merge, time, &jumps);
        if (isinf(next))
            break;
        double length = (double)next - time, pieces = floor(length * merge->rate + 0.5);
        for (int piece = 1; piece < pieces && count + pieces < merge->most_dense; piece++)
            add_time(times, &count, (float)(time + length * piece / pieces));
        if (jumps)
            add_time(times, &count, next);
        time = next;
    }
    rewind_cursors(merge);
    return count;
}

/* A product gets this many keys a second, until it has so many that only its factors' are kept. */
enum { PRODUCT_RATE = 60, PRODUCT_KEYS = 1 << 16 };

static void multiply_at(const anima_key_merge *factors, double time, float value[4])
{
    float factor[4];
    anima_cursor_sample(&factors->cursors[0], time, value);
    for (uint32_t i = 1; i < factors->cursor_count; i++) {
        anima_cursor_sample(&factors->cursors[i], time, factor);
        anima_quat_multiply(value, factor, value);
    }
    anima_quat_normalise(value);
}

bool anima_track_product(const anima_track *const *factors, uint32_t count, anima_arena *arena,
                         anima_track *product)
{
    anima_key_merge merge = {ANIMA_NEW(arena, anima_track_cursor, count), count, PRODUCT_RATE,
                             PRODUCT_KEYS, UINT32_MAX};
    if (!merge.cursors)
        return false;
    for (uint32_t i = 0; i < count; i++)
        merge.cursors[i].track = factors[i];
    uint32_t key_count = anima_merge_key_times(&merge, NULL);
    float *times = ANIMA_NEW(arena, float, key_count);
    float *values = ANIMA_NEW(arena, float, (size_t)4 * key_count);
    if (!times || !values)
        return false;
    anima_merge_key_times(&merge, times);
    for (uint32_t key = 0; key < key_count; key++)
        multiply_at(&merge, anima_key_moment(times, key_count, key), values + (size_t)4 * key);
    *product = *factors[count - 1];
    product->interpolation = ANIMA_TRACK_LINEAR;
    product->key_count = key_count;
    product->times = times;
    product->values = values;
    return true;
}
