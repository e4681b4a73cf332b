/* Matches the files that a search finds to their earlier names, and names the new ones. */
#include "daemon/models/registry.h"

#include "core/base/utf8.h"
#include "core/import/path.h"
#include "core/model/unicode.h"
#include "daemon/models/name_conflicts.h"
#include "daemon/models/registry_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

/* The state of one search. The functions that return a bool return false when memory runs out. */
typedef struct {
    const anima_given_names *before;
    anima_given_names after; /* starts with one for each of the catalog's models, in their order */
    anima_catalog *catalog;
    bool *found;       /* for each of `before`, whether its file is there */
    double *created;   /* for each model, in seconds; 0 if it is not known */
    anima_names given; /* the names of `before`, and the built-in model's */
    anima_arena scratch;
} naming_pass;

/* A path may be any bytes. Those that are not UTF-8, and the percent sign, become %XX. */
static const char *escaped(anima_arena *arena, const char *prefix, const char *path)
{
    size_t size = strlen(path), length = strlen(prefix), room = length + 3 * size + 1;
    char *text = ANIMA_NEW(arena, char, room);
    if (!text)
        return NULL;
    snprintf(text, room, "%s", prefix);
    for (size_t at = 0, valid_end = 0; at < size; at++) {
        if (at >= valid_end)
            valid_end = at + anima_utf8_span(path + at, size - at);
        if (at < valid_end && path[at] != '%')
            text[length++] = path[at];
        else
            length +=
                (size_t)snprintf(text + length, room - length, "%%%02X", (unsigned char)path[at]);
    }
    return text;
}

/* An inode's number alone would not do: a new file may get that of one which was deleted. */
static bool describe_file(naming_pass *s, uint32_t index)
{
    const anima_found_model *model = &s->catalog->models.items[index];
    const char **keys = s->after.names.items[index].keys;
    anima_arena *arena = &s->after.arena;
    keys[ANIMA_KEY_INODE] = keys[ANIMA_KEY_STAMP] = "";
    uv_fs_t request;
    if (uv_fs_stat(NULL, &request, model->path, NULL) == 0) {
        const uv_stat_t *file = &request.statbuf;
        uv_timespec_t made = file->st_birthtim.tv_sec ? file->st_birthtim : file->st_mtim;
        s->created[index] = (double)made.tv_sec + (double)made.tv_nsec / 1e9;
        keys[ANIMA_KEY_INODE] = anima_arena_format(arena, "%" PRIu64 " %ld.%09ld", file->st_ino,
                                                   made.tv_sec, made.tv_nsec);
        keys[ANIMA_KEY_STAMP] =
            anima_arena_format(arena, "%s %" PRIu64 " %ld.%09ld", anima_path_base(model->below),
                               file->st_size, file->st_mtim.tv_sec, file->st_mtim.tv_nsec);
    }
    uv_fs_req_cleanup(&request);
    const char *folder = anima_arena_format(&s->scratch, "%s/", model->folder);
    keys[ANIMA_KEY_PATH] = escaped(arena, "", model->real_path);
    keys[ANIMA_KEY_FOLDER] = folder ? escaped(arena, folder, model->disk_below) : NULL;
    keys[ANIMA_KEY_BELOW] = escaped(arena, "", model->disk_below);
    bool fits = true;
    for (anima_file_key key = 0; key < ANIMA_FILE_KEYS; key++)
        fits &= keys[key] != NULL;
    return fits;
}

/* Gives each old name to the unnamed file that matches on this key, if exactly one file does. */
static bool match_by(naming_pass *s, anima_file_key key)
{
    anima_found_models *models = &s->catalog->models;
    anima_names holders = ANIMA_UNICODE_NAMES; /* each to its one model, or to `s` if it has more */
    bool fits = true;
    for (uint32_t i = 0; fits && i < models->count; i++) {
        const char *text = s->after.names.items[i].keys[key];
        const void *holder = anima_names_find_exact(&holders, text) ? (void *)s : &models->items[i];
        fits = models->items[i].name || !*text || anima_names_put(&holders, text, holder);
    }
    for (uint32_t i = 0; fits && i < s->before->names.count; i++) {
        const anima_given_name *given = &s->before->names.items[i];
        void *holder = s->found[i] ? NULL : anima_names_find(&holders, given->keys[key]);
        anima_found_model *model = holder == s ? NULL : holder;
        if (!model || model->name)
            continue;
        s->found[i] = true;
        model->name = anima_arena_text(&s->catalog->arena, given->name);
        fits = model->name != NULL;
    }
    anima_names_free(&holders);
    return fits;
}

