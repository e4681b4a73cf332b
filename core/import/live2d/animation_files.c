/* Reads the motions and expressions that a .model3.json lists, then searches its folder for
 * more. */
#include "core/import/live2d/animation_files.h"

#include "core/import/path.h"
#include "core/import/search.h"

#include <stdio.h>
#include <string.h>

#define VTUBE_ENDING ".vtube.json"

static anima_status add_listed(anima_file_index *index, const cJSON *entry,
                               anima_indexed_file **item)
{
    const anima_parser *in = &index->folder->main;
    const char *reference = anima_member_text(entry, "File");
    *item = NULL;
    if (!reference)
        return anima_fail(in->err, ANIMA_BAD_VALUE, "it names no File");
    if (index->kind == ANIMA_MOTION_FILES &&
        anima_path_ends_with(reference, ANIMA_EXPRESSION_ENDING))
        return anima_fail(in->err, ANIMA_BAD_VALUE, "%s is an expression, not a motion", reference);
    anima_model_file file;
    anima_status found = anima_folder_find(index->folder, reference, &file);
    return anima_file_index_add(index, &file, found, item);
}

/* Makes Group/index report the file's fault. The group's name reports it too, but only if none of
 * the group's motions can be played. */
static anima_status name_broken_entry(anima_file_index *motions, const anima_group *group,
                                      const anima_indexed_file *clip)
{
    char name[ANIMA_LIVE2D_MAX_NAME_BYTES + sizeof "/4294967295"];
    snprintf(name, sizeof name, "%s/%u", group->name, group->entry_count);
    ANIMA_TRY(anima_file_index_alias(motions, clip, name));
    return anima_file_index_alias(motions, clip, group->name);
}

/* Fills the entry after the group's last. */
static anima_status read_entry(anima_file_index *motions, const cJSON *item,
                               const anima_group *group)
{
    anima_group_entry *entry = &group->entries[group->entry_count];
    const anima_parser *in = &motions->folder->main;
    *entry = (anima_group_entry){.clip = -1, .fade_in = ANIMA_UNSET, .fade_out = ANIMA_UNSET};
    ANIMA_TRY(anima_parser_copy(in, anima_member_text(item, "Sound"), &entry->sound));
    anima_indexed_file *clip;
    ANIMA_TRY(add_listed(motions, item, &clip));
    entry->clip = clip->index;
    if (clip->fault)
        ANIMA_TRY(name_broken_entry(motions, group, clip));
    return anima_optional_fades(in, item, &entry->fade_in, &entry->fade_out);
}

static anima_status add_group(anima_file_index *motions, const cJSON *list, uint32_t *entries_left)
{
    const anima_parser *in = &motions->folder->main;
    anima_items entries;
    if (strlen(list->string) > ANIMA_LIVE2D_MAX_NAME_BYTES)
        return anima_fail(in->err, ANIMA_LIMIT, "its name is longer than the limit of %d bytes",
                          ANIMA_LIVE2D_MAX_NAME_BYTES);
    ANIMA_TRY(anima_list_items(in, list, "it", *entries_left, &entries));
    *entries_left -= entries.count;
    anima_group group = {.name = anima_arena_text(in->arena, list->string),
                         .entries = ANIMA_NEW(in->arena, anima_group_entry, entries.count)};
    if (!group.name || !group.entries)
        return anima_no_memory(in->err);
    for (const cJSON *item = entries.first; item; item = item->next, group.entry_count++)
        ANIMA_TRY(anima_parser_skip_bad(in, read_entry(motions, item, &group), "motion %s/%u",
                                        group.name, group.entry_count));
    in->model->groups[in->model->group_count++] = group;
    return ANIMA_OK;
}

static anima_status read_groups(anima_file_index *motions, const cJSON *groups)
{
    const anima_parser *in = &motions->folder->main;
    uint32_t count = (uint32_t)cJSON_GetArraySize(groups), entries_left = ANIMA_LIVE2D_MAX_ITEMS;
    if (!groups || (cJSON_IsArray(groups) && count == 0))
        return ANIMA_OK;
    if (!cJSON_IsObject(groups))
        return anima_fail(in->err, ANIMA_BAD_VALUE, "it must be an object of groups");
    if (count > ANIMA_LIVE2D_MAX_ITEMS)
        return anima_fail(in->err, ANIMA_LIMIT, "it has %u groups, and the limit is %d", count,
                          ANIMA_LIVE2D_MAX_ITEMS);
    in->model->groups = ANIMA_NEW(in->arena, anima_group, count);
    if (!in->model->groups)
        return anima_no_memory(in->err);
    for (const cJSON *list = groups->child; list; list = list->next)
        ANIMA_TRY(anima_parser_skip_bad(in, add_group(motions, list, &entries_left),
                                        "motion group \"%s\"", list->string));
    return ANIMA_OK;
}

static bool can_play(const anima_group *group)
{
    for (uint32_t i = 0; i < group->entry_count; i++)
        if (group->entries[i].clip >= 0)
            return true;
    return false;
}

static void choose_idle_group(anima_model *model)
{
    for (uint32_t i = 0; i < model->group_count; i++) {
        const anima_group *group = &model->groups[i];
        if (anima_same_but_case(group->name, "Idle") && can_play(group) &&
            (!model->idle || strcmp(group->name, "Idle") == 0))
            model->idle = group->name;
    }
}

