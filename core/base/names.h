/* A hash table from names to things, and the "did you mean" of every unknown name. */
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

/* Where a name is rewritten: room for 1,024 bytes of UTF-8, however they decompose. */
typedef struct {
    int32_t codes[2048];
} anima_name_room;

/* Gives the one spelling that stands for all of a name's: `name` itself, or text in `room`. */
typedef const char *anima_name_form(const char *name, anima_name_room *room);

/* A zeroed table is empty. It borrows its names, which must outlive their cells. */
typedef struct {
    anima_name_cell *cells;
    size_t count, capacity;
    anima_name_form *normalize; /* if not NULL, other spellings of a name find it too */
    bool has_spellings;         /* it has `normalize`, and has held a name beyond ASCII */
} anima_names;

/* The same on every machine, since it also seeds avatars. */
uint64_t anima_name_hash(const char *name);

/* Two spellings of a name may both be in a table, and each then finds its own. */
void *anima_names_find(const anima_names *names, const char *name);
void *anima_names_find_exact(const anima_names *names, const char *name);

/* Adds, or replaces that very spelling. False when memory runs out, which replacing never does. */
bool anima_names_put(anima_names *names, const char *name, const void *thing);

void anima_names_remove(anima_names *names, const char *name);
void anima_names_free(anima_names *names); /* leaves it empty, with its `normalize` */

/* For qsort and bsearch: orders pointers to strings by their bytes. */
int anima_compare_texts(const void *a, const void *b);

/* Looks for the known name nearest to `wanted`. Start as {.wanted = name}, then offer each. */
typedef struct {
    const char *wanted;
    const char *nearest; /* NULL until something is offered */
    unsigned distance;
} anima_suggestion;

void anima_suggest(anima_suggestion *suggestion, const char *known);
void anima_suggest_from(anima_suggestion *suggestion, const anima_names *names);

/* Sets err to: unknown <kind> "wanted"; did you mean "nearest"? */
void anima_error_unknown(anima_error *err, anima_status code, const char *kind,
                         const anima_suggestion *suggestion);
#define anima_fail_unknown(err, code, kind, suggestion)                                            \
    (anima_error_unknown((err), (code), (kind), (suggestion)), (code))

#endif
