/* The names of the signals, and a hash table that finds a weight by any of its spellings. */
#include "daemon/adapters/tracking/signals.h"

#include "core/base/list.h"

#include <stdio.h>
#include <string.h>
#include <uv.h>

#define NAME(name) #name,
#define NEW_NAME(name, old_name) #name,
#define OLD_NAME(name, old_name) #old_name,
static const char *const names[] = {ANIMA_SHAPES(NAME) ANIMA_PRESETS(NEW_NAME)
                                        ANIMA_STUDIO_INPUTS(NAME)};
static const char *const vrm0_names[] = {ANIMA_SHAPES(NAME) ANIMA_PRESETS(OLD_NAME)};

enum { FOLDED_BYTES = 32, SPELLING_BITS = 9, SPELLING_CELLS = 1 << SPELLING_BITS };

/* Lower case, with a final `_l` or `_r` written out, and NULs to its end. */
typedef union {
    unsigned char bytes[FOLDED_BYTES];
    uint64_t words[FOLDED_BYTES / sizeof(uint64_t)];
} folded_name;

/* Made once, since a packet has some fifty names to look up. Spelling 2n is weight n's name, and
 * the next is VRM 0's. A cell of the hash table holds 1 more than a spelling's index, or 0. */
static folded_name spellings[2 * ANIMA_WEIGHT_COUNT];
static uint8_t cells[SPELLING_CELLS];
static anima_signal opposites[ANIMA_WEIGHT_COUNT];
static uv_once_t indexed = UV_ONCE_INIT;
_Static_assert(ANIMA_COUNT(spellings) < UINT8_MAX, "a cell can hold every index");

/* False if it is too long to be a weight's. */
static bool fold(const char *name, folded_name *folded)
{
    size_t length = strlen(name);
    if (length + sizeof "right" > FOLDED_BYTES)
        return false;
    unsigned char *bytes = folded->bytes;
    *folded = (folded_name){0};
    memcpy(bytes, name, length + 1);
    if (length > 2 && name[length - 2] == '_') {
        if (name[length - 1] == 'l' || name[length - 1] == 'L')
            memcpy(&bytes[length - 2], "left", sizeof "left");
        else if (name[length - 1] == 'r' || name[length - 1] == 'R')
            memcpy(&bytes[length - 2], "right", sizeof "right");
    }
    for (size_t i = 0; i < FOLDED_BYTES; i++)
        bytes[i] |= bytes[i] >= 'A' && bytes[i] <= 'Z' ? 'a' - 'A' : 0;
    return true;
}

/* The cell that holds the spelling, or the free one where it would go. */
static uint8_t *cell_of(const folded_name *folded)
{
    const uint64_t *words = folded->words;
    uint64_t hash = (words[0] + 3 * words[1] + 5 * words[2]) * UINT64_C(0x9E3779B97F4A7C15);
    size_t i = hash >> (64 - SPELLING_BITS);
    while (cells[i] && memcmp(spellings[cells[i] - 1].bytes, folded->bytes, FOLDED_BYTES) != 0)
        i = (i + 1) % SPELLING_CELLS;
    return &cells[i];
}

static anima_signal look_up(const char *name)
{
    folded_name wanted;
    int cell = fold(name, &wanted) ? *cell_of(&wanted) : 0;
    return cell ? (anima_signal)((cell - 1) / 2) : ANIMA_NO_SIGNAL;
}

static void make_index(void)
{
    for (int i = 0; i < 2 * ANIMA_WEIGHT_COUNT; i++) {
        anima_signal weight = (anima_signal)(i / 2);
        fold(i % 2 ? vrm0_names[weight] : names[weight], &spellings[i]);
        *cell_of(&spellings[i]) = (uint8_t)(i + 1);
        opposites[weight] = weight;
    }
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
