#include "core/import/assets.h"

#include "core/base/utf8.h"
#include "core/import/path.h"

#include <string.h>

anima_status anima_assets_add(anima_model *model, const char *reference, const char *path,
                              anima_error *err)
{
    char tidy[3 * ANIMA_PATH_BYTES];
    tidy[anima_utf8_mend(reference, strnlen(reference, ANIMA_PATH_BYTES - 1), tidy)] = '\0';
    anima_path_tidy(tidy);
    if (model->assets.count >= ANIMA_MAX_ASSETS || anima_names_find(&model->asset_names, tidy))
        return ANIMA_OK;
    anima_asset asset = {.reference = anima_arena_text(&model->arena, tidy),
                         .path = anima_arena_text(&model->arena, path)};
    if (!asset.reference || !asset.path || !ANIMA_RESERVE(&model->assets, 1) ||
        !anima_names_put(&model->asset_names, asset.reference, asset.path))
        return anima_no_memory(err);
    model->assets.items[model->assets.count++] = asset;
    return ANIMA_OK;
}
