/* Loads a .model3.json and the files around it. The ids come first, since every other file refers
 * to them. */
#include "core/import/live2d/live2d.h"

#include "core/base/utf8.h"
#include "core/import/assets.h"
#include "core/import/json.h"
#include "core/import/live2d/animation_files.h"
#include "core/import/live2d/readers.h"
#include "core/import/path.h"
#include "core/import/side_file.h"

#include <stdio.h>
#include <string.h>

#define MAIN_ENDING ".model3.json"
#define MOC_ENDING ".moc3"

typedef anima_status (*document_reader)(const anima_parser *in, const cJSON *document);

static anima_status read_referenced(anima_model_folder *folder, const char *reference,
                                    document_reader read, anima_model_file *file)
{
    cJSON *document;
    ANIMA_TRY(anima_folder_find(folder, reference, file));
    anima_status status = anima_folder_parse(folder, file->path, &document);
    if (status == ANIMA_OK)
        status = read(&file->in, document);
    cJSON_Delete(document);
    return status;
}

static anima_status read_optional(anima_model_folder *folder, const cJSON *references,
                                  const char *key, document_reader read)
{
    const anima_parser *in = &folder->main;
    const cJSON *member = anima_json_field(references, key);
    if (member && !cJSON_IsString(member))
        return anima_parser_skip_bad(
            in, anima_fail(in->err, ANIMA_BAD_VALUE, "it must be the name of a file"), "%s", key);
    const char *reference = anima_member_text(references, key);
    if (!reference)
        return ANIMA_OK;
    anima_model_file file;
    anima_status outcome = read_referenced(folder, reference, read, &file);
    return anima_folder_skip_bad(&file, outcome);
}

static anima_status read_moc(const anima_model_folder *folder, const anima_model_file *moc)
{
    anima_file file;
    anima_status status = anima_file_open(folder->files, moc->path, &file, moc->in.err);
    if (status == ANIMA_OK) {
        status = anima_moc3_read(&moc->in, &file);
        anima_file_close(&file);
    }
    return status == ANIMA_OK ? status : anima_error_within(moc->in.err, "%s", moc->in.file);
}

/* `lack` says why there is no .moc3 to read. */
static anima_status guess_ids(anima_model_folder *folder, const cJSON *references,
                              const anima_error *lack)
{
    const anima_parser *in = &folder->main;
    const char *reference = anima_member_text(references, "DisplayInfo");
    if (!reference)
        return anima_fail(in->err, lack->code,
                          "%s, and there are no Parameters or DisplayInfo to stand in for it",
                          lack->message);
    anima_model_file file;
    if (read_referenced(folder, reference, anima_cdi3_guess, &file) != ANIMA_OK)
        return anima_error_within(in->err, "%s, and %s cannot stand in for it", lack->message,
                                  file.in.file);
    return anima_parser_warn(in,
                             "%s; the ids come from %s, so standard ones have their usual ranges "
                             "and the rest start at 0 with no limits",
                             lack->message, file.in.file);
}

/* A damaged .moc3 is an error, where a missing one is not: it may be half copied, and a reload
 * should keep the model that it has. */
static anima_status read_ids(anima_model_folder *folder, const cJSON *document,
                             const cJSON *references)
{
    const anima_parser *in = &folder->main;
    const char *reference = anima_member_text(references, "Moc");
    anima_error lack;
    if (reference) {
        anima_model_file moc;
        anima_status found = anima_folder_find(folder, reference, &moc);
        if (found == ANIMA_OK)
            return read_moc(folder, &moc);
        if (found == ANIMA_NO_MEMORY)
            return found;
        anima_error_set(&lack, found, "%s: %s", reference, in->err->message);
    } else {
        anima_error_set(&lack, ANIMA_BAD_FILE, "FileReferences.Moc names no file");
    }
    if (!anima_json_field(document, "Parameters"))
        return guess_ids(folder, references, &lack);
    if (reference)
        ANIMA_TRY(anima_parser_warn(in, "%s; the ids come from Parameters", lack.message));
    return anima_declared_read(in, document);
}

