/* Finds the parameters that shut the eyes and open the mouth, by the names in common use. */
#include "core/import/gltf/reader.h"

#include <string.h>

/* One name, or one for each side, in lower case and without separators. */
typedef struct {
    const char *names[2];
} naming;

/* In order of preference. The first of each list are VRM's presets. */
static const naming eye_namings[] = {
    {{"blink"}},
    {{"blinkleft", "blinkright"}},
    {{"eyeblinkleft", "eyeblinkright"}},
    {{"eyeblinkl", "eyeblinkr"}},
    {{"blinkl", "blinkr"}},
    {{"eyeblink"}},
    {{"eyesclosed"}},
    {{"fcleyeclose"}},
    {{"まばたき"}},
};
static const naming mouth_namings[] = {
    {{"aa"}}, {{"jawopen"}}, {{"mouthopen"}}, {{"visemeaa"}}, {{"vaa"}}, {{"fclmtha"}}, {{"あ"}},
};

static bool has_name(const char *id, const char *name)
{
    const char *dot = strrchr(id, '.'); /* Maya writes blendShape1.jawOpen */
    for (const char *c = dot && strlen(dot) > strlen(".L") ? dot : id; *c; c++) {
        if (strchr("._- ", *c))
            continue;
        if ((*c >= 'A' && *c <= 'Z' ? *c + ('a' - 'A') : *c) != *name++)
            return false;
    }
    return *name == '\0';
}

static bool follows(const anima_param *param, const naming *style)
{
    return has_name(param->id, style->names[0]) ||
           (style->names[1] && has_name(param->id, style->names[1]));
}

/* Lists those of the first `searched` parameters that follow the first naming that any does. */
static bool find_slots(anima_model *model, uint32_t searched, const naming *namings,
                       size_t naming_count, anima_slots *found)
{
    for (size_t i = 0; found->count == 0 && i < naming_count; i++) {
        uint32_t count = 0;
        for (uint32_t slot = 0; slot < searched; slot++)
            count += follows(&model->params[slot], &namings[i]);
        found->slots = ANIMA_NEW(&model->arena, uint32_t, count);
        if (!found->slots)
            return false;
        for (uint32_t slot = 0; found->count < count; slot++)
            if (follows(&model->params[slot], &namings[i]))
                found->slots[found->count++] = slot;
    }
    return true;
}

anima_status anima_gltf_find_features(anima_gltf *gltf)
{
    anima_model *model = gltf->model;
    for (uint32_t slot = 0; slot < model->param_count; slot++)
        for (size_t i = 0; i < ANIMA_COUNT(eye_namings); i++)
            model->params[slot].shuts_eye |= follows(&model->params[slot], &eye_namings[i]);

    /* An expression is better than a shape, since the overrides reach it. */
    const uint32_t searches[] = {gltf->face ? gltf->face->expression_count : 0, model->param_count};
    for (size_t i = 0; i < ANIMA_COUNT(searches); i++)
        if (!find_slots(model, searches[i], eye_namings, ANIMA_COUNT(eye_namings), &model->eyes) ||
            !find_slots(model, searches[i], mouth_namings, ANIMA_COUNT(mouth_namings),
                        &model->lips))
            return anima_no_memory(gltf->err);
    model->blink_eyes = model->eyes;
    model->speech_lips = model->lips;
    return ANIMA_OK;
}
