#include "tests/support/live2d_promises.h"

#include "core/base/utf8.h"
#include "core/import/import.h"
#include "core/model/playlists.h"
#include "tests/support/moc3_builder.h"

#undef NDEBUG
#include <assert.h>
#include <math.h>
#include <string.h>

static bool is_text(const char *text)
{
    return !text || anima_utf8_valid(text, strlen(text));
}

static bool is_value(double number)
{
    return fabs(number) <= ANIMA_MAX_VALUE;
}

void live2d_check_clip(const anima_clip *clip)
{
    assert(is_text(clip->name) && is_text(clip->file));
    assert(clip->duration >= 0 && is_value(clip->duration));
    assert(clip->fps == 0 || is_value(1 / clip->fps));
    assert(is_value(clip->fade_in) && is_value(clip->fade_out));
    for (uint32_t i = 0; i < clip->curve_count; i++) {
        const anima_curve *curve = &clip->curves[i];
        assert(curve->id && is_text(curve->id) && curve->key_count > 0);
        for (uint32_t k = 0; k < curve->key_count; k++) {
            assert(is_value(curve->keys[k].time) && is_value(curve->keys[k].value));
            assert(k == 0 || curve->keys[k].time >= curve->keys[k - 1].time);
        }
        assert(isfinite(anima_curve_value(curve, clip->duration / 3, 0)));
    }
    for (uint32_t i = 0; i < clip->marker_count; i++) {
        assert(clip->markers[i].value && is_text(clip->markers[i].value));
        assert(clip->markers[i].time >= (i ? clip->markers[i - 1].time : 0));
        assert(clip->markers[i].time <= clip->duration);
    }
}

static void check_physics(const anima_model *model)
{
    assert(model->physics.fps >= 0 && model->physics.fps <= ANIMA_MAX_PHYSICS_FPS);
    for (uint32_t i = 0; i < model->physics.chain_count; i++) {
        const anima_chain *chain = &model->physics.chains[i];
        for (uint32_t k = 0; k < chain->input_count; k++)
            assert(chain->inputs[k].slot < model->param_count && is_value(chain->inputs[k].weight));
        for (uint32_t k = 0; k < chain->output_count; k++) {
            const anima_chain_output *output = &chain->outputs[k];
            assert(output->slot < model->param_count && is_value(output->scale));
            assert(output->vertex >= 1 && output->vertex < chain->vertex_count);
        }
    }
}

static void check_pose(const anima_model *model)
{
    uint32_t members = 0;
    for (uint32_t i = 0; i < model->pose.group_count; i++) {
        assert(model->pose.group_sizes[i] > 0);
        members += model->pose.group_sizes[i];
    }
    assert(members == model->pose.member_count);
    for (uint32_t i = 0; i < members; i++) {
        const anima_pose_member *member = &model->pose.members[i];
        assert(member->part < model->part_count);
        for (uint32_t k = 0; k < member->link_count; k++)
            assert(member->links[k] < model->part_count);
    }
}

void live2d_check_model(const anima_model *model)
{
    for (uint32_t i = 0; i < model->param_count; i++) {
        const anima_param *param = &model->params[i];
        assert(param->id && is_text(param->id) && is_text(param->name) && is_text(param->group));
        assert(isfinite(param->min) && isfinite(param->max) && is_value(param->initial));
        assert(param->min <= param->initial && param->initial <= param->max);
    }
    for (uint32_t i = 0; i < model->part_count; i++)
        assert(is_text(model->parts[i].id) && is_text(model->parts[i].name));
    for (uint32_t i = 0; i < model->clip_count; i++)
        live2d_check_clip(&model->clips[i]);
    for (uint32_t i = 0; i < model->expression_count; i++) {
        const anima_expression *expression = &model->expressions[i];
        assert(anima_names_find(&model->expression_names, expression->name) == expression);
        for (uint32_t k = 0; k < expression->term_count; k++)
            assert(expression->terms[k].slot < model->param_count &&
                   is_value(expression->terms[k].value));
    }
    for (uint32_t i = 0; i < model->warnings.count; i++)
        assert(is_text(model->warnings.items[i].text));
    assert(!model->idle || anima_names_find(&model->playlists, model->idle));
    check_physics(model);
    check_pose(model);
}

static anima_memory_file text_file(const char *path, const char *text)
{
    return (anima_memory_file){path, (const unsigned char *)text, strlen(text)};
}

void live2d_check_with_file(const char *path, const uint8_t *bytes, size_t size)
{
    static const anima_param params[] = {{.id = "ParamAngleX", .min = -30, .max = 30},
                                         {.id = "ParamAngleY", .min = -30, .max = 30},
                                         {.id = "ParamEyeLOpen", .max = 1, .initial = 1},
                                         {.id = "ParamHairFront", .min = -1, .max = 1}};
    static const anima_part parts[] = {{.id = "PartHead"}, {.id = "PartBody"}, {.id = "PartArms"}};
    moc3_file moc = moc3_build(params, ANIMA_COUNT(params), parts, ANIMA_COUNT(parts));
    anima_memory_file table[] = {
        {path, bytes, size}, /* found before the file that it replaces */
        {"m.moc3", moc.bytes, moc.size},
        text_file("m.model3.json",
                  "{\"FileReferences\": {\"Moc\": \"m.moc3\", \"DisplayInfo\": \"m.cdi3.json\","
                  "\"Physics\": \"m.physics3.json\", \"Pose\": \"m.pose3.json\"}}"),
        text_file("m.cdi3.json", "{\"Parameters\": [{\"Id\": \"ParamAngleX\"}]}"),
        text_file("a.motion3.json", "{\"Curves\": []}"),
        text_file("sub/a.motion3.json", "{\"Curves\": []}"),
        text_file("a.exp3.json", "{\"Parameters\": []}"),
    };
    anima_files files = {.memory = table, .memory_count = ANIMA_COUNT(table)};
    anima_model *model;
    anima_error err;
    if (anima_import_model(&files, "m.model3.json", "m", &model, &err) == ANIMA_OK) {
        live2d_check_model(model);
        anima_model_release(model);
    } else {
        assert(!model && is_text(err.message));
        assert(strcmp(path, "m.model3.json") == 0 || strcmp(path, "m.moc3") == 0);
    }
}
