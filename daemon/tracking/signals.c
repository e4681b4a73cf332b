#include "daemon/tracking/signals.h"

#include "core/base/list.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

#define NAME(name) #name,
#define NEW_NAME(name, old_name) #name,
#define OLD_NAME(name, old_name) #old_name,
static const char *const names[] = {ANIMA_SHAPES(NAME) ANIMA_PRESETS(NEW_NAME)
                                        ANIMA_STUDIO_INPUTS(NAME)};
static const char *const vrm0_names[] = {ANIMA_SHAPES(NAME) ANIMA_PRESETS(OLD_NAME)};

enum { FOLDED_BYTES = 32 };

typedef struct {
    char folded[FOLDED_BYTES];
    anima_signal weight;
} spelling;

/* Made once, since a packet has some fifty names to look up. */
static spelling spellings[2 * ANIMA_WEIGHT_COUNT];
static anima_signal opposites[ANIMA_WEIGHT_COUNT];
static uv_once_t indexed = UV_ONCE_INIT;

/* Lower case, with a final `_l` or `_r` written out. False if it is too long to be a weight's. */
static bool fold(const char *name, char folded[FOLDED_BYTES])
{
    size_t length = 0;
    for (; name[length]; length++) {
        if (length + sizeof "right" > FOLDED_BYTES)
            return false;
        char c = name[length];
        folded[length] = (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
    }
    folded[length] = '\0';
    if (length > 2 && strcmp(&folded[length - 2], "_l") == 0)
        memcpy(&folded[length - 2], "left", sizeof "left");
    else if (length > 2 && strcmp(&folded[length - 2], "_r") == 0)
        memcpy(&folded[length - 2], "right", sizeof "right");
    return true;
}

static int by_spelling(const void *a, const void *b)
{
    return strcmp(((const spelling *)a)->folded, ((const spelling *)b)->folded);
}

static anima_signal look_up(const char *name)
{
    spelling wanted;
    if (!fold(name, wanted.folded))
        return ANIMA_NO_SIGNAL;
    const spelling *found =
        bsearch(&wanted, spellings, ANIMA_COUNT(spellings), sizeof *spellings, by_spelling);
    return found ? found->weight : ANIMA_NO_SIGNAL;
}

static void make_index(void)
{
    for (int i = 0; i < 2 * ANIMA_WEIGHT_COUNT; i++) {
        anima_signal weight = (anima_signal)(i / 2);
        fold(i % 2 ? vrm0_names[weight] : names[weight], spellings[i].folded);
        spellings[i].weight = opposites[weight] = weight;
    }
    qsort(spellings, ANIMA_COUNT(spellings), sizeof *spellings, by_spelling);
    for (int left = 0; left < ANIMA_WEIGHT_COUNT; left++) {
        const char *side = strstr(names[left], "Left");
        if (!side)
            continue;
        char name[FOLDED_BYTES];
        snprintf(name, sizeof name, "%.*sRight", (int)(side - names[left]), names[left]);
        opposites[left] = look_up(name);
        opposites[opposites[left]] = (anima_signal)left;
    }
}

const char *anima_signal_name(anima_signal signal)
{
    return names[signal];
}

const char *anima_signal_vrm0_name(anima_signal signal)
{
    return signal < ANIMA_WEIGHT_COUNT ? vrm0_names[signal] : names[signal];
}

anima_signal anima_weight_find(const char *name)
{
    uv_once(&indexed, make_index);
    return look_up(name);
}

anima_signal anima_signal_find(const char *name)
{
    for (int signal = ANIMA_WEIGHT_COUNT; signal < ANIMA_SIGNAL_COUNT; signal++)
        if (strcmp(names[signal], name) == 0)
            return (anima_signal)signal;
    return anima_weight_find(name);
}

anima_signal anima_weight_opposite(anima_signal weight)
{
    uv_once(&indexed, make_index);
    return opposites[weight];
}
