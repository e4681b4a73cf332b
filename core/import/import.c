/* Chooses the importer for a model's file, and computes the model's digest. */
#include "core/import/import.h"

#include "core/base/digest.h"
#include "core/base/utf8.h"
#include "core/import/file_kinds.h"
#include "core/import/gltf/gltf.h"
#include "core/import/live2d/live2d.h"
#include "core/import/mojibake.h"
#include "core/import/path.h"
#include "core/import/unusable.h"

#include <string.h>

/* Made by the build, from config/demo. */
extern const anima_memory_file anima_demo_files[];
extern const size_t anima_demo_files_count;

static const anima_file_format formats[] = {
    {".model3.json", anima_import_live2d}, {".gltf", anima_import_gltf},
    {".glb", anima_import_gltf},           {".vrm", anima_import_gltf},
    {".vrma", anima_import_gltf},
};

const anima_file_format *anima_file_format_of(const char *path)
{
    for (size_t i = 0; i < ANIMA_COUNT(formats); i++)
        if (anima_path_ends_with(path, formats[i].ending))
            return &formats[i];
    return NULL;
}

anima_status anima_fail_file_format(anima_error *err, const char *path)
{
    const anima_unusable_kind *unusable = anima_unusable_kind_of(path);
    if (unusable)
        return anima_fail(err, ANIMA_BAD_FILE, "%s: %s", path, unusable->fault);
    return anima_fail(err, ANIMA_BAD_FILE,
                      "%s: not a model: its name must end in .model3.json, .gltf, .glb, .vrm or "
                      ".vrma",
                      path);
}

/* A message may quote a file's name, and that can be any bytes. */
static void mend_message(anima_error *err)
{
    char mended[3 * ANIMA_ERROR_BYTES];
    size_t length = anima_utf8_mend(err->message, strlen(err->message), mended);
    anima_error_set(err, err->code, "%.*s", (int)length, mended);
}

static uint64_t digest_name(uint64_t digest, const char *name)
{
    return anima_digest(digest, name, strlen(name));
}

/* Clips and expressions may be named after their files, so names count toward the digest too. */
static uint64_t digest_names(uint64_t digest, const anima_model *model)
{
    for (uint32_t i = 0; i < model->clip_count; i++)
        digest = digest_name(digest, model->clips[i].name);
    for (uint32_t i = 0; i < model->expression_count; i++)
        digest = digest_name(digest, model->expressions[i].name);
    return digest;
}

anima_status anima_import_model(const anima_files *files, const char *path, const char *name,
                                anima_model **model, anima_error *err)
{
    *model = NULL;
    const anima_file_format *format = anima_file_format_of(path);
    uint64_t digest = 0;
    anima_code_pages code_pages = {0};
    anima_files own = *files;
    own.digest = &digest;
    own.code_pages = &code_pages;
    anima_status status = format ? format->import(&own, path, name, model, err)
                                 : anima_fail_file_format(err, anima_path_base(path));
    anima_code_pages_close(&code_pages);
    if (status != ANIMA_OK)
        mend_message(err);
    else
        (*model)->digest = digest_names(digest, *model);
    return status;
}

anima_files anima_demo_source(void)
{
    return (anima_files){.memory = anima_demo_files, .memory_count = anima_demo_files_count};
}

anima_status anima_import_demo(anima_model **model, anima_error *err)
{
    anima_files files = anima_demo_source();
    return anima_import_model(&files, "demo.model3.json", "demo", model, err);
}
