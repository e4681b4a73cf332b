#include "core/import/live2d/repertoire.h"

#include "core/import/path.h"

/* Settings for a model that is not there were made for this one, before a rename. */
static anima_status is_for_another(anima_model_folder *folder, const char *model, bool *another)
{
    *another = false;
    if (!model || anima_same_but_case(model, anima_path_base(folder->main_path)))
        return ANIMA_OK;
    const char *path;
    bool inexact;
    anima_status status = anima_files_resolve(folder->files, folder->main_path, model,
                                              &folder->scratch, &path, &inexact, folder->main.err);
    *another = status == ANIMA_OK;
    return status == ANIMA_NO_MEMORY ? status : ANIMA_OK;
}

static anima_status need_file(anima_shelf *shelf, const char *file, const anima_shelved **item)
{
    ANIMA_TRY(anima_shelf_match(shelf, file, item));
    if (!*item)
        return anima_fail(shelf->folder->main.err, ANIMA_IO, "no file named %s was loaded", file);
    return ANIMA_OK;
}

static anima_status read_idle(anima_repertoire *repertoire, const char *file)
{
    anima_model *model = repertoire->folder->main.model;
    const anima_shelved *clip;
    if (!file || model->idle)
        return ANIMA_OK;
    ANIMA_TRY(need_file(&repertoire->motions, file, &clip));
    model->idle = clip->name;
    return ANIMA_OK;
}

static anima_status read_hotkey(anima_repertoire *repertoire, const anima_reading *in,
                                const cJSON *hotkey)
{
    const char *file = anima_member_text(hotkey, "File"), *name;
    anima_shelf *shelf = NULL; /* other hotkeys name backgrounds, items and models */
    if (file && anima_path_ends_with(file, ANIMA_MOTION_ENDING))
        shelf = &repertoire->motions;
    else if (file && anima_path_ends_with(file, ANIMA_EXPRESSION_ENDING))
        shelf = &repertoire->expressions;
    if (!shelf || !anima_member_text(hotkey, "Name"))
        return ANIMA_OK;
    const anima_shelved *item;
    ANIMA_TRY(anima_need_name(in, hotkey, "Name", &name));
    ANIMA_TRY(need_file(shelf, file, &item));
    return anima_shelf_alias(shelf, item, name);
}

anima_status anima_vtube_read(anima_repertoire *repertoire, const anima_reading *in,
                              const cJSON *document)
{
    const cJSON *references = anima_member(document, "FileReferences");
    bool another;
    ANIMA_TRY(is_for_another(repertoire->folder, anima_member_text(references, "Model"), &another));
    if (another)
        return ANIMA_OK;
    ANIMA_TRY(anima_reading_settle(
        in, read_idle(repertoire, anima_member_text(references, "IdleAnimation")),
        "IdleAnimation"));
    anima_items hotkeys;
    ANIMA_TRY(anima_allow_items(in, document, "Hotkeys", &hotkeys));
    unsigned index = 0;
    for (const cJSON *hotkey = hotkeys.first; hotkey; hotkey = hotkey->next)
        ANIMA_TRY(
            anima_reading_settle(in, read_hotkey(repertoire, in, hotkey), "Hotkeys[%u]", index++));
    return ANIMA_OK;
}
