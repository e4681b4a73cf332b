/* Looks up a model's physics groups and their preset levels. */
#include "core/model/pendulums.h"

#include <string.h>

uint32_t anima_physics_group_named(const anima_pendulums *physics, const char *id)
{
    for (uint32_t i = 0; i < physics->group_count; i++)
        if (strcmp(physics->groups[i].id, id) == 0)
            return i + 1;
    return 0;
}

float anima_physics_preset(const anima_pendulums *physics, uint32_t group,
                           anima_physics_factor factor)
{
    bool overall = group == ANIMA_OVERALL;
    anima_physics_level preset =
        overall ? physics->presets[factor] : physics->groups[group - 1].presets[factor];
    return preset.given ? preset.value : anima_physics_neutral(group, factor);
}
