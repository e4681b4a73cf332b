/* Lists a model's assets, and hashes them. */
#include "core/import/assets.h"

#include "core/base/digest.h"
#include "core/base/utf8.h"
#include "core/import/path.h"

#include <string.h>

anima_status anima_assets_add(anima_model *model, const char *reference, const char *path,
                              anima_error *err)
{
    char tidy[3 * ANIMA_PATH_BYTES];
    tidy[anima_utf8_mend(reference, strnlen(reference, ANIMA_PATH_BYTES - 1), tidy)] = '\0';
    /* The main file's name comes from the disk, where a backslash is half of a garbled character.
     * As a slash, it would make a renderer look for the other files in the wrong folder. */
    for (char *backslash = tidy; model->assets.count == 0 && (backslash = strchr(backslash, '\\'));)
        *backslash = '_';
    anima_path_tidy(tidy);
    if (model->assets.count >= ANIMA_MAX_ASSETS || anima_names_find(&model->asset_names, tidy))
        return ANIMA_OK;
    anima_asset asset = {.reference = anima_arena_text(&model->arena, tidy),
                         .path = anima_arena_text(&model->arena, path)};
    bool fits = asset.reference && asset.path &&
                anima_names_put(&model->asset_names, asset.reference, asset.path) &&
                ANIMA_APPEND(&model->assets, asset);
    return fits ? ANIMA_OK : anima_no_memory(err);
}

static uint64_t digest_file(uint64_t digest, const anima_file *file)
{
    unsigned char sample[ANIMA_SAMPLE_BYTES];
    bool whole = file->size <= ANIMA_WHOLE_ASSET_BYTES;
    uint64_t count = whole ? (file->size + sizeof sample - 1) / sizeof sample : ANIMA_ASSET_SAMPLES;
    digest = anima_digest(digest ^ file->size, "", 0);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t offset =
            whole ? i * sizeof sample : i * (file->size - sizeof sample) / (count - 1);
        size_t size =
            file->size - offset < sizeof sample ? (size_t)(file->size - offset) : sizeof sample;
        anima_error err;
        if (anima_file_read(file, offset, size, sample, &err) != ANIMA_OK)
            break;
        digest = anima_digest(digest, sample, size);
    }
    return digest;
}

void anima_assets_digest(anima_model *model, const anima_files *files)
{
    model->assets_digest = 0;
    for (uint32_t i = 0; i < model->assets.count; i++) {
        anima_file file;
        anima_error err;
        if (anima_file_open(files, model->assets.items[i].path, &file, &err) != ANIMA_OK)
            continue;
        model->assets_digest = digest_file(model->assets_digest, &file);
        anima_file_close(&file);
    }
}
