/* Reads a model's motion or expression files, and gives them their names and aliases. */
#include "core/import/live2d/file_index.h"

#include "core/base/utf8.h"
#include "core/import/live2d/readers.h"
#include "core/import/path.h"
#include "core/model/unicode.h"

#include <stdlib.h>
#include <string.h>

static anima_arena *model_arena(const anima_file_index *files)
{
    return files->folder->main.arena;
}

static anima_status no_memory(const anima_file_index *files)
{
    return anima_no_memory(files->folder->main.err);
}

/* A copy in the model's arena, or NULL when memory runs out. */
static const char *without_ending(const anima_file_index *files, const char *path)
{
    const char *ending =
        files->kind == ANIMA_MOTION_FILES ? ANIMA_MOTION_ENDING : ANIMA_EXPRESSION_ENDING;
    if (!anima_path_ends_with(path, ending))
        ending = ".json";
    size_t length = strlen(path);
    if (anima_path_ends_with(path, ending) && length > strlen(ending))
        length -= strlen(ending);
    return anima_arena_format(model_arena(files), "%.*s", (int)length, path);
}

/* The last name of a path that may have backslashes, or NULL when memory runs out. */
static const char *base_name(anima_file_index *files, const char *path)
{
    char *copy = anima_arena_text(&files->folder->scratch, path);
    if (!copy)
        return NULL;
    anima_path_tidy(copy);
    return anima_path_base(copy);
}

/* A key of `by_base_name`, or NULL when memory runs out. */
static const char *folded_base_name(anima_file_index *files, const char *path)
{
    anima_name_room room;
    const char *base = base_name(files, path);
    return base ? anima_arena_text(&files->folder->scratch, anima_folded(base, &room)) : NULL;
}

/* The first item keeps a key, except that an item which was read takes it from one with a fault. */
static bool index_item(anima_names *names, const char *key, const anima_indexed_file *item)
{
    const anima_indexed_file *holder = key ? anima_names_find_exact(names, key) : NULL;
    bool is_taken = holder && (!holder->fault || item->fault);
    return is_taken || (key && anima_names_put(names, key, item));
}

static anima_status label_item(anima_file_index *files, const anima_model_file *file,
                               anima_indexed_file *item)
{
    item->file = anima_arena_text(model_arena(files), file->in.file);
    const char *base =
        file->path ? anima_path_base(file->in.file) : base_name(files, file->in.file);
    item->stem = base ? without_ending(files, base) : NULL;
    item->disk_name = anima_path_base(file->path ? file->path : file->in.file);
    files->by_disk_name.normalize = anima_composed;
    bool fits = item->file && item->stem &&
                index_item(&files->by_base_name, folded_base_name(files, item->file), item) &&
                index_item(&files->by_disk_name, item->disk_name, item);
    return fits ? ANIMA_OK : no_memory(files);
}

static anima_status read_item(anima_file_index *files, const anima_model_file *file,
                              anima_indexed_file *item)
{
    cJSON *document;
    anima_status status = anima_folder_parse(files->folder, file->path, &document);
    if (status == ANIMA_OK)
        status = files->kind == ANIMA_MOTION_FILES
                     ? anima_motion3_read(&file->in, document, &item->clip)
                     : anima_exp3_read(&file->in, document, &item->expression);
    cJSON_Delete(document);
    if (status != ANIMA_OK)
        return status;
    item->index = (int32_t)files->items.count;
    return ANIMA_APPEND(&files->items, item) ? label_item(files, file, item) : no_memory(files);
}

static anima_status note_fault(anima_file_index *files, const anima_model_file *file,
                               anima_status outcome, anima_indexed_file *item)
{
    if (outcome == ANIMA_OK || outcome == ANIMA_NO_MEMORY)
        return outcome;
    item->index = -1;
    item->fault =
        anima_arena_format(model_arena(files), "%s: %s", file->in.file, file->in.err->message);
    if (!item->fault)
        return no_memory(files);
    ANIMA_TRY(label_item(files, file, item));
    ANIMA_TRY(anima_file_index_alias(files, item, item->stem));
    ANIMA_TRY(anima_file_index_offer_name(files, item, item->file));
    return anima_folder_skip_bad(file, outcome);
}

anima_status anima_file_index_add(anima_file_index *files, const anima_model_file *file,
                                  anima_status found, anima_indexed_file **item)
{
    anima_model_folder *folder = files->folder;
    const char *identity = NULL;
    if (found == ANIMA_OK) {
        identity = anima_files_identity(folder->files, file->path, &folder->scratch);
        if (!identity)
            return no_memory(files);
        *item = anima_names_find(&files->by_identity, identity);
        if (*item)
            return ANIMA_OK;
    }
    *item = ANIMA_NEW(&folder->scratch, anima_indexed_file, 1);
    if (!*item || (identity && !anima_names_put(&files->by_identity, identity, *item)))
        return no_memory(files);
    return note_fault(files, file, identity ? read_item(files, file, *item) : found, *item);
}

