/* What the store's commands do to unresolved values, and to the unresolved parts of copies. */
#include "core/model/unicode.h"
#include "daemon/service/features/store.h"

#include <string.h>

static cJSON *first_in(const anima_item *item, const char *map)
{
    const cJSON *values = anima_json_get(item->params, map);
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

/* Returns the element of `names` that stands for an id, or NULL. `names` is an array of strings, or
 * an object whose keys are the names. */
static const cJSON *naming(const cJSON *names, const char *id)
{
    const cJSON *name = names ? names->child : NULL;
    while (name && !stands_for(name->string ? name->string : name->valuestring, id))
        name = name->next;
    return name;
}

static bool has_value(const anima_unresolved *list, const char *id)
{
    for (uint32_t i = 0; i < list->count; i++)
        for (size_t k = 0; k < ANIMA_COUNT(value_maps); k++)
            for (cJSON *value = first_in(&list->items[i], value_maps[k]); value;
                 value = value->next)
                if (anima_same_name(value->string, id))
                    return true;
    return false;
}

static void set_values(anima_item *store, const cJSON *values)
{
    for (cJSON *value = first_in(store, "values"); value; value = value->next) {
        const cJSON *given = naming(values, value->string);
        if (!given)
            continue;
        cJSON_SetNumberHelper(value, given->valuedouble);
        store->stamp = 0;
    }
}

/* Takes out the values that `names` stand for, or all if that is NULL. Items may end up empty. */
static void forget_values(const anima_unresolved *list, const cJSON *names)
{
    for (anima_item *item = list->items; item < list->items + list->count; item++) {
        for (size_t k = 0; item->section == &anima_store_section && k < ANIMA_COUNT(value_maps);
             k++) {
            for (cJSON *value = first_in(item, value_maps[k]), *next; value; value = next) {
                next = value->next;
                if (names && !naming(names, value->string))
                    continue;
                cJSON_Delete(cJSON_DetachItemViaPointer(
                    (cJSON *)anima_json_get(item->params, value_maps[k]), value));
                item->stamp = 0;
            }
        }
    }
}

static void drop_empty_items(anima_unresolved *list)
{
    for (uint32_t i = list->count; i-- > 0;) {
        const anima_item *item = &list->items[i];
        if (item->section != &anima_store_section)
            continue;
        for (size_t k = 0; k < ANIMA_COUNT(value_maps); k++)
            if (!first_in(item, value_maps[k]))
                cJSON_DeleteItemFromObjectCaseSensitive(item->params, value_maps[k]);
        if (!item->params->child)
            anima_unresolved_drop(list, i);
    }
}

/* Adds an item with the values in `from`: for the copy `name`, or for the store if that is NULL. */
static bool add_values(anima_unresolved *list, const cJSON *from, const char *name)
{
    cJSON *params = cJSON_CreateObject();
    bool fits = name ? cJSON_AddStringToObject(params, "name", name) != NULL : params != NULL;
    for (size_t k = 0; fits && k < ANIMA_COUNT(value_maps); k++)
        fits = !anima_json_get(from, value_maps[k]) ||
               cJSON_AddItemToArray(params,
                                    cJSON_Duplicate(anima_json_get(from, value_maps[k]), true));
    const anima_document_section *section = name ? &anima_copies_section : &anima_store_section;
    fits = fits && anima_unresolved_add(list, (anima_item){section, params});
    cJSON_Delete(params);
    return fits;
}

static bool save_values(anima_unresolved *list, const char *name)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i].section == &anima_store_section &&
            !add_values(list, list->items[i].params, name))
            return false;
    return true;
}

static bool restore_values(anima_unresolved *list, const char *name)
{
    for (uint32_t i = 0; i < list->count; i++) {
        const anima_item *copy = &list->items[i];
        if (copy->section != &anima_copies_section || !anima_item_names(copy, "name", name))
            continue;
        for (size_t k = 0; k < ANIMA_COUNT(value_maps); k++)
            if (anima_json_get(copy->params, value_maps[k]))
                forget_values(list, anima_json_get(copy->params, value_maps[k]));
        if (!add_values(list, copy->params, NULL))
            return false;
    }
    return true;
}

static anima_status run_store_command(anima_supersession *command)
{
    ANIMA_TRY(anima_run_and_supersede(command));
    anima_unresolved *list = command->unresolved;
    const anima_args *args = &command->call->args;
    const char *method = command->call->method->name;
    const cJSON *ids = anima_json_get(args->json, "ids");
    if (strcmp(method, "param.set") == 0) {
        for (uint32_t i = 0; i < list->count; i++)
            if (list->items[i].section == &anima_store_section)
                set_values(&list->items[i], anima_json_get(args->json, "values"));
    } else if (strcmp(method, "store.reset") == 0) {
        forget_values(list, ids);
    } else if (!ids) {
        bool saves = strcmp(method, "store.save") == 0;
        command->out_of_memory |=
            !(saves ? save_values : restore_values)(list, anima_text(args, "name"));
    }
    drop_empty_items(list);
    return ANIMA_OK;
}

/* Resolves again, without the ids that are only unresolved. The call's own JSON stays whole, for
 * the recording and for run_store_command. */
static anima_status skip_unresolved_ids(anima_supersession *command, anima_status status)
{
    anima_call *call = command->call;
    if (status != ANIMA_UNKNOWN_PARAM)
        return status;
    anima_arg *ids = &call->args.items[anima_arg_at(&call->args, "ids") - call->args.items];
    cJSON *list = ANIMA_NEW(call->arena, cJSON, 1);
    if (!list)
        return anima_no_memory(call->err);
    list->type = cJSON_Array;
    for (const cJSON *id = ids->json->child; id; id = id->next)
        if (!has_value(command->unresolved, id->valuestring) &&
            !anima_append_json(call->arena, list, id))
            return anima_no_memory(call->err);
    ids->json = list;
    return anima_resolve_args(call, &call->args);
}

const anima_supersede_hook anima_store_hooks[] = {
    {"param.set", run_store_command},
    {"store.save", run_store_command},
    {"store.restore", run_store_command},
    {"store.reset", run_store_command, skip_unresolved_ids},
    {0},
};