static bool give_names_back(naming_pass *s, const char *built_in)
{
    uint32_t count = s->catalog->models.count;
    s->found = ANIMA_NEW(&s->scratch, bool, s->before->names.count);
    s->created = ANIMA_NEW(&s->scratch, double, count);
    bool fits = s->found && s->created &&
                ANIMA_RESERVE(&s->after.names, (size_t)count + s->before->names.count) &&
                (!built_in || anima_names_put(&s->given, built_in, s));
    for (uint32_t i = 0; fits && i < s->before->names.count; i++)
        fits = anima_names_put(&s->given, s->before->names.items[i].name, s);
    for (; fits && s->after.names.count < count; s->after.names.count++)
        fits = describe_file(s, s->after.names.count);
    for (anima_file_key key = 0; fits && key < ANIMA_FILE_KEYS; key++)
        fits = match_by(s, key);
    return fits;
}

/* Naming sorts the catalog, so each model's entry is found again by its path. */
static bool note_names(naming_pass *s)
{
    anima_names by_path = {0};
    bool fits = true;
    for (uint32_t i = 0; fits && i < s->after.names.count; i++) {
        anima_given_name *entry = &s->after.names.items[i];
        fits = anima_names_put(&by_path, entry->keys[ANIMA_KEY_PATH], entry);
    }
    for (uint32_t i = 0; fits && i < s->catalog->models.count; i++) {
        const anima_found_model *model = &s->catalog->models.items[i];
        const char *path = escaped(&s->scratch, "", model->real_path);
        anima_given_name *entry = path ? anima_names_find(&by_path, path) : NULL;
        if (entry)
            entry->name = anima_arena_text(&s->after.arena, model->name);
        fits = entry && entry->name;
    }
    anima_names_free(&by_path);
    return fits;
}

/* Says why a new file did not get the name that its owner may expect. */
static bool explain_reserved(naming_pass *s, const anima_names *gone)
{
    for (uint32_t i = 0; i < s->catalog->models.count; i++) {
        const anima_found_model *model = &s->catalog->models.items[i];
        const anima_given_name *holder = anima_names_find(gone, model->stem);
        if (!holder || anima_names_find(&s->given, model->name))
            continue;
        const char *text = anima_arena_format(
            &s->scratch, ": named \"%s\", since \"%s\" is kept for %s, which is missing",
            model->name, holder->name, holder->keys[ANIMA_KEY_PATH]);
        if (!text || !anima_catalog_warn(s->catalog, model->path, text))
            return false;
    }
    return true;
}

static bool reserve_the_rest(naming_pass *s)
{
    anima_names gone = ANIMA_UNICODE_NAMES;
    bool fits = true;
    for (uint32_t i = 0;
         fits && i < s->before->names.count && gone.count < ANIMA_MAX_RESERVED_NAMES; i++) {
        const anima_given_name *given = &s->before->names.items[i];
        fits = s->found[i] || (anima_given_names_add(&s->after, given) &&
                               anima_names_put(&gone, given->name, given));
    }
    fits = fits && explain_reserved(s, &gone);
    anima_names_free(&gone);
    return fits;
}

static anima_status name_all(naming_pass *s, const anima_registry *registry, anima_error *err)
{
    if (!give_names_back(s, registry->built_in) ||
        !anima_resolve_name_conflicts(s->catalog, s->created, &s->given, &registry->in_use))
        return anima_no_memory(err);
    ANIMA_TRY(anima_catalog_name(s->catalog, &s->given, err));
    return note_names(s) && reserve_the_rest(s) ? ANIMA_OK : anima_no_memory(err);
}

static void free_given(anima_given_names *given)
{
    free(given->names.items);
    anima_arena_free(&given->arena);
}

anima_status anima_registry_search(anima_registry *registry, const char *const *paths,
                                   size_t path_count, anima_catalog *catalog, anima_error *err)
{
    ANIMA_TRY(anima_catalog_find(paths, path_count, catalog, err));
    naming_pass s = {.before = &registry->given, .catalog = catalog, .given = ANIMA_UNICODE_NAMES};
    anima_status status = name_all(&s, registry, err);
    anima_names_free(&s.given);
    anima_arena_free(&s.scratch);
    free_given(status == ANIMA_OK ? &registry->given : &s.after);
    ANIMA_TRY(status);
    registry->given = s.after;

    anima_error unsaved;
    if (anima_registry_save(registry, &unsaved) != ANIMA_OK &&
        !anima_catalog_warn(catalog, unsaved.message, "; models' names may change at a restart"))
        return anima_no_memory(err);
    return ANIMA_OK;
}

anima_status anima_registry_expect(void *context, const char *name, anima_error *err)
{
    anima_registry *registry = context;
    registry->in_use.normalize = anima_composed;
    if (anima_names_find(&registry->in_use, name))
        return ANIMA_OK;
    const char *copy = anima_arena_text(&registry->arena, name);
    return copy && anima_names_put(&registry->in_use, copy, copy) ? ANIMA_OK : anima_no_memory(err);
}

void anima_registry_free(anima_registry *registry)
{
    free_given(&registry->given);
    anima_names_free(&registry->in_use);
    anima_arena_free(&registry->arena);
    *registry = (anima_registry){0};
}
