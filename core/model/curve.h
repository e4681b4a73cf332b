/* A keyframe curve: one number over time, evaluated exactly in doubles. Times are seconds. */
#ifndef ANIMA_MODEL_CURVE_H
#define ANIMA_MODEL_CURVE_H

#include <stdbool.h>
#include <stdint.h>

/* A fade time that was not given. Any negative time means the same. */
#define ANIMA_UNSET (-1.0)

/* The largest size of any value, and of any time in seconds, that files and commands may give. */
#define ANIMA_MAX_VALUE 1e9
#define ANIMA_MAX_SECONDS 1e9

typedef enum {
    ANIMA_LINEAR,
    ANIMA_BEZIER,      /* advances evenly in time, wherever its handles lie; also a Hermite cubic */
    ANIMA_FREE_BEZIER, /* its handles bend time too */
    ANIMA_STEPPED,     /* holds the earlier key */
    ANIMA_INVERSE_STEPPED,
} anima_segment_kind;

/* A key, with the segment that leads to it from the key before. */
typedef struct {
    double time, value;
    double handle_time[2], handle_value[2]; /* Béziers only; times for free ones only */
    anima_segment_kind kind;                /* means nothing on the first key */
} anima_key;

typedef enum {
    ANIMA_TARGET_PARAM,
    ANIMA_TARGET_PART,    /* the part's selector in its pose group */
    ANIMA_TARGET_OPACITY, /* of the whole model */
    ANIMA_TARGET_EYES,    /* multiplies the model's eye parameters */
    ANIMA_TARGET_LIPS,    /* adds to the model's lip parameters */
    ANIMA_TARGET_CHANNEL, /* a user channel */
} anima_target;

typedef struct {
    const char *id;
    anima_target target;
    bool closes_loop; /* a loop runs on from the last key to the first, instead of holding */
    bool boolean;     /* a channel that frames show as true or false */
    double fade_in, fade_out; /* ANIMA_UNSET to follow the play's */
    anima_key *keys;          /* finite, and never going back in time */
    uint32_t key_count;       /* at least 1, except in a channel */
    const char *alias;        /* the name to bind by on a model that lacks `id`, or NULL */
} anima_curve;

/* The stretch of a curve between two keys. Past the last key, `to.time` is infinite. */
typedef struct {
    double start, start_value;
    anima_key to;
} anima_segment;

/* The index of the first key after `time`, from 1 to key_count. Pass it to anima_curve_segment. */
uint32_t anima_curve_locate(const anima_curve *curve, double time);

/* The segment that ends at key `index`; an index of key_count gives the segment after the last key.
 * `lap` is the length of a loop in seconds, or 0 when the curve is played once. */
anima_segment anima_curve_segment(const anima_curve *curve, uint32_t index, double lap);

double anima_segment_value(const anima_segment *segment, double time);

/* The value at `time`, with `lap` as for anima_curve_segment. A curve with no keys gives 0. */
double anima_curve_value(const anima_curve *curve, double time, double lap);

/* The ways in which a curve's value changes, as bits: in steps, continuously, or both. */
enum { ANIMA_JUMPS = 1, ANIMA_GLIDES = 2 };
uint8_t anima_curve_changes(const anima_curve *curve);
bool anima_curve_is_constant(const anima_curve *curve);

/* The cubic Bézier with these four control numbers, at s in [0, 1]. */
double anima_bezier(double a, double b, double c, double d, double s);

#endif
