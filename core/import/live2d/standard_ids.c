/* The usual ranges of Live2D's standard parameters, and the matching of their two spellings. */
#include "core/import/live2d/standard_ids.h"

#include <string.h>

static const struct {
    const char *id;
    float min, max, initial;
} usual_ranges[] = {
    {"ParamAngleX", -30, 30, 0},     {"ParamAngleY", -30, 30, 0},
    {"ParamAngleZ", -30, 30, 0},     {"ParamEyeLOpen", 0, 1, 1},
    {"ParamEyeROpen", 0, 1, 1},      {"ParamEyeLSmile", 0, 1, 0},
    {"ParamEyeRSmile", 0, 1, 0},     {"ParamEyeBallX", -1, 1, 0},
    {"ParamEyeBallY", -1, 1, 0},     {"ParamEyeBallForm", -1, 1, 0},
    {"ParamBrowLX", -1, 1, 0},       {"ParamBrowRX", -1, 1, 0},
    {"ParamBrowLY", -1, 1, 0},       {"ParamBrowRY", -1, 1, 0},
    {"ParamBrowLAngle", -1, 1, 0},   {"ParamBrowRAngle", -1, 1, 0},
    {"ParamBrowLForm", -1, 1, 0},    {"ParamBrowRForm", -1, 1, 0},
    {"ParamMouthForm", -1, 1, 0},    {"ParamMouthOpenY", 0, 1, 0},
    {"ParamCheek", 0, 1, 0},         {"ParamBreath", 0, 1, 0},
    {"ParamBodyAngleX", -10, 10, 0}, {"ParamBodyAngleY", -10, 10, 0},
    {"ParamBodyAngleZ", -10, 10, 0}, {"ParamHairFront", -1, 1, 0},
    {"ParamHairSide", -1, 1, 0},     {"ParamHairBack", -1, 1, 0},
    {"ParamHairFluffy", -1, 1, 0},   {"ParamBustX", -1, 1, 0},
    {"ParamBustY", -1, 1, 0},
};

/* The old spelling is the new one in capitals, with an underscore before each word. */
static bool spells(const char *id, const char *standard)
{
    if (strcmp(id, standard) == 0)
        return true;
    for (const char *c = standard; *c; c++) {
        bool starts_word = *c <= 'Z';
        if (starts_word && c != standard && *id++ != '_')
            return false;
        if (*id++ != (starts_word ? *c : *c - ('a' - 'A')))
            return false;
    }
    return *id == '\0';
}

void anima_give_usual_range(anima_param *param)
{
    param->min = -ANIMA_UNBOUNDED;
    param->max = ANIMA_UNBOUNDED;
    param->initial = 0;
    for (size_t i = 0; i < ANIMA_COUNT(usual_ranges); i++) {
        if (spells(param->id, usual_ranges[i].id)) {
            param->min = usual_ranges[i].min;
            param->max = usual_ranges[i].max;
            param->initial = usual_ranges[i].initial;
        }
    }
}

bool anima_is_standard_eye(const char *id)
{
    return spells(id, "ParamEyeLOpen") || spells(id, "ParamEyeROpen");
}

bool anima_is_standard_mouth(const char *id)
{
    return spells(id, "ParamMouthOpenY");
}

uint32_t anima_standard_param(const anima_model *model, const char *standard)
{
    uint32_t slot = anima_model_param(model, standard);
    for (uint32_t i = 0; slot == ANIMA_NO_SLOT && i < model->param_count; i++)
        if (spells(model->params[i].id, standard))
            slot = i;
    return slot;
}
