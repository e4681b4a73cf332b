/* A hash table from names to pointers, and the "did you mean" in errors about unknown names. */
#ifndef ANIMA_BASE_NAMES_H
#define ANIMA_BASE_NAMES_H

#include "core/base/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name; /* NULL in a free cell */
    void *thing;
    uint64_t hash;
} anima_name_cell;

/* A buffer for normalizing a name. It has room for 1,024 bytes of UTF-8, however they decompose. */
typedef struct {
    int32_t codes[2048];
} anima_name_room;

/* Returns the normal form of a name: either `name` itself, or text that it writes in `room`. */
typedef const char *anima_name_form(const char *name, anima_name_room *room);

/* A zeroed table is empty. A table borrows its names, so each must outlive its entry. */
typedef struct {
    anima_name_cell *cells;
    size_t count, capacity;
    anima_name_form *normalize; /* if set, a name is found by any spelling with its normal form */
    bool has_spellings;         /* it has `normalize` and has held a non-ASCII name */
    /* Replaces anima_name_hash, where strangers could choose names that collide. Not with
     * `normalize`. */
    uint64_t (*hash)(const char *name);
} anima_names;

/* The hash is the same on every machine, because it also seeds avatars. */
uint64_t anima_name_hash(const char *name);

/* Both return NULL if the name is absent. The first also accepts other spellings, but prefers an
 * exact match, since a table may hold two spellings of one name. */
void *anima_names_find(const anima_names *names, const char *name);
void *anima_names_find_exact(const anima_names *names, const char *name);

/* Adds an entry, or replaces the entry with exactly this spelling. Returns false when memory runs
 * out, which cannot happen when replacing. */
bool anima_names_put(anima_names *names, const char *name, const void *thing);

/* As anima_names_put, but an entry with exactly this spelling stays as it is. A NULL name adds
 * nothing. */
bool anima_names_put_first(anima_names *names, const char *name, const void *thing);
void anima_names_remove(anima_names *names, const char *name);
void anima_names_free(anima_names *names); /* leaves the table empty, and keeps its functions */

/* As anima_names_free, but first passes each thing to free(). */
void anima_names_free_things(anima_names *names);

/* For qsort and bsearch: orders pointers to strings by their bytes. */
int anima_compare_texts(const void *a, const void *b);

/* The index of the first of `count` texts that equals `text`, or `count` if none does. */
size_t anima_text_index(const char *const *texts, size_t count, const char *text);

/* A search for the known name that is nearest to `wanted`. Start it as {.wanted = name}, then pass
 * each known name to anima_suggest, or a table of names to anima_suggest_from. Its work is counted
 * in units of about a nanosecond. Once it has used its allowance, it ignores further names. */
typedef struct {
    const char *wanted;
    const char *nearest; /* NULL until a name that is near enough is offered */
    unsigned distance;
    size_t *budget; /* if not NULL, the work that is left for this search and others together */
    size_t spent;
    bool offered, gave_up;
} anima_suggestion;

void anima_suggest(anima_suggestion *suggestion, const char *known);
void anima_suggest_from(anima_suggestion *suggestion, const anima_names *names);

/* Counts work that the caller is about to do to find names. False if it should stop instead. */
bool anima_suggestion_spend(anima_suggestion *suggestion, size_t work);

/* Sets err to: unknown <kind> "wanted"; did you mean "nearest"? */
void anima_error_unknown(anima_error *err, anima_status code, const char *kind,
                         const anima_suggestion *suggestion);
#define anima_fail_unknown(err, code, kind, suggestion)                                            \
    (anima_error_unknown((err), (code), (kind), (suggestion)), (code))

#endif
