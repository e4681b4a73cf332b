#include "core/import/live2d/shelf.h"

#include "core/import/live2d/readers.h"
#include "core/import/path.h"

#include <stdlib.h>
#include <string.h>

static anima_arena *model_arena(const anima_shelf *shelf)
{
    return shelf->folder->main.arena;
}

static anima_status no_memory(const anima_shelf *shelf)
{
    return anima_no_memory(shelf->folder->main.err);
}

/* A copy in the model's arena, or NULL when memory runs out. */
static const char *without_ending(const anima_shelf *shelf, const char *path)
{
    const char *ending =
        shelf->kind == ANIMA_MOTION_SHELF ? ANIMA_MOTION_ENDING : ANIMA_EXPRESSION_ENDING;
    if (!anima_path_ends_with(path, ending))
        ending = ".json";
    size_t length = strlen(path);
    if (anima_path_ends_with(path, ending) && length > strlen(ending))
        length -= strlen(ending);
    return anima_arena_format(model_arena(shelf), "%.*s", (int)length, path);
}

/* The key of `by_base_name`, or NULL when memory runs out. */
static const char *lower_base_name(anima_shelf *shelf, const char *path)
{
    char *copy = anima_arena_text(&shelf->folder->scratch, path);
    if (!copy)
        return NULL;
    anima_path_tidy(copy);
    anima_path_lower(copy);
    return anima_path_base(copy);
}

static anima_status read_item(anima_shelf *shelf, const anima_model_file *file, anima_shelved *item)
{
    cJSON *document;
    anima_status status = anima_folder_parse(shelf->folder, file->path, &document);
    if (status == ANIMA_OK)
        status = shelf->kind == ANIMA_MOTION_SHELF
                     ? anima_motion3_read(&file->in, document, &item->clip)
                     : anima_exp3_read(&file->in, document, &item->expression);
    cJSON_Delete(document);
    if (status != ANIMA_OK)
        return status;
    item->file = anima_arena_text(model_arena(shelf), file->in.file);
    item->stem = without_ending(shelf, anima_path_base(file->in.file));
    const char *base_name = lower_base_name(shelf, file->in.file);
    if (!item->file || !item->stem || !base_name || !ANIMA_RESERVE(&shelf->items, 1))
        return no_memory(shelf);
    if (!anima_names_find(&shelf->by_base_name, base_name) &&
        !anima_names_put(&shelf->by_base_name, base_name, item))
        return no_memory(shelf);
    item->index = (int32_t)shelf->items.count;
    shelf->items.items[shelf->items.count++] = item;
    return ANIMA_OK;
}

anima_status anima_shelf_add(anima_shelf *shelf, const anima_model_file *file, anima_shelved **item)
{
    anima_model_folder *folder = shelf->folder;
    *item = NULL;
    const char *identity = anima_files_identity(folder->files, file->path, &folder->scratch);
    if (!identity)
        return no_memory(shelf);
    anima_shelved *known = anima_names_find(&shelf->by_identity, identity);
    if (!known) {
        known = ANIMA_NEW(&folder->scratch, anima_shelved, 1);
        if (!known || !anima_names_put(&shelf->by_identity, identity, known))
            return no_memory(shelf);
        known->index = -1;
        ANIMA_TRY(anima_folder_settle(file, read_item(shelf, file, known)));
    }
    if (known->index >= 0)
        *item = known;
    return ANIMA_OK;
}

anima_status anima_shelf_alias(anima_shelf *shelf, const anima_shelved *item, const char *name)
{
    anima_model *model = shelf->folder->main.model;
    if (item->name && strcmp(name, item->name) == 0)
        return ANIMA_OK;
    anima_alias alias = {anima_arena_text(&model->arena, name), (uint32_t)item->index};
    if (alias.name && shelf->kind == ANIMA_MOTION_SHELF && ANIMA_RESERVE(&model->clip_aliases, 1))
        model->clip_aliases.items[model->clip_aliases.count++] = alias;
    else if (alias.name && shelf->kind == ANIMA_EXPRESSION_SHELF &&
             ANIMA_RESERVE(&model->expression_aliases, 1))
        model->expression_aliases.items[model->expression_aliases.count++] = alias;
    else
        return no_memory(shelf);
    return ANIMA_OK;
}

