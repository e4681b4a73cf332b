/* Searches the lists of names that trackers give. */
#include "core/model/tracked_names.h"

#include "core/base/list.h"
#include "core/base/names.h"

#include <strings.h>

#define NAME(name) #name,
#define BOTH_NAMES(name, old_name) #name, #old_name,
#define VOICE_NAME(name, measure) #name,

bool anima_is_tracked_name(const char *name)
{
    static const char *const weights[] = {ANIMA_SHAPES(NAME) ANIMA_PRESETS(BOTH_NAMES)};
    static const char *const inputs[] = {ANIMA_STUDIO_INPUTS(NAME) ANIMA_VOICE_INPUTS(VOICE_NAME)};
    for (size_t i = 0; i < ANIMA_COUNT(weights); i++)
        if (strcasecmp(name, weights[i]) == 0)
            return true;
    return anima_text_index(inputs, ANIMA_COUNT(inputs), name) < ANIMA_COUNT(inputs);
}
