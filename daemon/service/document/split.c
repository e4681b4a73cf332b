/* Dividing an item into what an avatar's model has and what it lacks. */
#include "daemon/service/document/document.h"

#include <string.h>

static bool is_named(const cJSON *json, const char *name)
{
    return name && strcmp(json->string, name) == 0;
}

static const char *text_of(const cJSON *object, const char *field)
{
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, field));
}

bool anima_names_kept_blend(const anima_parser *reading, const char *name, const char *from)
{
    const anima_blend *blend;
    anima_error unknown;
    return !from && anima_kept_find(&reading->kept, "blends", "name", name) &&
           anima_blend_find(reading->call->avatar, name, &blend, &unknown) != ANIMA_OK;
}

static const char *lacking_motion(const anima_parser *reading, const cJSON *point)
{
    const char *name = text_of(point, "motion"), *from = text_of(point, "from");
    const anima_playlist *playlist;
    anima_error why;
    anima_status status = anima_avatar_playlist(reading->call->avatar, name, from, &playlist, &why);
    bool lacks = status != ANIMA_OK && status != ANIMA_NO_MEMORY;
    return lacks || anima_names_kept_blend(reading, name, from) ? name : NULL;
}

/* The parameter that an element of a checked item's member names, or NULL. */
static const char *param_of(const cJSON *member, const cJSON *element)
{
    if (is_named(member, "values"))
        return element->string;
    if (is_named(member, "terms") || is_named(member, "waves"))
        return text_of(element, "id");
    return is_named(member, "ids") || is_named(member, "mask") ? element->valuestring : NULL;
}

bool anima_names_shared_shape(const anima_model *model, const cJSON *item)
{
    for (const cJSON *member = item->child; member; member = member->next) {
        for (const cJSON *element = member->child; element; element = element->next) {
            const char *id = param_of(member, element);
            uint32_t slot = id ? anima_model_param(model, id) : ANIMA_NO_SLOT;
            if (slot != ANIMA_NO_SLOT && strcmp(model->params[slot].id, id) != 0)
                return true;
        }
    }
    return false;
}

/* Whatever an element names, if the model lacks it. */
static const char *lacking_id(const anima_parser *reading, const cJSON *member,
                              const cJSON *element)
{
    const anima_model *model = reading->call->avatar->model;
    const char *id = NULL;
    if (is_named(member, "points"))
        return lacking_motion(reading, element);
    if (is_named(member, "parts"))
        return anima_model_part(model, element->string) == ANIMA_NO_SLOT ? element->string : NULL;
    if (is_named(member, "groups")) {
        id = text_of(element, "id");
        return id && anima_physics_group_named(&model->physics, id) == 0 ? id : NULL;
    }
    if (is_named(member, "mask") && anima_model_joint(model, element->valuestring) != ANIMA_NO_SLOT)
        return NULL;
    id = param_of(member, element);
    return id && anima_model_param(model, id) == ANIMA_NO_SLOT ? id : NULL;
}

static bool lacks_any(const anima_parser *reading, const cJSON *member)
{
    for (const cJSON *element = member->child; element; element = element->next)
        if (lacking_id(reading, member, element))
            return true;
    return false;
}

/* As in cJSON's own trees, the first child's `prev` is the last. */
cJSON *anima_append_json(anima_arena *arena, cJSON *parent, const cJSON *node)
{
    cJSON *copy = ANIMA_NEW(arena, cJSON, 1);
    if (!copy)
        return NULL;
    *copy = *node;
    copy->next = NULL;
    *(parent->child ? &parent->child->prev->next : &parent->child) = copy;
    parent->child->prev = copy;
    return copy;
}

/* The rest of a map is its lacking ids. That of a list is all of it, since lists are set whole. */
static anima_status split_member(anima_parser *reading, const cJSON *member, cJSON *known,
                                 cJSON *rest)
{
    anima_call *call = reading->call;
    bool is_map = cJSON_IsObject(member);
    known->child = NULL;
    if (is_map)
        rest->child = NULL;
    for (const cJSON *element = member->child; element; element = element->next) {
        const char *id = lacking_id(reading, member, element);
        if (id)
            ANIMA_TRY(anima_note_missing(reading, id));
        if ((!id || is_map) && !anima_append_json(call->arena, id ? rest : known, element))
            return anima_no_memory(call->err);
    }
    return ANIMA_OK;
}

/* As a reload does, this leaves a prop standing by itself while it has nothing to follow. */
static anima_status split_prop(anima_parser *reading, const cJSON **item, const cJSON **rest)
{
    anima_call *call = reading->call;
    const char *joint = text_of(*item, "joint"), *name = text_of(*item, "channel");
    const anima_channel *channel;
    anima_error unknown;
    if (joint && anima_model_joint(call->avatar->model, joint) == ANIMA_NO_SLOT)
        name = joint;
    else if (!name || (anima_channel_find(call->avatar, name, &channel, &unknown) == ANIMA_OK &&
                       channel->width == 1))
        return ANIMA_OK;
    cJSON *loose = ANIMA_NEW(call->arena, cJSON, 1);
    if (!loose)
        return anima_no_memory(call->err);
    loose->type = cJSON_Object;
    for (const cJSON *field = (*item)->child; field; field = field->next)
        if (!is_named(field, "joint") && !is_named(field, "channel") &&
            !anima_append_json(call->arena, loose, field))
            return anima_no_memory(call->err);
    *rest = *item;
    *item = loose;
    return anima_note_missing(reading, name);
}

anima_status anima_split_item(anima_parser *reading, const anima_section *section,
                              const cJSON **item, const cJSON **rest)
{
    anima_call *call = reading->call;
    const cJSON *member = (*item)->child;
    *rest = NULL;
    if (strcmp(section->name, "props") == 0)
        return split_prop(reading, item, rest);
    while (member && !lacks_any(reading, member))
        member = member->next;
    if (!member)
        return ANIMA_OK;

    cJSON *halves = ANIMA_NEW(call->arena, cJSON, 2);
    if (!halves)
        return anima_no_memory(call->err);
    halves[0].type = halves[1].type = cJSON_Object;
    for (member = (*item)->child; member; member = member->next) {
        bool splits = lacks_any(reading, member),
             in_rest = splits || is_named(member, section->key);
        cJSON *known = anima_append_json(call->arena, &halves[0], member);
        cJSON *other = in_rest ? anima_append_json(call->arena, &halves[1], member) : NULL;
        if (!known || (in_rest && !other))
            return anima_no_memory(call->err);
        if (splits)
            ANIMA_TRY(split_member(reading, member, known, other));
    }
    const cJSON *points = cJSON_GetObjectItemCaseSensitive(&halves[0], "points");
    *item = points && !points->child ? NULL : &halves[0];
    *rest = &halves[1];
    return *item ? ANIMA_OK : anima_note_missing(reading, text_of(*rest, "name"));
}

anima_status anima_note_missing(anima_parser *reading, const char *name)
{
    if (!reading->notes_missing)
        return ANIMA_OK;
    const char *copy = anima_arena_text(reading->call->arena, name);
    return copy && anima_names_put(&reading->missing, copy, copy)
               ? ANIMA_OK
               : anima_no_memory(reading->call->err);
}
