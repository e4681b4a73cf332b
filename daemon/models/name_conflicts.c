/* Chooses which of several files gets the name that they all could have. */
#include "daemon/models/name_conflicts.h"

#include "core/import/path.h"
#include "core/model/unicode.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    anima_found_model *model;
    double created;
} claimant;

static int by_stem_then_age(const void *left, const void *right)
{
    const claimant *a = left, *b = right;
    int order = strcmp(a->model->stem, b->model->stem);
    if (order != 0)
        return order;
    if (a->created != b->created)
        return a->created < b->created ? -1 : 1;
    return (a->model > b->model) - (a->model < b->model);
}

/* Copying a model's folder changes the folder's name, and leaves the files' names alone. */
static bool has_own_folder(const anima_found_model *model)
{
    for (const char *name = model->below, *slash; (slash = strchr(name, '/')); name = slash + 1) {
        char folder[ANIMA_PATH_BYTES];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - name), name);
        if (anima_same_name_in_any_case(folder, model->stem))
            return true;
    }
    return false;
}

/* `claimants` are sorted from the oldest. Returns NULL if none has a clear claim. */
static anima_found_model *first_claimant(const claimant *claimants, uint32_t count, bool in_use)
{
    anima_found_model *in_own_folder = NULL;
    uint32_t first = 0, own_folders = 0;
    for (; first < count &&
           claimants[first].created - claimants[0].created < ANIMA_SAME_ARRIVAL_SECONDS;
         first++)
        if (has_own_folder(claimants[first].model) && own_folders++ == 0)
            in_own_folder = claimants[first].model;
    if (own_folders == 1 || (own_folders > 1 && in_use))
        return in_own_folder;
    return first == 1 || in_use ? claimants[0].model : NULL;
}

bool anima_resolve_name_conflicts(anima_catalog *catalog, const double *created,
                                  const anima_names *given, const anima_names *in_use)
{
    uint32_t count = catalog->models.count;
    claimant *claimants = calloc((size_t)count + 1, sizeof *claimants);
    if (!claimants)
        return false;
    for (uint32_t i = 0; i < count; i++)
        claimants[i] = (claimant){&catalog->models.items[i], created[i]};
    qsort(claimants, count, sizeof *claimants, by_stem_then_age);
    bool fits = true;
    for (uint32_t start = 0, end = 0; fits && start < count; start = end) {
        const char *stem = claimants[start].model->stem;
        bool is_open = *stem && !anima_names_find(given, stem);
        for (; end < count && strcmp(claimants[end].model->stem, stem) == 0; end++)
            is_open &= !claimants[end].model->name;
        bool is_in_use = anima_names_find(in_use, stem) != NULL;
        anima_found_model *winner =
            is_open ? first_claimant(&claimants[start], end - start, is_in_use) : NULL;
        if (winner)
            winner->name = stem;
        if (winner && is_in_use && end - start > 1)
            fits = anima_catalog_warn(catalog, winner->path,
                                      ": other files have its name too; avatars that ask for that "
                                      "name get this one, which seems to have been there first");
    }
    free(claimants);
    return fits;
}