/* `name` lives in the model's arena; NULL means that memory ran out in making it. */
static anima_status claim(anima_shelf *shelf, anima_shelved *item, const char *name)
{
    if (!name)
        return no_memory(shelf);
    if (item->name || anima_names_find(&shelf->by_name, name))
        return ANIMA_OK;
    item->name = name;
    return anima_names_put(&shelf->by_name, name, item) ? ANIMA_OK : no_memory(shelf);
}

anima_status anima_shelf_propose(anima_shelf *shelf, anima_shelved *item, const char *name)
{
    const char *bare = without_ending(shelf, name);
    ANIMA_TRY(claim(shelf, item, bare));
    ANIMA_TRY(anima_shelf_alias(shelf, item, bare));
    return strcmp(bare, name) == 0 ? ANIMA_OK : anima_shelf_alias(shelf, item, name);
}

static anima_status name_by_stem(anima_shelf *shelf)
{
    anima_names owners = {0}; /* each stem to its one item, or to the shelf if it has more */
    anima_status status = ANIMA_OK;
    for (uint32_t i = 0; status == ANIMA_OK && i < shelf->items.count; i++) {
        anima_shelved *item = shelf->items.items[i];
        const void *owner = anima_names_find(&owners, item->stem) ? (void *)shelf : item;
        if (!item->name && !anima_names_put(&owners, item->stem, owner))
            status = no_memory(shelf);
    }
    for (uint32_t i = 0; status == ANIMA_OK && i < shelf->items.count; i++) {
        anima_shelved *item = shelf->items.items[i];
        if (anima_names_find(&owners, item->stem) == item)
            status = claim(shelf, item, item->stem);
    }
    anima_names_free(&owners);
    return status;
}

/* Paths too can be equal, once their invalid bytes are mended. */
static anima_status name_by_path(anima_shelf *shelf, anima_shelved *item)
{
    ANIMA_TRY(anima_shelf_propose(shelf, item, item->file));
    ANIMA_TRY(claim(shelf, item, item->file));
    for (uint32_t number = (uint32_t)item->index + 1; !item->name; number += shelf->items.count)
        ANIMA_TRY(claim(shelf, item,
                        anima_arena_format(model_arena(shelf), "%s#%u", item->file, number)));
    return ANIMA_OK;
}

static anima_status publish_clips(const anima_shelf *shelf, anima_model *model)
{
    model->clips = ANIMA_NEW(&model->arena, anima_clip, shelf->items.count);
    if (!model->clips)
        return no_memory(shelf);
    for (; model->clip_count < shelf->items.count; model->clip_count++) {
        anima_shelved *item = shelf->items.items[model->clip_count];
        item->clip.name = item->name;
        item->clip.file = item->file;
        model->clips[model->clip_count] = item->clip;
    }
    return ANIMA_OK;
}

static anima_status publish_expressions(const anima_shelf *shelf, anima_model *model)
{
    model->expressions = ANIMA_NEW(&model->arena, anima_expression, shelf->items.count);
    if (!model->expressions)
        return no_memory(shelf);
    for (; model->expression_count < shelf->items.count; model->expression_count++) {
        anima_shelved *item = shelf->items.items[model->expression_count];
        item->expression.name = item->name;
        item->expression.file = item->file;
        model->expressions[model->expression_count] = item->expression;
    }
    return ANIMA_OK;
}

anima_status anima_shelf_publish(anima_shelf *shelf)
{
    ANIMA_TRY(name_by_stem(shelf));
    for (uint32_t i = 0; i < shelf->items.count; i++) {
        anima_shelved *item = shelf->items.items[i];
        if (!item->name)
            ANIMA_TRY(name_by_path(shelf, item));
        ANIMA_TRY(anima_shelf_alias(shelf, item, item->stem));
    }
    anima_model *model = shelf->folder->main.model;
    return shelf->kind == ANIMA_MOTION_SHELF ? publish_clips(shelf, model)
                                             : publish_expressions(shelf, model);
}

anima_status anima_shelf_match(anima_shelf *shelf, const char *file, const anima_shelved **item)
{
    const char *base_name = lower_base_name(shelf, file);
    *item = base_name ? anima_names_find(&shelf->by_base_name, base_name) : NULL;
    return base_name ? ANIMA_OK : no_memory(shelf);
}

void anima_shelf_free(anima_shelf *shelf)
{
    free(shelf->items.items);
    anima_names_free(&shelf->by_identity);
    anima_names_free(&shelf->by_name);
    anima_names_free(&shelf->by_base_name);
}
