/* Finds the models in some folders. naming.c names them. */
#include "core/import/catalog.h"

#include "core/base/utf8.h"
#include "core/import/file_kinds.h"
#include "core/import/live2d/live2d.h"
#include "core/import/mojibake.h"
#include "core/import/path.h"
#include "core/import/search.h"
#include "core/import/side_file.h"
#include "core/model/unicode.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    anima_catalog *catalog;
    anima_files files;
    anima_code_pages code_pages;
    anima_names real_paths;
    anima_error *err;
} survey;

bool anima_catalog_warn(anima_catalog *catalog, const char *place, const char *text)
{
    const char *mended = anima_utf8_copy(&catalog->arena, place);
    const char *warning = mended ? anima_arena_format(&catalog->arena, "%s%s", mended, text) : NULL;
    return warning && ANIMA_APPEND(&catalog->warnings, warning);
}

static bool is_of_interest(const char *name)
{
    return anima_file_kind_of(name) != NULL || anima_is_side_file(name);
}

/* Returns `below` as valid UTF-8, or NULL when memory runs out. A .model3.json usually has the stem
 * of its .moc3, so its reference to the .moc3 shows what a garbled name once was. */
static const char *shown_path(survey *s, const char *path, const char *below)
{
    anima_arena *arena = &s->catalog->arena;
    char sound[ANIMA_PATH_BYTES], folder[ANIMA_PATH_BYTES], sound_folder[ANIMA_PATH_BYTES];
    const char *base = anima_path_base(below);
    anima_misreading way = 0;
    if (anima_may_be_garbled(base) &&
        anima_live2d_name_from_moc(&s->files, path, sound, sizeof sound))
        way = anima_find_misreading(&s->code_pages, sound, base);
    if (!way)
        return anima_utf8_copy(arena, below);
    snprintf(folder, sizeof folder, "%.*s", (int)(base - below), below);
    bool is_garbled =
        anima_ungarble(&s->code_pages, way, folder, sound_folder, sizeof sound_folder);
    const char *whole =
        anima_arena_format(arena, "%s%s", is_garbled ? sound_folder : folder, sound);
    return whole ? anima_utf8_copy(arena, whole) : NULL;
}

/* Cubism 2 models are often all called model.json, and go by their folders. */
static const char *stem_of(anima_arena *arena, const anima_found_model *file, const char *ending)
{
    const char *base = anima_path_base(file->below);
    const char *stem =
        anima_arena_format(arena, "%.*s", (int)(strlen(base) - strlen(ending)), base);
    if (!stem || !file->fault || !anima_same_but_case(stem, "model"))
        return stem;
    if (base == file->below)
        return file->folder;
    const char *parent =
        anima_arena_format(arena, "%.*s", (int)(base - 1 - file->below), file->below);
    return parent ? anima_path_base(parent) : NULL;
}

/* `folder` is empty or ends in a slash. */
static anima_status add_file(survey *s, const char *folder, const char *below)
{
    anima_catalog *catalog = s->catalog;
    anima_arena *arena = &catalog->arena;
    char real[PATH_MAX];
    const char *path = anima_arena_format(arena, "%s%s", folder, below);
    const char *real_path =
        path ? anima_arena_text(arena, realpath(path, real) ? real : path) : NULL;
    if (!real_path)
        return anima_no_memory(s->err);
    if (anima_names_find(&s->real_paths, real_path))
        return ANIMA_OK;

    const anima_file_kind *kind = anima_file_kind_of(below);
    const char *folder_name = realpath(*folder ? folder : ".", real) ? anima_path_base(real) : "";
    anima_found_model file = {.path = path,
                              .real_path = real_path,
                              .disk_below = path + strlen(folder),
                              .below = shown_path(s, path, below),
                              .folder = anima_utf8_copy(arena, folder_name),
                              .fault = kind->fault};
    if (file.below && file.folder)
        file.stem = stem_of(arena, &file, kind->ending);
    anima_found_models *list = kind->import ? &catalog->models : &catalog->unusable;
    bool fits = file.stem && anima_names_put(&s->real_paths, real_path, path);
    return fits && ANIMA_APPEND(list, file) ? ANIMA_OK : anima_no_memory(s->err);
}

/* A side file with a slip in its name would otherwise do nothing, and nobody would know why. False
 * when memory runs out. */
