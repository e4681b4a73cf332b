/* Chooses the importer for a model's file, and computes the model's digest. */
#include "core/import/import.h"

#include "core/base/digest.h"
#include "core/base/utf8.h"
#include "core/import/file_kinds.h"
#include "core/import/mojibake.h"
#include "core/import/path.h"

#include <string.h>

/* Made by the build, from config/demo. */
extern const anima_memory_file anima_demo_files[];
extern const size_t anima_demo_files_count;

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
    uint64_t digest = 0;
    anima_code_pages code_pages = {0};
    anima_files own = *files;
    own.digest = &digest;
    own.code_pages = &code_pages;
    anima_status status = anima_check_file_kind(anima_path_base(path), err);
    if (status == ANIMA_OK)
        status = anima_file_kind_of(path)->import(&own, path, name, model, err);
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
