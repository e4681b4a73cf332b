/* Loads each model that `animad check` is given, and prints a report on it. */
#include "daemon/offline/check.h"
#include "daemon/service/methods/description.h"

#include "core/import/path.h"
#include "daemon/models/registry.h"
#include "daemon/offline/bone_report.h"
#include "daemon/platform/log.h"

#include <stdlib.h>

typedef struct {
    bool json;
    unsigned loaded, refused;
} checker;

static const char *plural(unsigned count)
{
    return count == 1 ? "" : "s";
}

static void print_lacks(const anima_model *model)
{
    bool no_eyes = model->blink_eyes.count == 0, no_lips = model->speech_lips.count == 0;
    if (model->format != ANIMA_CLIP_FILE && (no_eyes || no_lips))
        printf("  nothing to %s with\n", !no_lips ? "blink" : no_eyes ? "blink or speak" : "speak");
}

static void print_report(const anima_model *model, const char *path)
{
    static const char *const formats[] = {[ANIMA_LIVE2D] = "Live2D",
                                          [ANIMA_GLTF] = "glTF",
                                          [ANIMA_VRM] = "VRM",
                                          [ANIMA_CLIP_FILE] = "clips"};
    anima_print_line(stdout, "%s (%s): %s", model->name, formats[model->format], path);
    printf("  %u parameter%s, %u part%s, %u motion%s, %u expression%s", model->param_count,
           plural(model->param_count), model->part_count, plural(model->part_count),
           model->clip_count, plural(model->clip_count), model->expression_count,
           plural(model->expression_count));
    if (model->rig.joint_count > 0)
        printf(", %u joint%s", model->rig.joint_count, plural(model->rig.joint_count));
    printf("%s%s\n", model->physics_plan ? ", physics" : "",
           model->pose.group_count ? ", pose" : "");
    print_lacks(model);
    anima_print_bone_report(model);
    for (uint32_t i = 0; i < model->warnings.count; i++) {
        const anima_warning *warning = &model->warnings.items[i];
        if (warning->repeats > 1)
            anima_print_line(stdout, "  warning: %s (%u times)", warning->text, warning->repeats);
        else
            anima_print_line(stdout, "  warning: %s", warning->text);
    }
}

static anima_status print_json(const anima_model *model, anima_error *err)
{
    anima_out out = {0};
    anima_out_object(&out, NULL);
    anima_write_description(model, &out);
    anima_write_bone_report(model, &out);
    anima_out_end_object(&out);
    anima_status status = out.failed ? anima_no_memory(err) : ANIMA_OK;
    if (status == ANIMA_OK)
        puts(out.bytes);
    anima_out_free(&out);
    return status;
}

static anima_status check_model(const checker *c, const anima_found_model *found, anima_error *err)
{
    char parent[ANIMA_PATH_BYTES + sizeof ".."];
    snprintf(parent, sizeof parent, "%.*s..", (int)anima_path_folder_length(found->path),
             found->path);
    const char *root = parent;
    anima_files files = {.roots = &root, .root_count = 1};
    anima_model *model;
    ANIMA_TRY(anima_import_model(&files, found->path, found->name, &model, err));
    anima_status status = ANIMA_OK;
    if (c->json)
        status = print_json(model, err);
    else
        print_report(model, found->path);
    anima_model_release(model);
    return status;
}

static void note_refusal(checker *c, const anima_error *cause)
{
    fflush(stdout); /* so that a terminal shows the two streams in order */
    anima_log(ANIMA_LOG_ERROR, "%s", cause->message);
    c->refused++;
}

static void check_catalog(checker *c, const anima_catalog *catalog)
{
    for (uint32_t i = 0; i < catalog->warnings.count; i++)
        anima_log(ANIMA_LOG_WARNING, "%s", catalog->warnings.items[i]);
    for (uint32_t i = 0; i < catalog->unusable.count; i++)
        anima_log(ANIMA_LOG_WARNING, "%s: %s", catalog->unusable.items[i].path,
                  catalog->unusable.items[i].fault);
    for (uint32_t i = 0; i < catalog->models.count; i++) {
        anima_error err;
        if (check_model(c, &catalog->models.items[i], &err) == ANIMA_OK) {
            c->loaded++;
            continue;
        }
        anima_error_within(&err, "%s is refused", catalog->models.items[i].path);
        note_refusal(c, &err);
    }
}

/* A path that holds no model counts as one refusal, and must not spoil the search of the others. */
static bool holds_models(checker *c, const char *path)
{
    anima_catalog catalog;
    anima_error err;
    anima_status status = anima_catalog_search(&path, 1, NULL, &catalog, &err);
    if (status == ANIMA_OK && catalog.models.count == 0) {
        check_catalog(c, &catalog);
        status = anima_fail(&err, ANIMA_IO, "%s: %s", path,
                            catalog.unusable.count > 0 ? "nothing there can be loaded as it is"
                                                       : "no model was found there");
    }
    if (status != ANIMA_OK)
        note_refusal(c, &err);
    anima_catalog_free(&catalog);
    return status == ANIMA_OK;
}

anima_status anima_check(const anima_config *config, anima_error *err)
{
    checker c = {.json = config->json};
    anima_texts paths = {0};
    if (!ANIMA_RESERVE(&paths, config->operands.count))
        return anima_no_memory(err);
    for (uint32_t i = 0; i < config->operands.count; i++)
        if (holds_models(&c, config->operands.items[i]))
            paths.items[paths.count++] = config->operands.items[i];

    anima_catalog catalog;
    anima_registry names = {0};
    anima_status status = anima_registry_search(&names, paths.items, paths.count, &catalog, err);
    if (status == ANIMA_OK)
        check_catalog(&c, &catalog);
    anima_catalog_free(&catalog);
    anima_registry_free(&names);
    free(paths.items);
    if (status == ANIMA_OK && c.refused > 0)
        return anima_fail(err, ANIMA_BAD_FILE, "%u refused, %u loaded", c.refused, c.loaded);
    return status;
}
