/* Reads a .vtube.json: its idle motions and its mappings here, and the rest through vtube.h. */
#include "core/import/live2d/vtube.h"

#include "core/import/path.h"
#include "core/model/tracked_names.h"

#include <string.h>

/* Whether the settings name another model that exists. If the named model is missing, they are
 * taken to be this model's, from before a rename. */
static anima_status is_for_another(anima_model_folder *folder, const char *model, bool *another)
{
    *another = false;
    if (!model || anima_same_but_case(model, anima_path_base(folder->main_path)))
        return ANIMA_OK;
    const char *path;
    bool inexact;
    anima_status status = anima_files_resolve(folder->files, folder->main_path, model,
                                              &folder->scratch, &path, &inexact, folder->main.err);
    *another = status == ANIMA_OK && strcmp(path, folder->main_path) != 0;
    return status == ANIMA_NO_MEMORY ? status : ANIMA_OK;
}

anima_status anima_vtube_need_file(anima_file_index *index, const char *file,
                                   const anima_indexed_file **item)
{
    ANIMA_TRY(anima_file_index_match(index, file, item));
    if (!*item)
        return anima_fail(index->folder->main.err, ANIMA_IO, "no file named %s was loaded", file);
    return ANIMA_OK;
}

anima_status anima_vtube_copy_text(const anima_parser *in, const cJSON *object, const char *key,
                                   const char **text)
{
    if (!anima_member_text(object, key))
        return ANIMA_OK;
    const char *borrowed;
    ANIMA_TRY(anima_need_name(in, object, key, &borrowed));
    return anima_parser_copy(in, borrowed, text);
}

/* Leaves *motion alone if it is set already. */
static anima_status read_idle(anima_animation_files *animations, const anima_parser *in,
                              const cJSON *references, const char *key, const char **motion)
{
    const char *file = anima_member_text(references, key);
    if (!file || *motion)
        return ANIMA_OK;
    const anima_indexed_file *clip;
    anima_status status = anima_vtube_need_file(&animations->motions, file, &clip);
    if (status == ANIMA_OK)
        *motion = clip->name;
    return anima_parser_skip_bad(in, status, "%s", key);
}

static bool plays_only(const anima_group *group, int32_t clip)
{
    for (uint32_t i = 0; i < group->entry_count; i++)
        if (group->entries[i].clip >= 0 && group->entries[i].clip != clip)
            return false;
    return true;
}

/* Warns if the model's own idle group takes the place of the file's IdleAnimation. */
static anima_status warn_of_idle(anima_animation_files *animations, const anima_parser *in,
                                 const char *file)
{
    const anima_model *model = in->model;
    const anima_group *group = NULL;
    for (uint32_t i = 0; file && i < model->group_count; i++)
        if (model->groups[i].name == model->idle)
            group = &model->groups[i];
    if (!group)
        return ANIMA_OK;
    const anima_indexed_file *clip;
    ANIMA_TRY(anima_file_index_match(&animations->motions, file, &clip));
    if (clip && plays_only(group, clip->index))
        return ANIMA_OK;
    return anima_parser_warn(
        in, "IdleAnimation %s gives way to the group %s; layer.set can make it the idle", file,
        group->name);
}

static anima_status read_range(const anima_parser *in, const cJSON *item, const char *lower,
                               const char *upper, float range[2])
{
    ANIMA_TRY(anima_need_float(in, item, lower, ANIMA_MAX_VALUE, &range[0]));
    return anima_need_float(in, item, upper, ANIMA_MAX_VALUE, &range[1]);
}

static anima_status warn_of_mapping(const anima_parser *in, const anima_vtube_mapping *mapping)
{
    const char *id = in->model->params[mapping->slot].id;
    if (mapping->blinks && !anima_slots_have(in->model->blink_eyes, mapping->slot))
        ANIMA_TRY(anima_parser_warn(in, "UseBlinking moves %s only while a face is tracked", id));
    if (mapping->breathes || !*mapping->input)
        return ANIMA_OK;
    if (mapping->from[0] == mapping->from[1])
        return anima_parser_warn(
            in, "%s does not follow %s, since InputRangeLower and InputRangeUpper are equal", id,
            mapping->input);
    if (!anima_is_tracked_name(mapping->input))
        return anima_parser_warn(in, "%s follows %s, which no tracker gives; a plugin may", id,
                                 mapping->input);
    return ANIMA_OK;
}

