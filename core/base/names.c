/* The name table, which uses linear probing. */
#include "core/base/names.h"

#include "core/base/digest.h"
#include "core/base/utf8.h"

#include <stdlib.h>
#include <string.h>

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
    if (names->hash)
        return names->hash(name);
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
    const anima_name_cell *cell =
        probe(names, name, names->hash ? names->hash(name) : anima_name_hash(name));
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
    *names = (anima_names){.normalize = names->normalize, .hash = names->hash};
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