static anima_status add_expression(anima_file_index *expressions, const cJSON *entry)
{
    anima_indexed_file *item;
    ANIMA_TRY(add_listed(expressions, entry, &item));
    const char *name = anima_member_text(entry, "Name");
    bool usable = name && strlen(name) <= ANIMA_LIVE2D_MAX_NAME_BYTES;
    return anima_file_index_offer_name(expressions, item, usable ? name : item->stem);
}

static anima_status read_listed(anima_animation_files *animations, const cJSON *references)
{
    const anima_parser *in = &animations->folder->main;
    ANIMA_TRY(anima_parser_skip_bad(
        in, read_groups(&animations->motions, anima_json_field(references, "Motions")), "Motions"));
    choose_idle_group(in->model);
    anima_items entries;
    ANIMA_TRY(anima_optional_items(in, references, "Expressions", &entries));
    ANIMA_EACH_ITEM (entry, entries)
        ANIMA_TRY(anima_parser_skip_bad(in, add_expression(&animations->expressions, entry),
                                        "Expressions[%u]", entries.index));
    return ANIMA_OK;
}

static bool is_of_interest(const char *name)
{
    return anima_path_ends_with(name, ANIMA_MOTION_ENDING) ||
           anima_path_ends_with(name, ANIMA_EXPRESSION_ENDING) ||
           anima_path_ends_with(name, VTUBE_ENDING);
}

static anima_status add_found(anima_file_index *index, const anima_search *search,
                              const char *ending)
{
    for (uint32_t i = 0; i < search->found.count; i++) {
        if (!anima_path_ends_with(search->found.items[i], ending))
            continue;
        anima_model_file file;
        anima_indexed_file *item;
        anima_status status = anima_folder_use_found(index->folder, search->found.items[i], &file);
        ANIMA_TRY(anima_file_index_add(index, &file, status, &item));
    }
    return anima_file_index_publish(index);
}

static anima_status read_vtube(anima_animation_files *animations, const char *below)
{
    anima_model_file file;
    cJSON *document = NULL;
    anima_status status = anima_folder_use_found(animations->folder, below, &file);
    if (status == ANIMA_OK)
        status = anima_folder_parse(animations->folder, file.path, &document);
    if (status == ANIMA_OK)
        status = anima_vtube_read(animations, &file.in, document);
    cJSON_Delete(document);
    return anima_folder_skip_bad(&file, status);
}

/* A hotkey's name and file also name its motion or expression, so they report that file's fault
 * too. */
static anima_status name_broken_hotkeys(anima_animation_files *animations)
{
    const anima_vtube *vtube = &animations->folder->main.model->vtube;
    for (uint32_t i = 0; i < vtube->hotkey_count; i++) {
        const anima_hotkey *hotkey = &vtube->hotkeys[i];
        bool is_motion = anima_path_ends_with(hotkey->file, ANIMA_MOTION_ENDING);
        if (hotkey->target ||
            (!is_motion && !anima_path_ends_with(hotkey->file, ANIMA_EXPRESSION_ENDING)))
            continue;
        anima_file_index *index = is_motion ? &animations->motions : &animations->expressions;
        ANIMA_TRY(anima_file_index_alias_fault(index, hotkey->file, hotkey->file));
        if (*hotkey->name)
            ANIMA_TRY(anima_file_index_alias_fault(index, hotkey->file, hotkey->name));
    }
    return ANIMA_OK;
}

static anima_status read_unlisted(anima_animation_files *animations, anima_search *search)
{
    anima_model_folder *folder = animations->folder;
    anima_error *err = folder->main.err;
    const char *top =
        anima_arena_format(&folder->scratch, "%.*s",
                           (int)anima_path_folder_length(folder->main_path), folder->main_path);
    if (!top)
        return anima_no_memory(err);
    ANIMA_TRY(anima_search_folder(folder->files, top, search, err));
    for (uint32_t i = 0; i < search->warnings.count; i++)
        ANIMA_TRY(anima_model_warn(folder->main.model, err, "%s", search->warnings.items[i]));
    ANIMA_TRY(add_found(&animations->motions, search, ANIMA_MOTION_ENDING));
    ANIMA_TRY(add_found(&animations->expressions, search, ANIMA_EXPRESSION_ENDING));
    for (uint32_t i = 0; i < search->found.count; i++) {
        const char *below = search->found.items[i];
        if (anima_path_ends_with(below, VTUBE_ENDING) && !strchr(below, '/'))
            ANIMA_TRY(read_vtube(animations, below));
    }
    return name_broken_hotkeys(animations);
}

anima_status anima_animation_files_load(anima_model_folder *folder, const cJSON *references)
{
    anima_animation_files animations = {
        .folder = folder,
        .motions = {.folder = folder, .kind = ANIMA_MOTION_FILES},
        .expressions = {.folder = folder, .kind = ANIMA_EXPRESSION_FILES}};
    anima_search search = {.wants = is_of_interest};
    anima_status status = read_listed(&animations, references);
    if (status == ANIMA_OK)
        status = read_unlisted(&animations, &search);
    anima_search_free(&search);
    anima_file_index_free(&animations.motions);
    anima_file_index_free(&animations.expressions);
    return status;
}
