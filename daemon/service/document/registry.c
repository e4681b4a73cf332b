/* Sorts the list of features into the orders in which they are used. */
#include "daemon/service/document/registry.h"

#include <stdlib.h>

static bool add_parts(anima_feature_registry *registry, const anima_feature *feature)
{
    bool fits = !feature->stage || ANIMA_APPEND(&registry->stages, feature->stage);
    for (size_t i = 0; fits && feature->sections && feature->sections[i]; i++)
        fits = ANIMA_APPEND(&registry->written, feature->sections[i]);
    return fits;
}

bool anima_feature_registry_fill(anima_feature_registry *registry, const anima_feature_entry *list)
{
    for (unsigned rank = 0; rank <= ANIMA_LAST; rank++)
        for (const anima_feature_entry *entry = list; entry->feature; entry++)
            if ((entry->get_rank == rank && !ANIMA_APPEND(&registry->features, entry->feature)) ||
                (entry->document_rank == rank && !add_parts(registry, entry->feature)))
                return false;
    for (int early = 1; early >= 0; early--)
        for (uint32_t i = 0; i < registry->written.count; i++)
            if (registry->written.items[i]->early == early &&
                !ANIMA_APPEND(&registry->read, registry->written.items[i]))
                return false;
    return true;
}

void anima_feature_registry_free(anima_feature_registry *registry)
{
    free(registry->features.items);
    free(registry->written.items);
    free(registry->read.items);
    free(registry->stages.items);
}
