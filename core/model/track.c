/* Samples tracks, and multiplies rotation tracks together. */
#include "core/model/track.h"

#include "core/base/maths.h"
#include "core/model/transform.h"

/* The last key at or before `time`, which lies from the first key to just before the last. */
static inline uint32_t locate(const float *times, uint32_t key_count, double time)
{
    /* Most tracks are evenly spaced, so the first guess is usually right. */
    uint32_t low = 0, high = key_count - 1;
    uint32_t guess = (uint32_t)((time - times[0]) * (high / ((double)times[high] - times[0])));
    if (guess < high && times[guess] <= time && time < times[guess + 1])
        return guess;
    for (uint32_t span = high; span > 1; span -= span / 2)
        low += times[low + span / 2] <= time ? span / 2 : 0;
    return low;
}

static void copy_key(const anima_track *track, size_t key, float *value)
{
    bool cubic = track->interpolation == ANIMA_TRACK_CUBIC;
    const float *stored = track->values + (cubic ? 3 * key + 1 : key) * track->width;
    for (uint32_t i = 0; i < track->width; i++)
        value[i] = stored[i];
    if (cubic && track->path == ANIMA_ROTATION)
        anima_quat_normalise(value);
}

static void sample_cubic(const anima_track *track, size_t key, double length, double s,
                         float *value)
{
    size_t width = track->width;
    const float *from = track->values + (3 * key + 1) * width, *leaving = from + width;
    const float *arriving = leaving + width, *to = arriving + width;
    double r = 1 - s, rise = s * s * (3 - 2 * s);
    for (size_t i = 0; i < width; i++)
        value[i] = anima_finite(from[i] + ((double)to[i] - from[i]) * rise +
                                length * s * r * (r * leaving[i] - s * arriving[i]));
    if (track->path == ANIMA_ROTATION)
        anima_quat_normalise(value);
}

anima_key_position anima_locate_key(const float *times, uint32_t key_count, double time)
{
    double reached = time + ANIMA_INSTANT;
    bool begun = reached >= times[0];
    if (!begun || reached >= times[key_count - 1])
        return (anima_key_position){begun ? key_count - 1 : 0};
    uint32_t key = locate(times, key_count, reached);
    double start = times[key];
    return (anima_key_position){key, time > start ? (time - start) / (times[key + 1] - start) : 0};
}

void anima_track_sample(const anima_track *track, double time, float *value)
{
    anima_key_position at = anima_locate_key(track->times, track->key_count, time);
    size_t key = at.key, width = track->width;
    double share = at.share;
    if (track->interpolation == ANIMA_TRACK_STEP || share == 0) {
        copy_key(track, key, value);
        return;
    }
    const float *from = track->values + key * width, *to = from + width;
    if (track->interpolation == ANIMA_TRACK_CUBIC)
        sample_cubic(track, key, (double)track->times[key + 1] - track->times[key], share, value);
    else if (track->path == ANIMA_ROTATION)
        anima_quat_slerp(from, to, (float)share, value);
    else
        for (size_t i = 0; i < width; i++)
            value[i] = (float)(from[i] + ((double)to[i] - from[i]) * share);
}

size_t anima_track_size(const anima_track *track)
{
    size_t items_per_key = track->interpolation == ANIMA_TRACK_CUBIC ? 3 : 1;
    return items_per_key * track->key_count * track->width;
}

/* A product gets this many keys a second, until it has so many that only its factors' are kept. */
enum { PRODUCT_RATE = 60, PRODUCT_KEYS = 1 << 16 };

typedef struct {
    const anima_track *const *factors;
    uint32_t factor_count, key_count;
    float *times, *values; /* NULL while only counting */
} product_builder;

static void add_product_key(product_builder *builder, float time, double sampled_at)
{
    size_t key = builder->key_count++;
    if (!builder->times)
        return;
    float *value = builder->values + 4 * key, factor[4];
    builder->times[key] = time;
    anima_track_sample(builder->factors[0], sampled_at, value);
    for (uint32_t i = 1; i < builder->factor_count; i++) {
        anima_track_sample(builder->factors[i], sampled_at, factor);
        anima_quat_multiply(value, factor, value);
    }
    anima_quat_normalise(value);
}

/* The time of the first key of any factor after `time`, or infinity. Notes if it may be a jump. */
static float next_key(const product_builder *builder, float time, bool *jumps)
{
    float next = INFINITY;
    *jumps = false;
    for (uint32_t i = 0; i < builder->factor_count; i++) {
        const anima_track *track = builder->factors[i];
        uint32_t last = track->key_count - 1;
        if (time >= track->times[last])
            continue;
        uint32_t key =
            time < track->times[0] ? 0 : locate(track->times, track->key_count, time) + 1;
        next = track->times[key] < next ? track->times[key] : next;
        *jumps |= track->interpolation == ANIMA_TRACK_STEP ||
                  (key < last && track->times[key + 1] == track->times[key]);
    }
    return next;
}

static void add_product_keys(product_builder *builder)
{
    bool jumps;
    float time = next_key(builder, -INFINITY, &jumps);
    for (;;) {
        add_product_key(builder, time, time);
        float next = next_key(builder, time, &jumps);
        if (isinf(next))
            return;
        double length = (double)next - time, pieces = floor(length * PRODUCT_RATE + 0.5);
        for (int piece = 1; piece < pieces && builder->key_count + pieces < PRODUCT_KEYS; piece++) {
            float between = (float)(time + length * piece / pieces);
            add_product_key(builder, between, between);
        }
        if (jumps)
            add_product_key(builder, next, next - 2 * ANIMA_INSTANT);
        time = next;
    }
}

bool anima_track_product(const anima_track *const *factors, uint32_t count, anima_arena *arena,
                         anima_track *product)
{
    product_builder counter = {.factors = factors, .factor_count = count}, builder = counter;
    add_product_keys(&counter);
    builder.times = ANIMA_NEW(arena, float, counter.key_count);
    builder.values = ANIMA_NEW(arena, float, (size_t)4 * counter.key_count);
    if (!builder.times || !builder.values)
        return false;
    add_product_keys(&builder);
    *product = *factors[count - 1];
    product->interpolation = ANIMA_TRACK_LINEAR;
    product->key_count = builder.key_count;
    product->times = builder.times;
    product->values = builder.values;
    return true;
}
