/* The name table, which uses linear probing, and suggestions by edit distance. */
#include "core/base/names.h"

#include "core/base/digest.h"
#include "core/base/utf8.h"

#include <stdlib.h>
#include <string.h>

/* A suggestion compares only so many bytes of a name and so many names of a table, so that a typing
 * mistake never delays a tick. */
enum { COMPARED_BYTES = 48, COMPARED_NAMES = 2048, QUOTED_BYTES = 200 };

static uint64_t stir(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ (hash >> 29);
}

uint64_t anima_name_hash(const char *name)
{
    const unsigned char *at = (const unsigned char *)name;
    size_t length = strlen(name), left = length;
    uint64_t hash = length, tail;
    for (; left >= 8; at += 8, left -= 8)
        hash = stir(hash, anima_little_endian_64(at));
    if (length > 8 && left > 0)
        tail = anima_little_endian_64(at + left - 8) >> (64 - 8 * left);
    else
        tail = anima_little_endian(at, (unsigned)left);
    return stir(stir(hash, tail), 0);
}

/* The cell that holds the name, or the free one where it would go. */
static anima_name_cell *probe(const anima_names *names, const char *name, uint64_t hash)
{
    size_t mask = names->capacity - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        anima_name_cell *cell = &names->cells[i];
        if (!cell->name || (cell->hash == hash && strcmp(cell->name, name) == 0))
            return cell;
    }
}

/* Every spelling of a name has the hash of its normal form, so that all lie in one run of cells. */
static uint64_t hash_in(const anima_names *names, const char *name)
{
    anima_name_room room;
    return anima_name_hash(names->normalize ? names->normalize(name, &room) : name);
}

/* Not inlined, so that its large frame is no cost to the usual way through anima_names_find. */
__attribute__((noinline)) static void *find_any_spelling(const anima_names *names, const char *name)
{
    anima_name_room room, known_room;
    const char *normal = names->normalize(name, &room);
    uint64_t hash = anima_name_hash(normal);
    size_t mask = names->capacity - 1;
    void *other = NULL;
    for (size_t i = hash & mask; names->cells[i].name; i = (i + 1) & mask) {
        const anima_name_cell *cell = &names->cells[i];
        if (cell->hash != hash)
            continue;
        if (strcmp(cell->name, name) == 0)
            return cell->thing;
        if (!other && strcmp(names->normalize(cell->name, &known_room), normal) == 0)
            other = cell->thing;
    }
    return other;
}

/* Nearly every name is in its normal form, and is found with no call to `normalize`. */
void *anima_names_find(const anima_names *names, const char *name)
{
    if (names->count == 0)
        return NULL;
    const anima_name_cell *cell = probe(names, name, anima_name_hash(name));
    return cell->name || !names->has_spellings ? cell->thing : find_any_spelling(names, name);
}

void *anima_names_find_exact(const anima_names *names, const char *name)
{
    return names->count ? probe(names, name, hash_in(names, name))->thing : NULL;
}

static bool grow(anima_names *names)
{
    anima_names grown = *names;
    grown.capacity = names->capacity ? 2 * names->capacity : 8;
    grown.cells = calloc(grown.capacity, sizeof *grown.cells);
    if (!grown.cells)
        return false;
    for (size_t i = 0; i < names->capacity; i++)
        if (names->cells[i].name)
            *probe(&grown, names->cells[i].name, names->cells[i].hash) = names->cells[i];
    free(names->cells);
    *names = grown;
    return true;
}

bool anima_names_put(anima_names *names, const char *name, const void *thing)
{
    uint64_t hash = hash_in(names, name);
    if (names->capacity == 0 || !probe(names, name, hash)->name) {
        if (2 * (names->count + 1) > names->capacity && !grow(names))
            return false;
        names->count++;
    }
    *probe(names, name, hash) = (anima_name_cell){name, (void *)thing, hash};
    names->has_spellings |= names->normalize && !anima_utf8_is_ascii(name);
    return true;
}

bool anima_names_put_first(anima_names *names, const char *name, const void *thing)
{
    return !name || anima_names_find_exact(names, name) || anima_names_put(names, name, thing);
}

