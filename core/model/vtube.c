/* Finds a model's hotkey by id or name. */
#include "core/model/vtube.h"

#include "core/model/unicode.h"

#include <string.h>

const anima_hotkey *anima_hotkey_find(const anima_vtube *vtube, const char *id_or_name)
{
    if (!*id_or_name)
        return NULL;
    for (uint32_t i = 0; i < vtube->hotkey_count; i++)
        if (strcmp(vtube->hotkeys[i].id, id_or_name) == 0)
            return &vtube->hotkeys[i];
    for (uint32_t i = 0; i < vtube->hotkey_count; i++)
        if (anima_same_name_in_any_case(vtube->hotkeys[i].name, id_or_name))
            return &vtube->hotkeys[i];
    return NULL;
}