static anima_status alias_fault(anima_file_index *files, const anima_indexed_file *item,
                                const char *name)
{
    anima_model *model = files->folder->main.model;
    anima_names *faults =
        files->kind == ANIMA_MOTION_FILES ? &model->motion_faults : &model->expression_faults;
    if (anima_names_find(faults, name))
        return ANIMA_OK;
    const char *copy = anima_arena_text(&model->arena, name);
    return copy && anima_names_put(faults, copy, item->fault) ? ANIMA_OK : no_memory(files);
}

anima_status anima_file_index_alias(anima_file_index *files, const anima_indexed_file *item,
                                    const char *name)
{
    anima_model *model = files->folder->main.model;
    if (item->fault)
        return alias_fault(files, item, name);
    if (item->name && strcmp(name, item->name) == 0)
        return ANIMA_OK;
    anima_alias alias = {anima_arena_text(&model->arena, name), (uint32_t)item->index};
    bool fits = files->kind == ANIMA_MOTION_FILES
                    ? alias.name && ANIMA_APPEND(&model->clip_aliases, alias)
                    : alias.name && ANIMA_APPEND(&model->expression_aliases, alias);
    return fits ? ANIMA_OK : no_memory(files);
}

/* `name` lives in the model's arena; NULL means that memory ran out in making it. */
static anima_status claim(anima_file_index *files, anima_indexed_file *item, const char *name)
{
    if (!name)
        return no_memory(files);
    if (item->name || item->fault || anima_names_find(&files->by_name, name))
        return ANIMA_OK;
    item->name = name;
    return anima_names_put(&files->by_name, name, item) ? ANIMA_OK : no_memory(files);
}

anima_status anima_file_index_offer_name(anima_file_index *files, anima_indexed_file *item,
                                         const char *name)
{
    const char *bare = without_ending(files, name);
    ANIMA_TRY(claim(files, item, bare));
    ANIMA_TRY(anima_file_index_alias(files, item, bare));
    return strcmp(bare, name) == 0 ? ANIMA_OK : anima_file_index_alias(files, item, name);
}

static anima_status name_by_stem(anima_file_index *files)
{
    anima_names owners = {0}; /* from each stem to its item, or to `files` if it has several */
    anima_status status = ANIMA_OK;
    for (uint32_t i = 0; status == ANIMA_OK && i < files->items.count; i++) {
        anima_indexed_file *item = files->items.items[i];
        const void *owner = anima_names_find(&owners, item->stem) ? (void *)files : item;
        if (!item->name && !anima_names_put(&owners, item->stem, owner))
            status = no_memory(files);
    }
    for (uint32_t i = 0; status == ANIMA_OK && i < files->items.count; i++) {
        anima_indexed_file *item = files->items.items[i];
        if (anima_names_find(&owners, item->stem) == item)
            status = claim(files, item, item->stem);
    }
    anima_names_free(&owners);
    return status;
}

/* Paths too can be equal, once their invalid bytes are mended. */
static anima_status name_by_path(anima_file_index *files, anima_indexed_file *item)
{
    ANIMA_TRY(anima_file_index_offer_name(files, item, item->file));
    ANIMA_TRY(claim(files, item, item->file));
    for (uint32_t number = (uint32_t)item->index + 1; !item->name; number += files->items.count)
        ANIMA_TRY(claim(files, item,
                        anima_arena_format(model_arena(files), "%s#%u", item->file, number)));
    return ANIMA_OK;
}

static anima_status alias_stem(anima_file_index *files, const anima_indexed_file *item,
                               const char *file)
{
    const char *stem = file ? without_ending(files, file) : NULL;
    return stem ? anima_file_index_alias(files, item, stem) : no_memory(files);
}

/* A file with a garbled name is also known by its name on the disk, and by each guess at the
 * original. */
static anima_status alias_disk_name(anima_file_index *files, const anima_indexed_file *item)
{
    anima_model_folder *folder = files->folder;
    if (strcmp(item->disk_name, anima_path_base(item->file)) != 0)
        ANIMA_TRY(alias_stem(files, item, anima_utf8_copy(&folder->scratch, item->disk_name)));
    if (!anima_may_be_garbled(item->disk_name))
        return ANIMA_OK;
    for (anima_misreading way = 1; way <= ANIMA_MISREADINGS; way++) {
        char guess[ANIMA_PATH_BYTES];
        if (anima_guess_ungarbled(folder->files->code_pages, way, item->disk_name, guess,
                                  sizeof guess))
            ANIMA_TRY(alias_stem(files, item, guess));
    }
    return ANIMA_OK;
}

