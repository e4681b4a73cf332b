/* Divides an item into what the avatar's model has and what it lacks. */
#include "daemon/service/document/internal.h"

/* Returns NULL if the member holds no names. */
static const anima_name_list *list_for(const anima_document_section *section, const cJSON *member)
{
    for (size_t i = 0; i < ANIMA_COUNT(section->lists) && section->lists[i].member; i++)
        if (strcmp(section->lists[i].member, member->string) == 0)
            return &section->lists[i];
    return NULL;
}

static const char *name_of(const anima_name_list *list, const cJSON *element)
{
    if (list->field)
        return anima_json_text(element, list->field, NULL);
    return element->string ? element->string : element->valuestring;
}

bool anima_item_uses_alias(const anima_model *model, const anima_document_section *section,
                           const cJSON *params)
{
    for (const cJSON *member = params->child; member; member = member->next) {
        const anima_name_list *list = list_for(section, member);
        for (const cJSON *element = member->child; list && list->params && element;
             element = element->next) {
            uint32_t slot = anima_model_param(model, name_of(list, element));
            if (slot != ANIMA_NO_SLOT &&
                strcmp(model->params[slot].id, name_of(list, element)) != 0)
                return true;
        }
    }
    return false;
}

static bool is_known(const anima_importer *importer, const anima_name_list *list,
                     const cJSON *element)
{
    const char *name = name_of(list, element);
    const anima_model *model = importer->call->avatar->model;
    return (list->params && anima_model_param(model, name) != ANIMA_NO_SLOT) ||
           (list->find && list->find(model, name) != ANIMA_NO_SLOT) ||
           (list->knows && list->knows(importer, name, element));
}

static bool lacks_any(const anima_importer *importer, const anima_item *item, const cJSON *member)
{
    const anima_name_list *list = list_for(item->section, member);
    for (const cJSON *element = member->child; list && element; element = element->next)
        if (!is_known(importer, list, element))
            return true;
    return false;
}

/* As in cJSON's own trees, the first child's `prev` is the last child. */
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

/* The rest of a map is its unknown names. The rest of a list is all of it, since a command sets a
 * list whole. */
static anima_status split_member(anima_importer *importer, const anima_name_list *list,
                                 const cJSON *member, cJSON *known, cJSON *rest)
{
    anima_call *call = importer->call;
    bool is_map = cJSON_IsObject(member);
    known->child = NULL;
    if (is_map)
        rest->child = NULL;
    for (const cJSON *element = member->child; element; element = element->next) {
        bool lacks = !is_known(importer, list, element);
        if (lacks)
            ANIMA_TRY(anima_note_missing(importer, name_of(list, element)));
        if ((!lacks || is_map) && !anima_append_json(call->arena, lacks ? rest : known, element))
            return anima_no_memory(call->err);
    }
    return ANIMA_OK;
}

anima_status anima_split_item(anima_importer *importer, const anima_item *item,
                              anima_item_halves *halves)
{
    anima_call *call = importer->call;
    const char *key = item->section->key;
    const cJSON *member = item->params->child;
    while (member && !lacks_any(importer, item, member))
        member = member->next;
    if (!member)
        return ANIMA_OK;

    cJSON *objects = ANIMA_NEW(call->arena, cJSON, 2);
    if (!objects)
        return anima_no_memory(call->err);
    objects[0].type = objects[1].type = cJSON_Object;
    *halves = (anima_item_halves){&objects[0], &objects[1]};
    for (member = item->params->child; member; member = member->next) {
        bool splits = lacks_any(importer, item, member);
        bool in_rest = splits || (key && strcmp(member->string, key) == 0);
        cJSON *known = anima_append_json(call->arena, &objects[0], member);
        cJSON *rest = in_rest ? anima_append_json(call->arena, &objects[1], member) : NULL;
        if (!known || (in_rest && !rest))
            return anima_no_memory(call->err);
        if (!splits)
            continue;
        const anima_name_list *list = list_for(item->section, member);
        ANIMA_TRY(split_member(importer, list, member, known, rest));
        if (list->needs_one && !known->child)
            halves->known = NULL;
    }
    return halves->known ? ANIMA_OK : anima_note_missing(importer, anima_item_text(item, key));
}
