/* Reads display names from a .cdi3.json. The file may be stale, so ids that the model lacks are
 * ignored without a warning. */
#include "core/import/live2d/readers.h"

#include <string.h>

/* The item's Name in the arena, or NULL if it has none fit to show. */
static anima_status copy_name(const anima_parser *in, const cJSON *item, const char **name)
{
    const char *text = anima_member_text(item, "Name");
    if (!text || strlen(text) > ANIMA_LIVE2D_MAX_NAME_BYTES)
        return ANIMA_OK;
    return anima_parser_copy(in, text, name);
}

static anima_status read_names(const anima_parser *in, const cJSON *document,
                               anima_names *group_names)
{
    anima_items groups, params, parts;
    ANIMA_TRY(anima_optional_items(in, document, "ParameterGroups", &groups));
    ANIMA_TRY(anima_optional_items(in, document, "Parameters", &params));
    ANIMA_EACH_ITEM (group, groups) {
        const char *id = anima_member_text(group, "Id"), *name = NULL;
        ANIMA_TRY(copy_name(in, group, &name));
        if (id && name && !anima_names_put(group_names, id, name))
            return anima_no_memory(in->err);
    }
    ANIMA_EACH_ITEM (item, params) {
        const char *id = anima_member_text(item, "Id"), *group = anima_member_text(item, "GroupId");
        uint32_t slot = id ? anima_model_param(in->model, id) : ANIMA_NO_SLOT;
        if (slot == ANIMA_NO_SLOT)
            continue;
        ANIMA_TRY(copy_name(in, item, &in->model->params[slot].name));
        in->model->params[slot].group = group ? anima_names_find(group_names, group) : NULL;
    }
    ANIMA_TRY(anima_optional_items(in, document, "Parts", &parts));
    ANIMA_EACH_ITEM (item, parts) {
        const char *id = anima_member_text(item, "Id");
        uint32_t part = id ? anima_model_part(in->model, id) : ANIMA_NO_SLOT;
        if (part != ANIMA_NO_SLOT)
            ANIMA_TRY(copy_name(in, item, &in->model->parts[part].name));
    }
    return ANIMA_OK;
}

anima_status anima_cdi3_read(const anima_parser *in, const cJSON *document)
{
    anima_names group_names = {0};
    anima_status status = read_names(in, document, &group_names);
    anima_names_free(&group_names);
    return status;
}
