/* Recognises models, archives and Cubism 2 models by name, and decides which of the unusable files
 * to tell the user about. */
#include "core/import/file_kinds.h"

#include "core/import/catalog.h"
#include "core/import/gltf/gltf.h"
#include "core/import/live2d/live2d.h"
#include "core/import/path.h"
#include "core/model/unicode.h"

#include <stdio.h>
#include <string.h>

#define MOC ".moc"
#define SETTINGS "model.json"

static const char not_a_model[] =
    "not a model: its name must end in .model3.json, .gltf, .glb, .vrm or .vrma";
static const char archive[] = "it is an archive; unpack it into the models folder";
static const char cubism_2[] =
    "it is a Cubism 2 model, and Anima reads only Cubism 3 and later; ask its maker for a version "
    "with a .model3.json and a .moc3, which Cubism Editor exports from the model's source";

static const anima_file_kind model_kinds[] = {
    {".model3.json", NULL, anima_import_live2d}, {".gltf", NULL, anima_import_gltf},
    {".glb", NULL, anima_import_gltf},           {".vrm", NULL, anima_import_gltf},
    {".vrma", NULL, anima_import_gltf},
};

static const anima_file_kind unusable_kinds[] = {
    {".zip", archive},    {".rar", archive},     {".7z", archive},         {".lzh", archive},
    {".tar", archive},    {".tgz", archive},     {".tar.gz", archive},     {".tar.bz2", archive},
    {".tar.xz", archive}, {".tar.zst", archive}, {".alz", archive},        {".egg", archive},
    {".7z.001", archive}, {".zip.001", archive}, {"." SETTINGS, cubism_2}, {MOC, cubism_2},
};

/* Other programs use this name too, so it counts only with a .moc in or below its folder. */
static const anima_file_kind bare_settings = {".json", cubism_2};

const anima_file_kind *anima_file_kind_of(const char *path)
{
    for (size_t i = 0; i < ANIMA_COUNT(model_kinds); i++)
        if (anima_path_ends_with(path, model_kinds[i].ending))
            return &model_kinds[i];
    for (size_t i = 0; i < ANIMA_COUNT(unusable_kinds); i++)
        if (anima_path_ends_with(path, unusable_kinds[i].ending))
            return &unusable_kinds[i];
    return anima_same_but_case(anima_path_base(path), SETTINGS) ? &bare_settings : NULL;
}

anima_status anima_check_file_kind(const char *path, anima_error *err)
{
    const anima_file_kind *kind = anima_file_kind_of(path);
    if (kind && kind->import)
        return ANIMA_OK;
    return anima_fail(err, ANIMA_BAD_FILE, "%s: %s", path, kind ? kind->fault : not_a_model);
}

/* Tables of folders hold each path with its last slash. */
typedef struct {
    anima_arena arena;
    anima_names stems;         /* of the models that load */
    anima_names above_models;  /* the folders that have such a model in or below them */
    anima_names above_mocs;    /* likewise for .moc files */
    anima_names with_settings; /* the folders that hold a Cubism 2 model's own JSON file */
} surroundings;

static bool add_folder(surroundings *s, anima_names *folders, const char *path, size_t length)
{
    const char *folder = anima_arena_format(&s->arena, "%.*s", (int)length, path);
    return folder && anima_names_put(folders, folder, folder);
}

static bool has_folder(const anima_names *folders, const char *path, size_t length)
{
    char folder[ANIMA_PATH_BYTES];
    snprintf(folder, sizeof folder, "%.*s", (int)length, path);
    return anima_names_find(folders, folder) != NULL;
}

static bool add_folders_above(surroundings *s, anima_names *folders, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        size_t length = (size_t)(slash + 1 - path);
        if (!has_folder(folders, path, length) && !add_folder(s, folders, path, length))
            return false;
    }
    return true;
}

static bool has_folder_above(const anima_names *folders, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        if (has_folder(folders, path, (size_t)(slash + 1 - path)))
            return true;
    return false;
}

static bool is_settings(const surroundings *s, const char *path)
{
    return anima_file_kind_of(path) == &bare_settings
               ? has_folder(&s->above_mocs, path, anima_path_folder_length(path))
               : anima_path_ends_with(path, "." SETTINGS);
}

static bool survey(surroundings *s, const anima_catalog *catalog)
{
    bool fits = true;
    for (uint32_t i = 0; fits && i < catalog->models.count; i++) {
        const anima_found_model *model = &catalog->models.items[i];
        fits = anima_names_put(&s->stems, model->stem, model) &&
               add_folders_above(s, &s->above_models, model->path);
    }
    for (uint32_t i = 0; fits && i < catalog->unusable.count; i++) {
        const char *path = catalog->unusable.items[i].path;
        fits = !anima_path_ends_with(path, MOC) || add_folders_above(s, &s->above_mocs, path);
    }
    for (uint32_t i = 0; fits && i < catalog->unusable.count; i++) {
        const char *path = catalog->unusable.items[i].path;
        fits = !is_settings(s, path) ||
               add_folder(s, &s->with_settings, path, anima_path_folder_length(path));
    }
    return fits;
}

/* A Cubism 2 model is listed by its JSON file, or by its .moc if no JSON file is recognised. */
static bool is_worth_naming(const surroundings *s, const anima_found_model *file)
{
    if (anima_path_ends_with(file->path, MOC))
        return !has_folder_above(&s->with_settings, file->path);
    return file->fault == archive || is_settings(s, file->path);
}

/* Whether a model has its stem, or lies in the folder that unpacking it would make. */
static bool is_superseded(const surroundings *s, const anima_found_model *file)
{
    char folder[ANIMA_PATH_BYTES];
    size_t length = strlen(file->path) - strlen(anima_file_kind_of(file->path)->ending);
    snprintf(folder, sizeof folder, "%.*s/", (int)length, file->path);
    return anima_names_find(&s->stems, file->stem) || anima_names_find(&s->above_models, folder);
}

bool anima_catalog_sift_unusable(anima_catalog *catalog)
{
    if (catalog->unusable.count == 0)
        return true;
    surroundings s = {.stems = ANIMA_UNICODE_NAMES};
    bool fits = survey(&s, catalog);
    uint32_t kept = 0;
    for (uint32_t i = 0; fits && i < catalog->unusable.count; i++) {
        const anima_found_model *file = &catalog->unusable.items[i];
        if (!is_worth_naming(&s, file))
            continue;
        if (!is_superseded(&s, file))
            catalog->unusable.items[kept++] = *file;
        else if (file->fault == archive)
            fits = anima_catalog_warn(catalog, file->path,
                                      ": passed over: it is an archive, which seems to have been "
                                      "unpacked; if not, unpack it");
        else
            fits = anima_catalog_warn(catalog, file->path,
                                      ": passed over: it is a Cubism 2 model, and a newer one has "
                                      "its name");
    }
    catalog->unusable.count = kept;
    anima_names_free(&s.stems);
    anima_names_free(&s.above_models);
    anima_names_free(&s.above_mocs);
    anima_names_free(&s.with_settings);
    anima_arena_free(&s.arena);
    return fits;
}
