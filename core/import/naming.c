/* Gives each file in a catalog a unique name, and aliases. The functions here that add to a table
 * return false when memory runs out. */
#include "core/import/catalog.h"

#include "core/base/utf8.h"
#include "core/import/file_kinds.h"
#include "core/import/mojibake.h"
#include "core/import/path.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    anima_catalog *catalog;
    const anima_names *reserved;
    anima_names taken;
    anima_arena scratch;
    anima_code_pages code_pages;
} namer;

/* The ways to name a file, shortest first. A file gets the first name that fits no other file. */
typedef enum { BY_STEM, BY_PATH, BY_PATH_AND_ENDING, BY_FOLDER_AND_PATH, NAMINGS } naming;

/* A table of claims maps a name to this marker when the name fits several files. */
static const anima_found_model several;

static const char *without_ending(namer *n, const char *path)
{
    const anima_file_kind *kind = anima_file_kind_of(path);
    size_t cut = kind ? strlen(kind->ending) : 0;
    return anima_arena_format(&n->scratch, "%.*s", (int)(strlen(path) - cut), path);
}

/* NULL when memory runs out. */
static const char *name_for(namer *n, const anima_found_model *file, naming way)
{
    if (way == BY_STEM)
        return file->stem;
    if (way == BY_PATH_AND_ENDING)
        return file->below;
    const char *path = without_ending(n, file->below);
    return path && way == BY_FOLDER_AND_PATH
               ? anima_arena_format(&n->scratch, "%s/%s", file->folder, path)
               : path;
}

static bool claim(anima_names *claims, const char *name, const anima_found_model *file)
{
    const anima_found_model *earlier = name ? anima_names_find(claims, name) : NULL;
    return name && anima_names_put(claims, name, earlier && earlier != file ? &several : file);
}

static bool is_free(const namer *n, const char *name)
{
    return *name && !anima_names_find(&n->taken, name) && !anima_names_find(n->reserved, name);
}

static bool grant(namer *n, anima_found_model *file, const char *name)
{
    file->name = anima_arena_text(&n->catalog->arena, name);
    return file->name && anima_names_put(&n->taken, file->name, file->name);
}

/* A name that fits several goes to none, so that the order of the search decides nothing. */
static bool name_the_uncontested(namer *n, anima_found_models *files, naming way)
{
    anima_names claims = {0};
    bool fits = true;
    for (uint32_t i = 0; fits && i < files->count; i++)
        fits = claim(&claims, name_for(n, &files->items[i], way), &files->items[i]);
    for (size_t i = 0; fits && i < claims.capacity; i++) {
        anima_found_model *file = claims.cells[i].thing;
        if (file && file != &several && !file->name && is_free(n, claims.cells[i].name))
            fits = grant(n, file, claims.cells[i].name);
    }
    anima_names_free(&claims);
    return fits;
}

static bool name_by_number(namer *n, anima_found_model *file)
{
    const char *longest = name_for(n, file, BY_FOLDER_AND_PATH), *name = longest;
    for (unsigned number = 2; name && !is_free(n, name); number++)
        name = anima_arena_format(&n->scratch, "%s#%u", longest, number);
    return name && grant(n, file, name);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const anima_found_model *)a)->name, ((const anima_found_model *)b)->name);
}

static bool give_names(namer *n, anima_found_models *files)
{
    bool fits = true;
    for (uint32_t i = 0; fits && i < files->count; i++) {
        const char *name = files->items[i].name;
        fits = !name || anima_names_put(&n->taken, name, name);
    }
    for (naming way = BY_STEM; fits && way < NAMINGS; way++)
        fits = name_the_uncontested(n, files, way);
    for (uint32_t i = 0; fits && i < files->count; i++)
        fits = files->items[i].name || name_by_number(n, &files->items[i]);
    if (fits && files->count > 0)
        qsort(files->items, files->count, sizeof *files->items, by_name);
    for (uint32_t i = 0; fits && i < files->count; i++)
        fits = anima_names_put(&n->catalog->by_name, files->items[i].name, &files->items[i]);
    return fits;
}

/* A file with a garbled name is also known by its name on the disk, and by each guess at the
 * original. */
static bool claim_disk_name(namer *n, anima_names *claims, const anima_found_model *file)
{
    const char *base = anima_path_base(file->disk_below);
    if (!anima_may_be_garbled(base))
        return true;
    const char *mended = anima_utf8_copy(&n->scratch, base);
    bool fits = mended && claim(claims, without_ending(n, mended), file);
    for (anima_misreading way = 1; fits && way <= ANIMA_MISREADINGS; way++) {
        char guess[ANIMA_PATH_BYTES];
        if (anima_guess_ungarbled(&n->code_pages, way, base, guess, sizeof guess))
            fits = claim(claims, without_ending(n, guess), file);
    }
    return fits;
}

/* Makes an alias of every other name that fits only one file, so that stored state which uses such
 * a name still finds its model. */
static bool give_aliases(namer *n, const anima_found_models *files)
{
    anima_names claims = {0};
    bool fits = true;
    for (uint32_t i = 0; fits && i < files->count; i++) {
        for (naming way = BY_STEM; fits && way < NAMINGS; way++)
            fits = claim(&claims, name_for(n, &files->items[i], way), &files->items[i]);
        fits = fits && claim_disk_name(n, &claims, &files->items[i]);
    }
    for (size_t i = 0; fits && i < claims.capacity; i++) {
        const anima_found_model *file = claims.cells[i].thing;
        if (!file || file == &several || !is_free(n, claims.cells[i].name))
            continue;
        const char *alias = anima_arena_text(&n->catalog->arena, claims.cells[i].name);
        fits = alias && anima_names_put(&n->catalog->aliases, alias, file->name) &&
               anima_names_put(&n->taken, alias, alias);
    }
    anima_names_free(&claims);
    return fits;
}

anima_status anima_catalog_name(anima_catalog *catalog, const anima_names *reserved,
                                anima_error *err)
{
    namer n = {.catalog = catalog, .reserved = reserved};
    bool fits = give_names(&n, &catalog->models) && give_aliases(&n, &catalog->models) &&
                give_names(&n, &catalog->unusable) && give_aliases(&n, &catalog->unusable);
    anima_names_free(&n.taken);
    anima_arena_free(&n.scratch);
    anima_code_pages_close(&n.code_pages);
    return fits ? ANIMA_OK : anima_no_memory(err);
}
