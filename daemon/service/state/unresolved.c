/* The list of an avatar's unresolved items. */
#include "daemon/service/state/unresolved.h"

#include "core/base/json_fields.h"
#include "core/model/unicode.h"

#include <stdlib.h>

static void free_item(const anima_item *item)
{
    cJSON_Delete(item->params);
    cJSON_Delete(item->above);
}

bool anima_unresolved_add(anima_unresolved *list, anima_item item)
{
    anima_item copy = item;
    copy.params = cJSON_Duplicate(item.params, true);
    copy.above = cJSON_Duplicate(item.above, true);
    if (copy.params && (copy.above || !item.above) && ANIMA_APPEND(list, copy))
        return true;
    free_item(&copy);
    return false;
}

void anima_unresolved_drop(anima_unresolved *list, uint32_t index)
{
    free_item(&list->items[index]);
    ANIMA_REMOVE(list, index);
}

void anima_unresolved_free(anima_unresolved *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        free_item(&list->items[i]);
    free(list->items);
    *list = (anima_unresolved){0};
}

anima_item *anima_unresolved_find(const anima_unresolved *list,
                                  const anima_document_section *section, const char *field,
                                  const char *name)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i].section == section && anima_item_names(&list->items[i], field, name))
            return &list->items[i];
    return NULL;
}

const char *anima_item_text(const anima_item *item, const char *field)
{
    return anima_json_text(item->params, field, NULL);
}

double anima_item_number(const anima_item *item, const char *field, double otherwise)
{
    const cJSON *json = anima_json_get(item->params, field);
    return cJSON_IsNumber(json) ? json->valuedouble : otherwise;
}

bool anima_item_names(const anima_item *item, const char *field, const char *name)
{
    const char *own = anima_item_text(item, field);
    return own && name && anima_same_name(own, name);
}
