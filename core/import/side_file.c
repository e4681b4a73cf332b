/* Finds and parses a model's side file, and checks its version and the names of its members. */
#include "core/import/side_file.h"

#include "core/base/json_fields.h"
#include "core/base/utf8.h"
#include "core/import/file_kinds.h"
#include "core/import/path.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define ENDING ".anima.json"

static const struct {
    const char *name;
    bool needs_joints;
} members[] = {{"version", false}, {"humanoid", true}};

anima_status anima_side_file_recover(const anima_side_file *side, anima_status outcome,
                                     const char *format, ...)
{
    if (outcome == ANIMA_OK || outcome == ANIMA_NO_MEMORY)
        return outcome;
    char remedy[ANIMA_ERROR_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(remedy, sizeof remedy, format, args);
    va_end(args);
    return anima_model_warn(side->model, side->err, "%s: %s: %s", side->model->side_file, remedy,
                            side->err->message);
}

static anima_status check_member(const anima_side_file *side, const cJSON *member)
{
    anima_suggestion suggestion = {.wanted = member->string};
    for (size_t i = 0; i < ANIMA_COUNT(members); i++) {
        if (strcmp(member->string, members[i].name) != 0)
            anima_suggest(&suggestion, members[i].name);
        else if (member != anima_json_get(side->document, member->string))
            return anima_fail(side->err, ANIMA_BAD_VALUE, "\"%s\" is given twice", member->string);
        else if (members[i].needs_joints && side->model->format == ANIMA_LIVE2D)
            return anima_fail(side->err, ANIMA_BAD_VALUE,
                              "\"%s\" needs joints, and a Live2D model has none", member->string);
        else
            return ANIMA_OK;
    }
    return anima_fail_unknown(side->err, ANIMA_UNKNOWN_FIELD, "member", &suggestion);
}

static anima_status check_members(const anima_side_file *side)
{
    if (cJSON_GetNumberValue(anima_json_get(side->document, "version")) != ANIMA_SIDE_FILE_VERSION)
        ANIMA_TRY(anima_side_file_recover(side,
                                          anima_fail(side->err, ANIMA_BAD_VALUE,
                                                     "it should have \"version\": %d",
                                                     ANIMA_SIDE_FILE_VERSION),
                                          "read as version %d", ANIMA_SIDE_FILE_VERSION));
    for (const cJSON *member = side->document->child;
         member && side->model->warnings.count <= ANIMA_MAX_WARNINGS; member = member->next)
        ANIMA_TRY(anima_side_file_recover(side, check_member(side, member), "skipped a member"));
    return ANIMA_OK;
}

static anima_status parse(const anima_files *files, const char *path, anima_side_file *side)
{
    ANIMA_TRY(anima_json_load(files, path, ANIMA_MAX_SIDE_FILE_BYTES, &side->document, side->err));
    if (!cJSON_IsObject(side->document))
        return anima_fail(side->err, ANIMA_BAD_FILE, "it must be a JSON object");
    double version = cJSON_GetNumberValue(anima_json_get(side->document, "version"));
    if (version > ANIMA_SIDE_FILE_VERSION)
        return anima_fail(side->err, ANIMA_BAD_FILE,
                          "its version is %g, and this Anima reads only version %d; upgrade Anima",
                          version, ANIMA_SIDE_FILE_VERSION);
    return ANIMA_OK;
}

bool anima_is_side_file(const char *path)
{
    return anima_path_ends_with(path, ENDING);
}

const char *anima_side_file_path(anima_arena *arena, const char *model_path)
{
    const anima_file_kind *kind = anima_file_kind_of(model_path);
    size_t stem = strlen(model_path) - (kind ? strlen(kind->ending) : 0);
    return anima_arena_format(arena, "%.*s" ENDING, (int)stem, model_path);
}

anima_status anima_side_file_open(const anima_files *files, const char *path, anima_model *model,
                                  anima_side_file *side, anima_error *err)
{
    *side = (anima_side_file){.model = model, .err = err};
    const char *own_path = anima_side_file_path(&model->arena, path);
    model->side_file = own_path ? anima_utf8_copy(&model->arena, anima_path_base(own_path)) : NULL;
    if (!model->side_file)
        return anima_no_memory(err);
    if (!anima_files_have(files, own_path))
        return ANIMA_OK;
    anima_status outcome = parse(files, own_path, side);
    if (outcome == ANIMA_OK)
        return check_members(side);
    anima_side_file_close(side);
    return anima_side_file_recover(side, outcome, "skipped the file");
}

void anima_side_file_close(anima_side_file *side)
{
    cJSON_Delete(side->document);
    side->document = NULL;
}