void anima_names_remove(anima_names *names, const char *name)
{
    anima_name_cell *cell = names->count ? probe(names, name, hash_in(names, name)) : NULL;
    if (!cell || !cell->name)
        return;
    /* Pull later cells of the run back into the gap, so that no probe stops short. */
    size_t mask = names->capacity - 1, gap = (size_t)(cell - names->cells);
    for (size_t i = (gap + 1) & mask; names->cells[i].name; i = (i + 1) & mask) {
        if (((i - names->cells[i].hash) & mask) >= ((i - gap) & mask)) {
            names->cells[gap] = names->cells[i];
            gap = i;
        }
    }
    names->cells[gap] = (anima_name_cell){0};
    names->count--;
}

void anima_names_free(anima_names *names)
{
    free(names->cells);
    *names = (anima_names){.normalize = names->normalize};
}

void anima_names_free_things(anima_names *names)
{
    for (size_t i = 0; i < names->capacity; i++)
        free(names->cells[i].thing);
    anima_names_free(names);
}

size_t anima_text_index(const char *const *texts, size_t count, const char *text)
{
    size_t index = 0;
    while (index < count && strcmp(texts[index], text) != 0)
        index++;
    return index;
}

int anima_compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Folds a name to lower case without underscores, so that PARAM_ANGLE_X is nearest to
 * ParamAngleX. */
static size_t fold(const char *name, unsigned char folded[COMPARED_BYTES])
{
    size_t length = 0;
    for (const unsigned char *c = (const unsigned char *)name; *c && length < COMPARED_BYTES; c++)
        if (*c != '_')
            folded[length++] = *c >= 'A' && *c <= 'Z' ? (unsigned char)(*c + ('a' - 'A')) : *c;
    return length;
}

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* The cost of the edits from one name to the other. Leaving a letter out is cheapest, because that
 * is the commonest slip. */
static unsigned edit_distance(const char *typed, const char *known)
{
    enum { OMITTED = 1, EXTRA = 2, WRONG = 2, SWAPPED = 1 };
    unsigned char a[COMPARED_BYTES], b[COMPARED_BYTES];
    size_t a_length = fold(typed, a), b_length = fold(known, b);
    unsigned rows[3][COMPARED_BYTES + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = (unsigned)j * OMITTED;
    for (size_t i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = (unsigned)i * EXTRA;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = least(above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : WRONG),
                           least(above[j] + EXTRA, row[j - 1] + OMITTED));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + SWAPPED);
        }
    }
    return rows[a_length % 3][b_length];
}

void anima_suggest(anima_suggestion *suggestion, const char *known)
{
    unsigned distance = edit_distance(suggestion->wanted, known);
    if (!suggestion->nearest || distance < suggestion->distance ||
        (distance == suggestion->distance && strcmp(known, suggestion->nearest) < 0)) {
        suggestion->nearest = known;
        suggestion->distance = distance;
    }
}

void anima_suggest_from(anima_suggestion *suggestion, const anima_names *names)
{
    size_t offered = 0;
    for (size_t i = 0; i < names->capacity && offered < COMPARED_NAMES; i++) {
        if (names->cells[i].name) {
            anima_suggest(suggestion, names->cells[i].name);
            offered++;
        }
    }
}

/* How much of a name an error quotes: all of it, or whole characters up to the limit. */
static int quoted_length(const char *name)
{
    size_t length = strlen(name);
    if (length > QUOTED_BYTES)
        for (length = QUOTED_BYTES; length > 0 && ((unsigned char)name[length] & 0xC0) == 0x80;)
            length--;
    return (int)length;
}

void anima_error_unknown(anima_error *err, anima_status code, const char *kind,
                         const anima_suggestion *suggestion)
{
    const char *wanted = suggestion->wanted;
    if (suggestion->nearest)
        anima_error_set(err, code, "unknown %s \"%.*s\"; did you mean \"%s\"?", kind,
                        quoted_length(wanted), wanted, suggestion->nearest);
    else
        anima_error_set(err, code, "unknown %s \"%.*s\"; there are none", kind,
                        quoted_length(wanted), wanted);
}
