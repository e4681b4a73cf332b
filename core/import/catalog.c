#include "core/import/import.h"

#include "core/base/utf8.h"
#include "core/import/formats.h"
#include "core/import/path.h"
#include "core/import/search.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const char *path;
    const char *below;  /* its path below the folder searched, as valid UTF-8 */
    const char *folder; /* that folder's own name, likewise */
    const char *name;   /* NULL until it has one to itself */
    const char *wish;   /* the name it asks for in this round */
} candidate;

typedef struct {
    anima_catalog *catalog;
    anima_arena scratch;
    ANIMA_LIST(candidate) found;
    anima_names real_paths, taken;
    anima_error *err;
} survey;

/* From the shortest name to the most exact. A model gets the first that no other asks for. */
typedef enum { BY_STEM, BY_PATH, BY_PATH_AND_ENDING, BY_FOLDER_AND_PATH, NAMINGS } naming;

static bool is_model(const char *name)
{
    return anima_file_format_of(name) != NULL;
}

/* `folder` is empty or ends in a slash. */
static anima_status add_candidate(survey *s, const char *folder, const char *below)
{
    char real[PATH_MAX];
    const char *path = anima_arena_format(&s->catalog->arena, "%s%s", folder, below);
    const char *identity =
        path ? anima_arena_text(&s->scratch, realpath(path, real) ? real : path) : NULL;
    if (identity && anima_names_find(&s->real_paths, identity))
        return ANIMA_OK;
    const char *folder_name = realpath(*folder ? folder : ".", real) ? anima_path_base(real) : "";
    candidate model = {.path = path,
                       .below = anima_utf8_copy(&s->scratch, below),
                       .folder = anima_utf8_copy(&s->scratch, folder_name)};
    if (!identity || !model.below || !model.folder ||
        !anima_names_put(&s->real_paths, identity, path) || !ANIMA_RESERVE(&s->found, 1))
        return anima_no_memory(s->err);
    s->found.items[s->found.count++] = model;
    return ANIMA_OK;
}

static anima_status add_findings(survey *s, const char *folder, const anima_search *search)
{
    anima_catalog *catalog = s->catalog;
    for (uint32_t i = 0; i < search->found.count; i++)
        ANIMA_TRY(add_candidate(s, folder, search->found.items[i]));
    for (uint32_t i = 0; i < search->warnings.count; i++) {
        const char *text =
            anima_arena_format(&catalog->arena, "%s%s", folder, search->warnings.items[i]);
        if (!text || !ANIMA_RESERVE(&catalog->warnings, 1))
            return anima_no_memory(s->err);
        catalog->warnings.items[catalog->warnings.count++] = text;
    }
    return ANIMA_OK;
}

static anima_status add_folder(survey *s, const anima_files *files, const char *path)
{
    const char *folder =
        anima_arena_format(&s->scratch, "%s%s", path, anima_path_ends_with(path, "/") ? "" : "/");
    if (!folder)
        return anima_no_memory(s->err);
    anima_search search = {.wants = is_model};
    anima_status status = anima_search_folder(files, folder, &search, s->err);
    if (status == ANIMA_OK)
        status = add_findings(s, folder, &search);
    anima_search_free(&search);
    return status;
}

static anima_status add_path(survey *s, const anima_files *files, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno == ENOENT)
            return anima_fail(s->err, ANIMA_IO, "%s: no such file or folder", path);
        anima_fail_system(s->err, errno);
        return anima_error_within(s->err, "%s", path);
    }
    if (S_ISDIR(status.st_mode))
        return add_folder(s, files, path);
    if (!is_model(path))
        return anima_fail_file_format(s->err, path);
    const char *folder =
        anima_arena_format(&s->scratch, "%.*s", (int)anima_path_folder_length(path), path);
    return folder ? add_candidate(s, folder, anima_path_base(path)) : anima_no_memory(s->err);
}

