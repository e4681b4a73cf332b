/* Finds and parses the files that a .model3.json refers to, within the limits of live2d.h. */
#include "core/import/live2d/folder.h"

#include "core/base/utf8.h"
#include "core/import/assets.h"
#include "core/import/json.h"
#include "core/import/path.h"
#include "core/model/unicode.h"

#include <stdio.h>

static anima_status count_reference(anima_model_folder *folder)
{
    if (++folder->references <= ANIMA_LIVE2D_MAX_REFERENCES)
        return ANIMA_OK;
    return anima_fail(folder->main.err, ANIMA_LIMIT,
                      "the model has more references to files than the limit of %d",
                      ANIMA_LIVE2D_MAX_REFERENCES);
}

static anima_status show_as(anima_model_folder *folder, const char *below, anima_model_file *file)
{
    const char *shown = anima_utf8_copy(&folder->scratch, below);
    if (!shown)
        return anima_no_memory(folder->main.err);
    file->in.file = shown;
    return ANIMA_OK;
}

static const char *below_folder(const anima_model_folder *folder, const char *path)
{
    return path + anima_path_folder_length(folder->main_path);
}

/* `reference` must have passed `resolve`, which ensures that it fits in a path. */
static const char *tidied(const char *reference, char tidy[ANIMA_PATH_BYTES])
{
    snprintf(tidy, ANIMA_PATH_BYTES, "%s", reference);
    anima_path_tidy(tidy);
    return tidy;
}

static void learn_misreading(anima_model_folder *folder, const char *reference, const char *path)
{
    char tidy[ANIMA_PATH_BYTES];
    const char *below = below_folder(folder, path);
    if (!folder->misreading && !anima_same_name_in_any_case(tidied(reference, tidy), below))
        folder->misreading = anima_find_misreading(folder->files->code_pages, tidy, below);
}

static anima_status resolve(anima_model_folder *folder, const char *reference, const char **path,
                            bool *inexact)
{
    ANIMA_TRY(count_reference(folder));
    ANIMA_TRY(anima_files_resolve(folder->files, folder->main_path, reference, &folder->scratch,
                                  path, inexact, folder->main.err));
    if (*inexact)
        learn_misreading(folder, reference, *path);
    return anima_assets_add(folder->main.model, reference, *path, folder->main.err);
}

anima_status anima_folder_add_asset(anima_model_folder *folder, const char *reference)
{
    const char *path;
    bool inexact;
    if (reference && *reference && resolve(folder, reference, &path, &inexact) == ANIMA_NO_MEMORY)
        return ANIMA_NO_MEMORY;
    return ANIMA_OK;
}

anima_status anima_folder_find(anima_model_folder *folder, const char *reference,
                               anima_model_file *file)
{
    bool inexact = false;
    *file = (anima_model_file){.in = folder->main};
    file->in.file = reference;
    ANIMA_TRY(resolve(folder, reference, &file->path, &inexact));
    char tidy[ANIMA_PATH_BYTES];
    const char *below = below_folder(folder, file->path);
    bool is_garbled = inexact && !anima_same_name_in_any_case(tidied(reference, tidy), below);
    ANIMA_TRY(show_as(folder, is_garbled ? tidy : below, file));
    if (!inexact)
        return ANIMA_OK;
    if (is_garbled)
        return anima_parser_warn(&file->in, "its name on the disk is in another code page");
    return anima_parser_warn(&file->in, "listed in another %s, as %s",
                             anima_same_name(tidy, below) ? "Unicode form" : "letter case",
                             reference);
}

anima_status anima_folder_use_found(anima_model_folder *folder, const char *below,
                                    anima_model_file *file)
{
    int length = (int)anima_path_folder_length(folder->main_path);
    *file = (anima_model_file){
        .path = anima_arena_format(&folder->scratch, "%.*s%s", length, folder->main_path, below),
        .in = folder->main};
    if (!file->path)
        return anima_no_memory(folder->main.err);
    char sound[ANIMA_PATH_BYTES];
    bool is_garbled =
        folder->misreading &&
        anima_ungarble(folder->files->code_pages, folder->misreading, below, sound, sizeof sound);
    ANIMA_TRY(show_as(folder, is_garbled ? sound : below, file));
    return count_reference(folder);
}

static anima_status check_budget(const anima_model_folder *folder)
{
    const anima_model *model = folder->main.model;
    uint64_t faults = 0;
    for (uint32_t i = 0; i < model->warnings.count; i++)
        faults += model->warnings.items[i].repeats;
    const char *spent = folder->bytes_read > ANIMA_LIVE2D_MAX_TOTAL_BYTES ? "the size of its files"
                        : model->arena.bytes > ANIMA_LIVE2D_MAX_MEMORY    ? "memory"
                        : faults > ANIMA_LIVE2D_MAX_FAULTS                ? "faults"
                                                                          : NULL;
    if (!spent)
        return ANIMA_OK;
    return anima_fail(folder->main.err, ANIMA_LIMIT, "the model has reached its limit on %s",
                      spent);
}

anima_status anima_folder_parse(anima_model_folder *folder, const char *path, cJSON **document)
{
    anima_error *err = folder->main.err;
    anima_file file;
    *document = NULL;
    ANIMA_TRY(check_budget(folder));
    ANIMA_TRY(anima_file_open(folder->files, path, &file, err));
    if (file.size <= ANIMA_LIVE2D_MAX_FILE_BYTES)
        folder->bytes_read += file.size;
    anima_status status = anima_json_read(&file, ANIMA_LIVE2D_MAX_FILE_BYTES, document, err);
    anima_file_close(&file);
    if (status == ANIMA_OK && !cJSON_IsObject(*document))
        return anima_fail(err, ANIMA_BAD_FILE, "the file must hold a JSON object");
    return status;
}

anima_status anima_folder_skip_bad(const anima_model_file *file, anima_status outcome)
{
    return anima_parser_recover(&file->in, outcome, "skipped the file");
}
