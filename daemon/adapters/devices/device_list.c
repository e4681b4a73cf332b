/* Finds, lists and removes devices for the `input.*` and `output.*` methods. */
#include "daemon/adapters/devices/device_list.h"

#include <string.h>

const anima_field anima_device_remove_fields[] = {
    ANIMA_DEVICE_AVATAR_FIELD, ANIMA_DEVICE_NAME_FIELD, {0}};
const anima_field anima_device_list_fields[] = {ANIMA_DEVICE_AVATAR_FIELD, {0}};

void anima_device_set_params(anima_device *device, anima_device_params document)
{
    anima_arena_free(&device->document.arena);
    device->document = document;
    device->name = anima_text(document.args, "name");
    device->avatar = anima_text(document.args, "avatar");
}

anima_device *anima_device_list_find(const anima_device_list *list, const char *name)
{
    for (uint32_t i = 0; i < list->devices.count; i++)
        if (strcmp(list->devices.items[i]->name, name) == 0)
            return list->devices.items[i];
    return NULL;
}

anima_status anima_device_list_reserve(anima_device_list *list, const char *name, anima_error *err)
{
    if (anima_device_list_find(list, name))
        return anima_fail(err, ANIMA_EXISTS, "there is already an %s \"%s\"", list->kind, name);
    if (list->devices.count >= ANIMA_MAX_DEVICES)
        return anima_fail(err, ANIMA_LIMIT, "the limit is %d %ss", ANIMA_MAX_DEVICES, list->kind);
    return ANIMA_RESERVE(&list->devices, 1) ? ANIMA_OK : anima_no_memory(err);
}

void anima_device_list_visit_avatars(const anima_device_list *list, anima_name_visitor *visit,
                                     void *context)
{
    for (uint32_t i = 0; i < list->devices.count; i++)
        visit(context, list->devices.items[i]->avatar);
}

static bool matches(const anima_device *device, const anima_call *call)
{
    const char *avatar = anima_text(&call->args, "avatar");
    return !avatar || strcmp(avatar, device->avatar) == 0;
}

static bool may_see(const anima_call *call, const anima_device *device)
{
    return anima_grant_sees(anima_grant_of(call), device->avatar);
}

anima_status anima_device_list_lookup(const anima_device_list *list, anima_call *call,
                                      anima_device **device)
{
    anima_suggestion suggestion =
        anima_world_suggestion(call->world, anima_text(&call->args, "name"));
    *device = anima_device_list_find(list, suggestion.wanted);
    if (*device && !may_see(call, *device))
        *device = NULL;
    if (*device && !matches(*device, call))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "avatar: the %s \"%s\" belongs to \"%s\"",
                          list->kind, (*device)->name, (*device)->avatar);
    if (*device)
        return ANIMA_OK;
    for (uint32_t i = 0; i < list->devices.count; i++)
        if (may_see(call, list->devices.items[i]))
            anima_suggest(&suggestion, list->devices.items[i]->name);
    return anima_fail_unknown(call->err, ANIMA_UNKNOWN_NAME, list->kind, &suggestion);
}

anima_status anima_device_list_remove(anima_device_list *list, anima_call *call,
                                      anima_device *device)
{
    ANIMA_TRY(anima_record_delete(call, list->kind, device->name));
    uint32_t index = 0;
    while (list->devices.items[index] != device)
        index++;
    ANIMA_REMOVE(&list->devices, index);
    return ANIMA_OK;
}

void anima_device_write(const anima_device *device, const char *except, anima_out *out)
{
    for (const cJSON *member = device->document.args->json->child; member; member = member->next)
        if (!except || strcmp(member->string, except) != 0)
            anima_out_value(out, member->string, member);
    anima_out_bool(out, "declared", device->declared);
}

void anima_device_list_write(const anima_device_list *list, anima_call *call, const char *key,
                             anima_device_writer *write)
{
    anima_out_array(call->out, key);
    for (uint32_t i = 0; i < list->devices.count; i++) {
        if (!matches(list->devices.items[i], call))
            continue;
        anima_out_object(call->out, NULL);
        write(list->devices.items[i], call->out);
        anima_out_end_object(call->out);
    }
    anima_out_end_array(call->out);
}