static const char *wish_of(survey *s, const candidate *model, naming way)
{
    const char *text = way == BY_STEM ? anima_path_base(model->below) : model->below;
    size_t length = strlen(text);
    if (way != BY_PATH_AND_ENDING)
        length -= strlen(anima_file_format_of(text)->ending);
    if (way == BY_FOLDER_AND_PATH)
        return anima_arena_format(&s->scratch, "%s/%.*s", model->folder, (int)length, text);
    return anima_arena_format(&s->scratch, "%.*s", (int)length, text);
}

static bool grant(survey *s, candidate *model, const char *name)
{
    model->name = anima_arena_text(&s->catalog->arena, name);
    return model->name && anima_names_put(&s->taken, model->name, model);
}

/* A name that several ask for goes to none, so that the order of the search decides nothing.
 * False when memory runs out. */
static bool name_the_uncontested(survey *s, naming way)
{
    anima_names askers = {0}; /* each wish to its one asker, or to the survey if it has more */
    bool fits = true;
    for (uint32_t i = 0; fits && i < s->found.count; i++) {
        candidate *model = &s->found.items[i];
        if (model->name)
            continue;
        model->wish = wish_of(s, model, way);
        fits = model->wish &&
               anima_names_put(&askers, model->wish,
                               anima_names_find(&askers, model->wish) ? (void *)s : model);
    }
    for (uint32_t i = 0; fits && i < s->found.count; i++) {
        candidate *model = &s->found.items[i];
        if (!model->name && *model->wish && anima_names_find(&askers, model->wish) == model &&
            !anima_names_find(&s->taken, model->wish))
            fits = grant(s, model, model->wish);
    }
    anima_names_free(&askers);
    return fits;
}

static bool name_by_number(survey *s, candidate *model)
{
    const char *name = model->wish;
    for (unsigned number = 2; name && anima_names_find(&s->taken, name); number++)
        name = anima_arena_format(&s->scratch, "%s#%u", model->wish, number);
    return name && grant(s, model, name);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const anima_found_model *)a)->name, ((const anima_found_model *)b)->name);
}

static anima_status list_by_name(survey *s, const char *reserved)
{
    anima_catalog *catalog = s->catalog;
    if (s->found.count == 0)
        return ANIMA_OK;
    bool fits = ANIMA_RESERVE(&catalog->models, s->found.count) &&
                (!reserved || anima_names_put(&s->taken, reserved, reserved));
    for (naming way = BY_STEM; fits && way < NAMINGS; way++)
        fits = name_the_uncontested(s, way);
    for (uint32_t i = 0; fits && i < s->found.count; i++)
        fits = s->found.items[i].name || name_by_number(s, &s->found.items[i]);
    if (!fits)
        return anima_no_memory(s->err);
    for (uint32_t i = 0; i < s->found.count; i++)
        catalog->models.items[catalog->models.count++] =
            (anima_found_model){s->found.items[i].name, s->found.items[i].path};
    qsort(catalog->models.items, catalog->models.count, sizeof(anima_found_model), by_name);
    return ANIMA_OK;
}

anima_status anima_catalog_search(const char *const *paths, size_t path_count, const char *reserved,
                                  anima_catalog *catalog, anima_error *err)
{
    *catalog = (anima_catalog){0};
    anima_files files = {.roots = paths, .root_count = path_count};
    survey s = {.catalog = catalog, .err = err};
    anima_status status = ANIMA_OK;
    for (size_t i = 0; status == ANIMA_OK && i < path_count; i++)
        status = add_path(&s, &files, paths[i]);
    if (status == ANIMA_OK)
        status = list_by_name(&s, reserved);
    free(s.found.items);
    anima_names_free(&s.real_paths);
    anima_names_free(&s.taken);
    anima_arena_free(&s.scratch);
    return status;
}

void anima_catalog_free(anima_catalog *catalog)
{
    free(catalog->models.items);
    free(catalog->warnings.items);
    anima_arena_free(&catalog->arena);
    *catalog = (anima_catalog){0};
}
