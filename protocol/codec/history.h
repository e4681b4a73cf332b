/* An avatar's last few poses, as whole numbers of steps, and what they predict of the next. The
 * coder has no other state, so renderers that hold the same poses can be sent the same bytes. */
#ifndef ANIMA_CODEC_HISTORY_H
#define ANIMA_CODEC_HISTORY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define ANIMA_MAX_STEPS (INT64_C(1) << 40)

enum {
    ANIMA_HISTORY_DEPTH = 4,

    /* Parameters of the Rice codes. Past ANIMA_RICE_ZEROS zeros, a code continues as an
     * exponential Golomb code. */
    ANIMA_RUN_ORDER = 3,
    ANIMA_QUIET_ORDER = 4,
    ANIMA_RICE_ZEROS = 4,
    ANIMA_MAX_CODE_WIDTH = 48,
};

typedef struct {
    int64_t *rows[1 + ANIMA_HISTORY_DEPTH]; /* the pose being coded, then earlier and earlier */
    int64_t *memory;
    uint32_t width;
} anima_history;

/* False when memory runs out. A zeroed history may be freed too. */
bool anima_history_init(anima_history *history, uint32_t width);
void anima_history_free(anima_history *history);

/* Moves each pose one row back. Row 0 is then free for the next. */
void anima_history_advance(anima_history *history);

/* The four poses before the one being coded, newest first. All NULL, for a whole pose. */
typedef struct {
    const int64_t *a, *b, *c, *d;
} anima_past;

/* `depth` is how many earlier poses the renderer holds, back to its last whole one. */
anima_past anima_history_past(const anima_history *history, unsigned depth);

/* The depth after a pose that was coded at `depth`. */
static inline unsigned anima_deeper(unsigned depth)
{
    return depth < ANIMA_HISTORY_DEPTH ? depth + 1 : depth;
}

/* A number is quiet if it has not changed over the last three poses, or if there are none. */
static inline bool anima_is_quiet(const anima_past *past, uint32_t i)
{
    return !past->a || (past->a[i] == past->b[i] && past->b[i] == past->c[i]);
}

static inline int64_t anima_quiet_value(const anima_past *past, uint32_t i)
{
    return past->a ? past->a[i] : 0;
}

static inline unsigned anima_bit_length(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

typedef struct {
    int64_t value;
    unsigned order; /* of the code for its error */
} anima_prediction;

/* Extrapolates along a line or a parabola, whichever would have predicted the last pose better.
 * The size of that last error picks the order of the code. */
static inline anima_prediction anima_predict(const anima_past *past, uint32_t i)
{
    int64_t bend = past->a[i] - 2 * past->b[i] + past->c[i];
    int64_t jerk = bend - (past->b[i] - 2 * past->c[i] + past->d[i]);
    bool curved = llabs(jerk) < llabs(bend);
    return (anima_prediction){.value = 2 * past->a[i] - past->b[i] + (curved ? bend : 0),
                              .order = anima_bit_length((uint64_t)llabs(curved ? jerk : bend))};
}

#endif
