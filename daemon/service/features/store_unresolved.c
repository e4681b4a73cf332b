/* What commands to the store do to kept values, and to the kept parts of its copies. */
#include "core/model/unicode.h"
#include "daemon/service/document/document.h"

#include <string.h>

static cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static cJSON *first_in(const anima_kept_item *item, const char *map)
{
    const cJSON *values = member(item->params, map);
    return values ? values->child : NULL;
}

static const char *const value_maps[] = {"values", "parts"};

/* Whether a name is this id, or the bare name of the shape <joint>/<name>[/<target index>]. A VRM
 * expression does not stand for its shape/<name>. */
static bool stands_for(const char *name, const char *id)
{
    size_t length = strlen(name);
    bool may_share = strncmp(id, "shape/", strlen("shape/")) != 0;
    for (const char *slash = id; may_share && (slash = strchr(slash, '/')); slash++) {
        if (strncmp(slash + 1, name, length) != 0)
            continue;
        const char *rest = slash + 1 + length;
        if (!*rest || (*rest == '/' && !rest[1 + strspn(rest + 1, "0123456789")]))
            return true;
    }
    return anima_same_name(name, id);
}

/* The element of `names` that stands for an id, or NULL. They are an array, or an object's keys. */
static const cJSON *naming(const cJSON *names, const char *id)
{
    const cJSON *name = names ? names->child : NULL;
    while (name && !stands_for(name->string ? name->string : name->valuestring, id))
        name = name->next;
    return name;
}

bool anima_kept_has_value(const anima_kept *kept, const char *id)
{
    for (uint32_t i = 0; i < kept->count; i++)
        for (size_t k = 0; k < ANIMA_COUNT(value_maps); k++)
            for (cJSON *value = first_in(&kept->items[i], value_maps[k]); value;
                 value = value->next)
                if (anima_same_name(value->string, id))
                    return true;
    return false;
}

static void set_values(const anima_kept_item *store, const cJSON *values)
{
    for (cJSON *value = first_in(store, "values"); value; value = value->next) {
        const cJSON *given = naming(values, value->string);
        if (given)
            cJSON_SetNumberHelper(value, given->valuedouble);
    }
}

/* Takes out the values that `names` stand for, or with NULL all. This may leave items empty. */
static void forget_values(const anima_kept *kept, const cJSON *names)
{
    for (const anima_kept_item *item = kept->items; item < kept->items + kept->count; item++) {
        for (size_t k = 0; anima_kept_is(item, "store") && k < ANIMA_COUNT(value_maps); k++) {
            for (cJSON *value = first_in(item, value_maps[k]), *next; value; value = next) {
                next = value->next;
                if (!names || naming(names, value->string))
                    cJSON_Delete(
                        cJSON_DetachItemViaPointer(member(item->params, value_maps[k]), value));
            }
        }
    }
}

static void drop_empty_items(anima_kept *kept)
{
    for (uint32_t i = kept->count; i-- > 0;) {
        const anima_kept_item *item = &kept->items[i];
        if (!anima_kept_is(item, "store"))
            continue;
        for (size_t k = 0; k < ANIMA_COUNT(value_maps); k++)
            if (!first_in(item, value_maps[k]))
                cJSON_DeleteItemFromObjectCaseSensitive(item->params, value_maps[k]);
        if (!item->params->child)
            anima_kept_drop(kept, i);
    }
}

/* Adds an item with the values of another: to the copy `name`, or with NULL to the store. */
static bool add_values(anima_kept *kept, const cJSON *from, const char *name)
{
    cJSON *params = cJSON_CreateObject();
    bool fits = name ? cJSON_AddStringToObject(params, "name", name) != NULL : params != NULL;
    for (size_t k = 0; fits && k < ANIMA_COUNT(value_maps); k++)
        fits = !member(from, value_maps[k]) ||
               cJSON_AddItemToArray(params, cJSON_Duplicate(member(from, value_maps[k]), true));
    const anima_section *section = anima_section_named(name ? "copies" : "store");
    fits = fits && anima_kept_add(kept, (anima_kept_item){section, params});
    cJSON_Delete(params);
    return fits;
}

static bool save_values(anima_kept *kept, const char *name)
{
    for (uint32_t i = 0; i < kept->count; i++)
        if (anima_kept_is(&kept->items[i], "store") &&
            !add_values(kept, kept->items[i].params, name))
            return false;
    return true;
}

static bool restore_values(anima_kept *kept, const char *name)
{
    for (uint32_t i = 0; i < kept->count; i++) {
        const anima_kept_item *copy = &kept->items[i];
        if (!anima_kept_is(copy, "copies") || !anima_kept_names(copy, "name", name))
            continue;
        for (size_t k = 0; k < ANIMA_COUNT(value_maps); k++)
            if (member(copy->params, value_maps[k]))
                forget_values(kept, member(copy->params, value_maps[k]));
        if (!add_values(kept, copy->params, NULL))
            return false;
    }
    return true;
}

bool anima_kept_follow_store(anima_kept *kept, const anima_call *call)
{
    const char *method = call->method->name;
    const cJSON *ids = member(call->args.json, "ids");
    bool fits = true;
    if (strcmp(method, "param.set") == 0) {
        for (uint32_t i = 0; i < kept->count; i++)
            if (anima_kept_is(&kept->items[i], "store"))
                set_values(&kept->items[i], member(call->args.json, "values"));
    } else if (strcmp(method, "store.reset") == 0) {
        forget_values(kept, ids);
    } else if (strcmp(method, "store.save") == 0 && !ids) {
        fits = save_values(kept, anima_text(&call->args, "name"));
    } else if (strcmp(method, "store.restore") == 0 && !ids) {
        fits = restore_values(kept, anima_text(&call->args, "name"));
    }
    drop_empty_items(kept);
    return fits;
}
