/* Reads the EyeBlink and LipSync groups of a .model3.json, and falls back to the standard ids. */
#include "core/import/live2d/readers.h"

#include "core/import/live2d/standard_ids.h"

#include <string.h>

static const cJSON *find_group(anima_items groups, const char *name)
{
    ANIMA_EACH_ITEM (group, groups)
        if (strcmp(anima_json_text(group, "Name", ""), name) == 0)
            return group;
    return NULL;
}

static anima_status read_listed(const anima_parser *in, const cJSON *group, const char *name,
                                anima_slots *listed)
{
    anima_items ids;
    ANIMA_TRY(anima_optional_items(in, group, "Ids", &ids));
    listed->slots = ANIMA_NEW(in->arena, uint32_t, ids.count);
    if (!listed->slots)
        return anima_no_memory(in->err);
    bool seen[ANIMA_MAX_PARAMS] = {0};
    ANIMA_EACH_ITEM (id, ids) {
        uint32_t slot = 0;
        anima_status outcome = anima_need_param(in, id, &slot);
        ANIMA_TRY(anima_parser_skip_bad(in, outcome, "group %s", name));
        if (outcome == ANIMA_OK && !seen[slot]) {
            seen[slot] = true;
            listed->slots[listed->count++] = slot;
        }
    }
    return ANIMA_OK;
}

static anima_status find_standard(const anima_parser *in, bool (*is_standard)(const char *),
                                  anima_slots *standard)
{
    enum { MOST = 4 }; /* two eyes, in two spellings */
    *standard = (anima_slots){.slots = ANIMA_NEW(in->arena, uint32_t, MOST)};
    if (!standard->slots)
        return anima_no_memory(in->err);
    for (uint32_t slot = 0; slot < in->model->param_count && standard->count < MOST; slot++)
        if (is_standard(in->model->params[slot].id))
            standard->slots[standard->count++] = slot;
    return ANIMA_OK;
}

static anima_status read_group(const anima_parser *in, anima_items groups, const char *name,
                               bool (*is_standard)(const char *), anima_slots *listed,
                               anima_slots *usable)
{
    const cJSON *group = find_group(groups, name);
    ANIMA_TRY(read_listed(in, group, name, listed));
    *usable = *listed;
    if (listed->count > 0)
        return ANIMA_OK;
    ANIMA_TRY(find_standard(in, is_standard, usable));
    return anima_parser_warn(in, "group %s %s; %s", name, group ? "has no ids" : "is missing",
                             usable->count ? "the standard ids stand in for it"
                                           : "the model has no standard ids to stand in for it");
}

anima_status anima_id_groups_read(const anima_parser *in, const cJSON *document)
{
    anima_model *model = in->model;
    anima_items groups;
    ANIMA_TRY(anima_optional_items(in, document, "Groups", &groups));
    ANIMA_TRY(read_group(in, groups, "EyeBlink", anima_is_standard_eye, &model->eyes,
                         &model->blink_eyes));
    return read_group(in, groups, "LipSync", anima_is_standard_mouth, &model->lips,
                      &model->speech_lips);
}