static anima_status read_mapping(const anima_parser *in, const cJSON *item, anima_vtube *vtube)
{
    const char *output = anima_member_text(item, "OutputLive2D");
    anima_vtube_mapping mapping = {
        .input = "", .slot = output ? anima_model_param(in->model, output) : ANIMA_NO_SLOT};
    if (mapping.slot == ANIMA_NO_SLOT) /* VTube Studio keeps those of deleted parameters */
        return ANIMA_OK;
    double smoothing = 0;
    bool clamps_output = false;
    ANIMA_TRY(anima_vtube_copy_text(in, item, "Input", &mapping.input));
    ANIMA_TRY(read_range(in, item, "InputRangeLower", "InputRangeUpper", mapping.from));
    ANIMA_TRY(read_range(in, item, "OutputRangeLower", "OutputRangeUpper", mapping.to));
    ANIMA_TRY(anima_optional_number(in, item, "Smoothing", 0, 100, &smoothing));
    ANIMA_TRY(anima_optional_flag(in, item, "ClampInput", &mapping.clamps));
    ANIMA_TRY(anima_optional_flag(in, item, "ClampOutput", &clamps_output));
    ANIMA_TRY(anima_optional_flag(in, item, "UseBreathing", &mapping.breathes));
    ANIMA_TRY(anima_optional_flag(in, item, "UseBlinking", &mapping.blinks));
    mapping.smoothing = (float)smoothing;
    mapping.clamps |= clamps_output;
    vtube->mappings[vtube->mapping_count++] = mapping;
    vtube->breathes |= mapping.breathes;
    return warn_of_mapping(in, &mapping);
}

static anima_status read_tables(anima_animation_files *animations, const anima_parser *in,
                                const cJSON *document, anima_vtube *vtube)
{
    anima_items mappings, hotkeys;
    ANIMA_TRY(anima_optional_items(in, document, "ParameterSettings", &mappings));
    ANIMA_TRY(anima_optional_items(in, document, "Hotkeys", &hotkeys));
    vtube->mappings = ANIMA_NEW(in->arena, anima_vtube_mapping, mappings.count);
    vtube->hotkeys = ANIMA_NEW(in->arena, anima_hotkey, hotkeys.count);
    if (!vtube->mappings || !vtube->hotkeys)
        return anima_no_memory(in->err);
    ANIMA_EACH_ITEM (item, mappings)
        ANIMA_TRY(anima_parser_skip_bad(in, read_mapping(in, item, vtube), "ParameterSettings[%u]",
                                        mappings.index));
    ANIMA_EACH_ITEM (item, hotkeys)
        ANIMA_TRY(anima_parser_skip_bad(in, anima_vtube_read_hotkey(animations, in, item, vtube),
                                        "Hotkeys[%u]", hotkeys.index));
    return ANIMA_OK;
}

anima_status anima_vtube_read(anima_animation_files *animations, const anima_parser *in,
                              const cJSON *document)
{
    const cJSON *references = anima_json_field(document, "FileReferences");
    bool another;
    ANIMA_TRY(is_for_another(animations->folder, anima_member_text(references, "Model"), &another));
    if (another)
        return ANIMA_OK;
    anima_vtube vtube = {0};
    ANIMA_TRY(anima_parser_copy(in, in->file, &vtube.file));
    ANIMA_TRY(anima_parser_skip_bad(in, anima_vtube_copy_text(in, document, "Name", &vtube.name),
                                    "Name"));
    ANIMA_TRY(anima_parser_skip_bad(
        in, anima_vtube_copy_text(in, document, "ModelID", &vtube.model_id), "ModelID"));
    ANIMA_TRY(read_idle(animations, in, references, "IdleAnimation", &in->model->idle));
    ANIMA_TRY(
        read_idle(animations, in, references, "IdleAnimationWhenTrackingLost", &vtube.lost_idle));
    ANIMA_TRY(anima_optional_number(in, anima_json_field(document, "GeneralSettings"),
                                    "TimeUntilTrackingLostIdleAnimation", 0, ANIMA_MAX_SECONDS,
                                    &vtube.lost_idle_after));
    ANIMA_TRY(read_tables(animations, in, document, &vtube));
    if (in->model->vtube.file)
        return anima_parser_warn(in, "its mappings, hotkeys and settings give way to those of %s",
                                 in->model->vtube.file);
    ANIMA_TRY(warn_of_idle(animations, in, anima_member_text(references, "IdleAnimation")));
    ANIMA_TRY(anima_vtube_read_settings(animations, in, document, &vtube));
    in->model->vtube = vtube;
    return ANIMA_OK;
}