/* Puts the item's clip or expression in the model's array, under the item's present name. */
static void publish_item(const anima_file_index *files, anima_indexed_file *item)
{
    anima_model *model = files->folder->main.model;
    if (files->kind == ANIMA_MOTION_FILES) {
        item->clip.name = item->name;
        item->clip.file = item->file;
        model->clips[item->index] = item->clip;
    } else {
        item->expression.name = item->name;
        item->expression.file = item->file;
        model->expressions[item->index] = item->expression;
    }
}

static bool allocate_in_model(const anima_file_index *files)
{
    anima_model *model = files->folder->main.model;
    uint32_t count = files->items.count;
    if (files->kind == ANIMA_MOTION_FILES) {
        model->clip_count = count;
        return (model->clips = ANIMA_NEW(&model->arena, anima_clip, count)) != NULL;
    }
    model->expression_count = count;
    return (model->expressions = ANIMA_NEW(&model->arena, anima_expression, count)) != NULL;
}

anima_status anima_file_index_publish(anima_file_index *files)
{
    ANIMA_TRY(name_by_stem(files));
    for (uint32_t i = 0; i < files->items.count; i++) {
        anima_indexed_file *item = files->items.items[i];
        if (!item->name)
            ANIMA_TRY(name_by_path(files, item));
        ANIMA_TRY(anima_file_index_alias(files, item, item->stem));
    }
    if (!allocate_in_model(files))
        return no_memory(files);
    for (uint32_t i = 0; i < files->items.count; i++) {
        ANIMA_TRY(alias_disk_name(files, files->items.items[i]));
        publish_item(files, files->items.items[i]);
    }
    return ANIMA_OK;
}

/* Renames a published item after the correct name of its file. Its garbled name stays as an
 * alias. */
static anima_status rename_item(anima_file_index *files, anima_indexed_file *item,
                                const char *sound_name)
{
    const char *old_name = item->name, *stem = without_ending(files, sound_name);
    item->file =
        anima_arena_format(model_arena(files), "%.*s%s", (int)anima_path_folder_length(item->file),
                           item->file, sound_name);
    if (!stem || !item->file ||
        !index_item(&files->by_base_name, folded_base_name(files, sound_name), item))
        return no_memory(files);
    if (!anima_names_find(&files->by_name, stem)) {
        item->name = NULL;
        ANIMA_TRY(claim(files, item, stem));
    }
    publish_item(files, item);
    ANIMA_TRY(anima_file_index_alias(files, item, old_name));
    return anima_file_index_alias(files, item, stem);
}

/* *item may have a fault. */
static anima_status find_file(anima_file_index *files, const char *file, anima_indexed_file **item)
{
    const char *base = base_name(files, file), *folded = folded_base_name(files, file);
    if (!base || !folded)
        return no_memory(files);
    *item = anima_names_find(&files->by_base_name, folded);
    if (*item)
        return ANIMA_OK;
    for (anima_misreading way = 1; !*item && way <= ANIMA_MISREADINGS; way++) {
        char garbled[ANIMA_PATH_BYTES];
        if (anima_garble(files->folder->files->code_pages, way, base, garbled, sizeof garbled))
            *item = anima_names_find(&files->by_disk_name, garbled);
    }
    return *item && !(*item)->fault ? rename_item(files, *item, base) : ANIMA_OK;
}

anima_status anima_file_index_match(anima_file_index *files, const char *file,
                                    const anima_indexed_file **item)
{
    anima_indexed_file *found;
    ANIMA_TRY(find_file(files, file, &found));
    *item = found && !found->fault ? found : NULL;
    return ANIMA_OK;
}

anima_status anima_file_index_alias_fault(anima_file_index *files, const char *file,
                                          const char *name)
{
    anima_indexed_file *found;
    ANIMA_TRY(find_file(files, file, &found));
    if (found)
        return found->fault ? alias_fault(files, found, name) : ANIMA_OK;
    anima_indexed_file missing = {
        .fault = anima_arena_format(model_arena(files), "%s: no such file", file)};
    return missing.fault ? alias_fault(files, &missing, name) : no_memory(files);
}

void anima_file_index_free(anima_file_index *files)
{
    free(files->items.items);
    anima_names_free(&files->by_identity);
    anima_names_free(&files->by_name);
    anima_names_free(&files->by_base_name);
    anima_names_free(&files->by_disk_name);
}