static bool warn_of_stray_side_files(anima_catalog *catalog, const char *folder,
                                     const anima_texts *found)
{
    anima_arena scratch = {0};
    anima_names expected = {0};
    bool fits = true;
    for (uint32_t i = 0; fits && i < found->count; i++) {
        if (anima_is_side_file(found->items[i]))
            continue;
        const char *path = anima_side_file_path(&scratch, found->items[i]);
        fits = path && anima_names_put(&expected, path, path);
    }
    for (uint32_t i = 0; fits && i < found->count; i++) {
        if (!anima_is_side_file(found->items[i]) || anima_names_find(&expected, found->items[i]))
            continue;
        const char *path = anima_arena_format(&scratch, "%s%s", folder, found->items[i]);
        fits = path && anima_catalog_warn(catalog, path,
                                          ": passed over: a side file must be named exactly as a "
                                          "model beside it, as Hero.anima.json for Hero.glb");
    }
    anima_names_free(&expected);
    anima_arena_free(&scratch);
    return fits;
}

static anima_status add_findings(survey *s, const char *folder, const anima_search *search)
{
    for (uint32_t i = 0; i < search->found.count; i++)
        if (!anima_is_side_file(search->found.items[i]))
            ANIMA_TRY(add_file(s, folder, search->found.items[i]));
    if (!warn_of_stray_side_files(s->catalog, folder, &search->found))
        return anima_no_memory(s->err);
    for (uint32_t i = 0; i < search->warnings.count; i++)
        if (!anima_catalog_warn(s->catalog, folder, search->warnings.items[i]))
            return anima_no_memory(s->err);
    return ANIMA_OK;
}

static anima_status add_folder(survey *s, const char *path)
{
    const char *folder = anima_arena_format(&s->catalog->arena, "%s%s", path,
                                            anima_path_ends_with(path, "/") ? "" : "/");
    if (!folder)
        return anima_no_memory(s->err);
    anima_search search = {.wants = is_of_interest};
    anima_status status = anima_search_folder(&s->files, folder, &search, s->err);
    if (status == ANIMA_OK)
        status = add_findings(s, folder, &search);
    anima_search_free(&search);
    return status;
}

static anima_status add_path(survey *s, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno == ENOENT)
            return anima_fail(s->err, ANIMA_IO, "%s: no such file or folder", path);
        anima_fail_system(s->err, errno);
        return anima_error_within(s->err, "%s", path);
    }
    if (S_ISDIR(status.st_mode))
        return add_folder(s, path);
    ANIMA_TRY(anima_check_file_kind(path, s->err));
    const char *folder =
        anima_arena_format(&s->catalog->arena, "%.*s", (int)anima_path_folder_length(path), path);
    return folder ? add_file(s, folder, anima_path_base(path)) : anima_no_memory(s->err);
}

anima_status anima_catalog_find(const char *const *paths, size_t path_count, anima_catalog *catalog,
                                anima_error *err)
{
    *catalog = (anima_catalog){.by_name = ANIMA_UNICODE_NAMES, .aliases = ANIMA_UNICODE_NAMES};
    survey s = {
        .catalog = catalog, .files = {.roots = paths, .root_count = path_count}, .err = err};
    anima_status status = ANIMA_OK;
    for (size_t i = 0; status == ANIMA_OK && i < path_count; i++)
        status = add_path(&s, paths[i]);
    if (status == ANIMA_OK && !anima_catalog_sift_unusable(catalog))
        status = anima_no_memory(err);
    anima_names_free(&s.real_paths);
    anima_code_pages_close(&s.code_pages);
    return status;
}

anima_status anima_catalog_search(const char *const *paths, size_t path_count, const char *reserved,
                                  anima_catalog *catalog, anima_error *err)
{
    anima_names names = {0};
    anima_status status = anima_catalog_find(paths, path_count, catalog, err);
    if (status == ANIMA_OK && reserved && !anima_names_put(&names, reserved, reserved))
        status = anima_no_memory(err);
    if (status == ANIMA_OK)
        status = anima_catalog_name(catalog, &names, err);
    if (status != ANIMA_OK)
        catalog->models.count = catalog->unusable.count = 0; /* they may lack names */
    anima_names_free(&names);
    return status;
}

const anima_found_model *anima_catalog_lookup(const anima_catalog *catalog, const char *name)
{
    const anima_found_model *found = anima_names_find(&catalog->by_name, name);
    const char *own_name = found ? NULL : anima_names_find(&catalog->aliases, name);
    return own_name ? anima_names_find(&catalog->by_name, own_name) : found;
}

void anima_catalog_free(anima_catalog *catalog)
{
    free(catalog->models.items);
    free(catalog->unusable.items);
    free(catalog->warnings.items);
    anima_names_free(&catalog->by_name);
    anima_names_free(&catalog->aliases);
    anima_arena_free(&catalog->arena);
    *catalog = (anima_catalog){0};
}
