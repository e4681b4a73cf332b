/* Applies the features' rules for what a later command does to unresolved items. */
#include "daemon/service/document/internal.h"
#include "daemon/service/state/commit_queue.h"

/* A command looks through this many unresolved items in one unit of work (rpc/work.h). */
enum { ITEMS_PER_WORK = 16 };

anima_unresolved *anima_unresolved_of(const anima_modules *modules, const char *avatar)
{
    anima_avatar_meta *meta = anima_metadata_find(modules->metadata, avatar);
    return meta && meta->unresolved.count > 0 ? &meta->unresolved : NULL;
}

/* Returns NULL unless the call can change lasting state, and its avatar has unresolved items. */
static anima_unresolved *items_for(const anima_call *call)
{
    bool may_change = call->avatar && call->method->lasting;
    return may_change ? anima_unresolved_of(call->modules, call->avatar->name) : NULL;
}

void anima_replace_member(anima_supersession *command, anima_item *item, cJSON *object,
                          const char *field, cJSON *value)
{
    item->stamp = 0;
    cJSON *old = cJSON_GetObjectItemCaseSensitive(object, field);
    if (value && cJSON_AddItemToObject(object, field, value)) {
        cJSON_Delete(cJSON_DetachItemViaPointer(object, old));
        return;
    }
    cJSON_Delete(value);
    command->out_of_memory = true;
}

/* A number that an item leaves out counts as 0. */
static bool agrees(const anima_call *call, const char *field, const anima_item *item)
{
    const anima_arg *arg = anima_given(&call->args, field);
    if (arg && cJSON_IsString(arg->json))
        return anima_item_names(item, field, arg->json->valuestring);
    return !arg || arg->number == anima_item_number(item, field, 0);
}

static bool passes(const anima_supersede_rule *rule, const anima_call *call, const anima_item *item)
{
    return (!rule->section || item->section == rule->section) &&
           (!rule->with || anima_json_get(call->args.json, rule->with)) &&
           (!rule->unless || !anima_json_get(call->args.json, rule->unless)) &&
           (!rule->same || agrees(call, rule->same, item)) &&
           (!rule->reaches || rule->reaches(call, item));
}

/* Returns whether any rule reaches an item. With NULL for `command`, it applies none. */
static bool match_rules(const anima_call *call, anima_unresolved *list, anima_supersession *command)
{
    bool reached = false;
    for (uint32_t i = 0; i < call->modules->registry->features.count; i++) {
        const anima_supersede_rule *rule = call->modules->registry->features.items[i]->rules;
        for (; rule && rule->method; rule++) {
            if (strcmp(rule->method, call->method->name) != 0)
                continue;
            for (uint32_t k = list->count; k-- > 0;) {
                if (!passes(rule, call, &list->items[k]))
                    continue;
                reached = true;
                if (command && (!rule->apply || rule->apply(command, &list->items[k])))
                    anima_unresolved_drop(list, k);
            }
        }
    }
    return reached;
}

bool anima_reaches_unresolved(const anima_call *call)
{
    anima_unresolved *list = items_for(call);
    return list && match_rules(call, list, NULL);
}

void anima_apply_rules(anima_supersession *command)
{
    match_rules(command->call, command->unresolved, command);
}

anima_status anima_run_and_supersede(anima_supersession *command)
{
    ANIMA_TRY(command->call->method->run(command->call));
    anima_apply_rules(command);
    return ANIMA_OK;
}

/* Returns a zeroed hook if the call's method has none. */
static anima_supersede_hook hook_for(const anima_call *call)
{
    for (uint32_t i = 0; i < call->modules->registry->features.count; i++) {
        const anima_supersede_hook *hook = call->modules->registry->features.items[i]->hooks;
        for (; hook && hook->method; hook++)
            if (strcmp(hook->method, call->method->name) == 0)
                return *hook;
    }
    return (anima_supersede_hook){0};
}

/* Returns the work. */
static size_t refresh_items(const anima_call *call, const anima_unresolved *list)
{
    const anima_feature_registry *registry = call->modules->registry;
    size_t work = 0;
    for (uint32_t i = 0; i < registry->read.count; i++)
        if (registry->read.items[i]->refresh)
            work += registry->read.items[i]->refresh(call->avatar, list);
    return work;
}

anima_status anima_resolve_with_unresolved(anima_call *call)
{
    anima_status status = anima_resolve_args(call, &call->args);
    anima_unresolved *list = items_for(call);
    if (!list)
        return status;
    for (uint32_t i = list->count; i-- > 0;)
        if (anima_item_time_left(&list->items[i], anima_world_time(call->world)) <= 0)
            anima_unresolved_drop(list, i);
    call->work += refresh_items(call, list) + list->count / ITEMS_PER_WORK;
    anima_supersede_hook hook = hook_for(call);
    return status && hook.recover ? hook.recover(&(anima_supersession){call, list}, status)
                                  : status;
}

anima_status anima_run_with_unresolved(anima_call *call)
{
    anima_supersession command = {call, items_for(call)};
    if (!command.unresolved || anima_changes_presence(call->method))
        return call->method->run(call);
    anima_supersede_hook hook = hook_for(call);
    ANIMA_TRY((hook.run ? hook.run : anima_run_and_supersede)(&command));
    if (command.out_of_memory)
        anima_commit_queue_warn(call->modules->commits,
                                "what avatar \"%s\" keeps has missed a %s: out of memory",
                                call->avatar->name, call->method->name);
    return ANIMA_OK;
}
