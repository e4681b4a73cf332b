/* The names and kinds of VRM's preset expressions. */
#include "core/import/gltf/presets.h"

#include "core/base/list.h"
#include "core/import/path.h"
#include "core/model/tracked_names.h"

#include <string.h>

#define BOTH_NAMES(name, vrm0_name) {#name, #vrm0_name},
static const struct {
    const char *name, *vrm0_name;
} presets[] = {ANIMA_PRESETS(BOTH_NAMES)};

const char *anima_preset_from_vrm0(const char *name)
{
    for (size_t i = 0; i < ANIMA_COUNT(presets); i++)
        if (anima_same_but_case(presets[i].vrm0_name, name))
            return presets[i].name;
    return NULL;
}

const char *anima_preset_named(const char *name)
{
    for (size_t i = 0; i < ANIMA_COUNT(presets); i++)
        if (anima_same_but_case(presets[i].name, name))
            return presets[i].name;
    return anima_preset_from_vrm0(name);
}

anima_face_kind anima_preset_kind(const char *name)
{
    const char *preset = anima_preset_named(name);
    if (!preset || strcmp(preset, name) != 0)
        return ANIMA_FACE_OTHER;
    if (strncmp(name, "blink", strlen("blink")) == 0)
        return ANIMA_FACE_BLINK;
    if (strncmp(name, "look", strlen("look")) == 0)
        return ANIMA_FACE_LOOK;
    return strlen(name) == strlen("aa") ? ANIMA_FACE_MOUTH : ANIMA_FACE_OTHER; /* the five vowels */
}