static anima_status add_renderer_assets(anima_model_folder *folder, const cJSON *references)
{
    const cJSON *textures = anima_json_field(references, "Textures");
    for (const cJSON *item = textures ? textures->child : NULL; item; item = item->next)
        ANIMA_TRY(anima_folder_add_asset(folder, cJSON_GetStringValue(item)));
    const anima_model *model = folder->main.model;
    for (uint32_t g = 0; g < model->group_count; g++)
        for (uint32_t e = 0; e < model->groups[g].entry_count; e++)
            ANIMA_TRY(anima_folder_add_asset(folder, model->groups[g].entries[e].sound));
    return anima_folder_add_asset(folder, anima_member_text(references, "UserData"));
}

static anima_status read_model(anima_model_folder *folder, const cJSON *document)
{
    const anima_parser *in = &folder->main;
    const cJSON *references = anima_json_field(document, "FileReferences");
    ANIMA_TRY(read_ids(folder, document, references));
    ANIMA_TRY(anima_model_index(in->model, in->err));
    ANIMA_TRY(anima_id_groups_read(in, document));
    ANIMA_TRY(read_optional(folder, references, "DisplayInfo", anima_cdi3_read));
    ANIMA_TRY(read_optional(folder, references, "Physics", anima_physics3_read));
    ANIMA_TRY(read_optional(folder, references, "Pose", anima_pose3_read));
    ANIMA_TRY(anima_animation_files_load(folder, references));
    ANIMA_TRY(add_renderer_assets(folder, references));
    return anima_model_bake(in->model, in->err);
}

static anima_status load(anima_model_folder *folder)
{
    anima_parser *in = &folder->main;
    in->file = anima_utf8_copy(&folder->scratch, anima_path_base(folder->main_path));
    if (!folder->files->memory)
        in->model->path = anima_arena_text(in->arena, folder->main_path);
    if (!in->file || (!folder->files->memory && !in->model->path))
        return anima_no_memory(in->err);
    ANIMA_TRY(anima_assets_add(in->model, in->file, folder->main_path, in->err));
    cJSON *document;
    anima_side_file side_file = {0};
    anima_status status = anima_folder_parse(folder, folder->main_path, &document);
    if (status == ANIMA_OK)
        status =
            anima_side_file_open(folder->files, folder->main_path, in->model, &side_file, in->err);
    if (status == ANIMA_OK)
        status = read_model(folder, document);
    anima_side_file_close(&side_file);
    cJSON_Delete(document);
    return status == ANIMA_OK ? status : anima_error_within(in->err, "%s", in->file);
}

anima_status anima_import_live2d(const anima_files *files, const char *path, const char *name,
                                 anima_model **model, anima_error *err)
{
    *model = anima_model_new(name, ANIMA_LIVE2D);
    if (!*model)
        return anima_no_memory(err);
    anima_model_folder folder = {.files = files,
                                 .main_path = path,
                                 .main = {.model = *model, .arena = &(*model)->arena, .err = err}};
    anima_status status = load(&folder);
    anima_arena_free(&folder.scratch);
    if (status != ANIMA_OK) {
        anima_model_release(*model);
        *model = NULL;
    }
    return status;
}

bool anima_live2d_name_from_moc(const anima_files *files, const char *path, char *name, size_t size)
{
    cJSON *document;
    anima_error err;
    if (!anima_path_ends_with(path, MAIN_ENDING) ||
        anima_json_load(files, path, ANIMA_LIVE2D_MAX_FILE_BYTES, &document, &err) != ANIMA_OK)
        return false;
    const char *moc = anima_member_text(anima_json_field(document, "FileReferences"), "Moc");
    bool is_named = moc && anima_path_ends_with(moc, MOC_ENDING);
    if (is_named) {
        const char *base = anima_path_base(moc);
        int stem = (int)(strlen(base) - strlen(MOC_ENDING));
        is_named = snprintf(name, size, "%.*s" MAIN_ENDING, stem, base) < (int)size;
    }
    cJSON_Delete(document);
    return is_named;
}
