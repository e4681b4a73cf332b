/* The types of fields that name something in the world. */
#include "daemon/service/table/method.h"

#include <string.h>

enum { PARAMS = 1, PARTS = 2, JOINTS = 4 };

static anima_status refuse_id(anima_call *call, const char *id, unsigned kinds)
{
    const anima_model *model = call->avatar->model;
    anima_suggestion suggestion = anima_world_suggestion(call->world, id);
    if (kinds & PARAMS) {
        anima_suggest_from(&suggestion, &model->param_names);
        anima_suggest_from(&suggestion, &model->param_aliases);
    }
    if (kinds & PARTS)
        anima_suggest_from(&suggestion, &model->part_names);
    if (kinds & JOINTS)
        anima_suggest_from(&suggestion, &model->joint_names);
    if (kinds == PARTS)
        return anima_fail_unknown(call->err, ANIMA_UNKNOWN_PART, "part", &suggestion);
    if (kinds == JOINTS)
        return anima_fail_unknown(call->err, ANIMA_UNKNOWN_JOINT, "joint", &suggestion);
    const char *kind = kinds & JOINTS ? "parameter or joint" : "parameter";
    return anima_fail_unknown(call->err, ANIMA_UNKNOWN_PARAM, kind, &suggestion);
}

/* Finds the slot of a parameter or part, or the index of a joint in the rig. */
static anima_status find_id(anima_call *call, const char *id, unsigned kinds, uint32_t *slot)
{
    const anima_model *model = call->avatar->model;
    *slot = kinds & PARAMS ? anima_model_param(model, id) : ANIMA_NO_SLOT;
    if (*slot == ANIMA_NO_SLOT && kinds & PARTS && anima_model_part(model, id) != ANIMA_NO_SLOT)
        *slot = anima_part_slot(model, anima_model_part(model, id));
    if (kinds == JOINTS)
        *slot = anima_model_joint(model, id);
    return *slot == ANIMA_NO_SLOT ? refuse_id(call, id, kinds) : ANIMA_OK;
}

static anima_status resolve_avatar(anima_call *call, anima_arg *arg)
{
    const char *name = arg->json->valuestring;
    if (anima_refuse_dormant(call->modules->dormant, name, ANIMA_UNAVAILABLE, call->err) !=
        ANIMA_OK)
        return call->method->takes_dormant ? ANIMA_OK : ANIMA_UNAVAILABLE;
    return anima_find_avatar(call->modules->directory, anima_grant_of(call), name, &call->avatar,
                             call->err);
}

/* A caller who may know of every model is told why a model's file did not load. */
static anima_status find_model(anima_call *call, const char *name, anima_model **model)
{
    const anima_host *host = &call->modules->env->host;
    anima_status status =
        anima_find_model(call->modules->directory, anima_grant_of(call), name, model, call->err);
    bool may_hear = host->model_error && anima_grant_sees_all(anima_grant_of(call));
    const char *why =
        status != ANIMA_OK && may_hear ? host->model_error(host->context, name) : NULL;
    if (why)
        return anima_fail(call->err, ANIMA_BAD_FILE, "model \"%s\" did not load: %s", name, why);
    return status;
}

static anima_status resolve_model(anima_call *call, anima_arg *arg)
{
    anima_model *model = NULL;
    anima_status status = find_model(call, arg->json->valuestring, &model);
    arg->model = model;
    return status;
}

static uint8_t retargeting_of(const cJSON *flag)
{
    if (!cJSON_IsBool(flag))
        return ANIMA_RETARGET_IF_NEEDED;
    return cJSON_IsTrue(flag) ? ANIMA_RETARGET_ALWAYS : ANIMA_RETARGET_NEVER;
}

static anima_status resolve_motion(anima_call *call, anima_arg *arg)
{
    const cJSON *from = cJSON_GetObjectItemCaseSensitive(arg->siblings->json, "from");
    anima_model *source;
    if (cJSON_IsString(from))
        ANIMA_TRY(find_model(call, from->valuestring, &source));
    anima_variant variant = {
        .mirror = cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(arg->siblings->json, "mirror")),
        .retarget =
            retargeting_of(cJSON_GetObjectItemCaseSensitive(arg->siblings->json, "retarget")),
    };
    return anima_avatar_variant(call->avatar, arg->json->valuestring, cJSON_GetStringValue(from),
                                variant, &arg->playlist, call->err);
}

static anima_status resolve_blend(anima_call *call, anima_arg *arg)
{
    return anima_blend_find(call->avatar, arg->json->valuestring, &arg->blend, call->err);
}

static anima_status resolve_expression(anima_call *call, anima_arg *arg)
{
    const anima_model *model = call->avatar->model;
    const char *name = arg->json->valuestring;
    arg->expression = anima_names_find(&model->expression_names, name);
    if (arg->expression)
        return ANIMA_OK;
    return anima_refuse_expression(model, anima_world_suggestion(call->world, name), call->err);
}

static anima_status resolve_channel(anima_call *call, anima_arg *arg)
{
    const anima_channel *channel;
    return anima_channel_find(call->avatar, arg->json->valuestring, &channel, call->err);
}

static anima_status resolve_joint(anima_call *call, anima_arg *arg)
{
    return find_id(call, arg->json->valuestring, JOINTS, &arg->slot);
}

static anima_status resolve_param(anima_call *call, anima_arg *arg)
{
    return find_id(call, arg->json->valuestring, PARAMS, &arg->slot);
}

static anima_status resolve_slot(anima_call *call, anima_arg *arg)
{
    return find_id(call, arg->json->valuestring, PARAMS | PARTS, &arg->slot);
}

static anima_status check_play(anima_call *call, anima_arg *arg)
{
    ANIMA_TRY(anima_integer_type.check(call, arg));
    return anima_play_id_from_client(call->modules->play_ids, (uint64_t)arg->number, &arg->play,
                                     call->err);
}

static anima_status check_ids(anima_call *call, anima_arg *arg)
{
    if (!cJSON_IsArray(arg->json))
        return anima_wrong_type(call, arg->json, "an array of strings");
    for (const cJSON *item = arg->json->child; item; item = item->next, arg->count++)
        if (!cJSON_IsString(item))
            return anima_wrong_type(call, item, "strings");
    return ANIMA_OK;
}

static anima_status check_ids_or_keys(anima_call *call, anima_arg *arg)
{
    return cJSON_IsObject(arg->json) ? ANIMA_OK : check_ids(call, arg);
}

/* Collects slots in the order given, without duplicates. */
typedef struct {
    anima_slots *slots;
    bool *seen, *range_seen; /* `range_seen` is indexed by the first slot of an alias's range */
} slot_set;

static anima_status open_set(anima_call *call, anima_slots *slots, uint32_t bound, slot_set *set)
{
    *slots = (anima_slots){ANIMA_NEW(call->arena, uint32_t, bound), 0};
    *set =
        (slot_set){slots, ANIMA_NEW(call->arena, bool, bound), ANIMA_NEW(call->arena, bool, bound)};
    return slots->slots && set->seen && set->range_seen ? ANIMA_OK : anima_no_memory(call->err);
}

static void add_to_set(const slot_set *set, uint32_t slot)
{
    if (slot != ANIMA_NO_SLOT && !set->seen[slot]) {
        set->seen[slot] = true;
        set->slots->slots[set->slots->count++] = slot;
    }
}

static void add_range_to_set(const slot_set *set, anima_slot_range range)
{
    if (range.count > 1 && set->range_seen[range.first])
        return;
    for (uint32_t i = 0; i < range.count; i++)
        add_to_set(set, range.first + i);
    if (range.count > 1)
        set->range_seen[range.first] = true;
}

static anima_status resolve_ids(anima_call *call, anima_arg *arg)
{
    unsigned kinds = arg->field->type == &anima_params_type ? PARAMS : PARAMS | PARTS;
    slot_set set;
    ANIMA_TRY(open_set(call, &arg->slots, call->avatar->model->row_size, &set));
    for (const cJSON *item = arg->json->child; item; item = item->next) {
        const char *id = cJSON_IsObject(arg->json) ? item->string : item->valuestring;
        uint32_t slot;
        ANIMA_TRY(find_id(call, id, kinds, &slot));
        add_to_set(&set, slot);
        add_range_to_set(&set, anima_model_params(call->avatar->model, id));
    }
    return ANIMA_OK;
}

static anima_status resolve_mask(anima_call *call, anima_arg *arg)
{
    const anima_model *model = call->avatar->model;
    slot_set params, joints;
    ANIMA_TRY(open_set(call, &arg->mask.params, model->param_count, &params));
    ANIMA_TRY(open_set(call, &arg->mask.joints, model->rig.joint_count, &joints));
    for (const cJSON *item = arg->json->child; item; item = item->next) {
        anima_slot_range named = anima_model_params(model, item->valuestring);
        uint32_t joint = anima_model_joint(model, item->valuestring);
        if (named.count == 0 && joint == ANIMA_NO_SLOT)
            return refuse_id(call, item->valuestring, PARAMS | JOINTS);
        add_range_to_set(&params, named);
        add_to_set(&joints, joint);
    }
    return ANIMA_OK;
}

static anima_status check_values(anima_call *call, anima_arg *arg)
{
    ANIMA_TRY(anima_object_type.check(call, arg));
    arg->values = ANIMA_NEW(call->arena, anima_value, (size_t)cJSON_GetArraySize(arg->json));
    if (!arg->values)
        return anima_no_memory(call->err);
    for (const cJSON *item = arg->json->child; item; item = item->next)
        if (anima_read_float(call, item, &arg->values[arg->count++].value) != ANIMA_OK)
            return anima_error_within(call->err, "%s", item->string);
    return ANIMA_OK;
}

/* Gives the value of an alias to each parameter that it stands for, except those that the same
 * object also names by id. */
static anima_status expand_aliases(anima_call *call, anima_arg *arg)
{
    const anima_model *model = call->avatar->model;
    anima_value *values = ANIMA_NEW(call->arena, anima_value, model->param_count);
    bool *given = ANIMA_NEW(call->arena, bool, model->param_count);
    if (!values || !given)
        return anima_no_memory(call->err);
    uint32_t count = 0;
    for (int of_aliases = 0; of_aliases <= 1; of_aliases++) {
        const anima_value *value = arg->values;
        for (const cJSON *item = arg->json->child; item; item = item->next, value++) {
            bool is_alias = !anima_names_find(&model->param_names, item->string);
            if (is_alias != of_aliases)
                continue;
            anima_slot_range range = anima_model_params(model, item->string);
            for (uint32_t slot = range.first; slot < range.first + range.count; slot++) {
                if (!given[slot])
                    values[count++] = (anima_value){slot, value->value};
                given[slot] = true;
            }
        }
    }
    arg->values = values;
    arg->count = count;
    return ANIMA_OK;
}

static anima_status resolve_values(anima_call *call, anima_arg *arg)
{
    unsigned kinds = arg->field->type == &anima_part_values_type ? PARTS : PARAMS;
    anima_value *value = arg->values;
    /* Ids mostly come in the model's own order, so the next one is tried first. */
    const anima_model *model = call->avatar->model;
    bool may_guess = kinds == PARAMS && model->param_names.count == model->param_count;
    uint32_t guessable = may_guess ? model->param_count : 0, next = 0;
    bool any_alias = false;
    for (const cJSON *item = arg->json->child; item; item = item->next, value++) {
        if (next < guessable && strcmp(model->params[next].id, item->string) == 0) {
            value->slot = next;
        } else {
            ANIMA_TRY(find_id(call, item->string, kinds, &value->slot));
            any_alias |=
                kinds == PARAMS && strcmp(model->params[value->slot].id, item->string) != 0;
        }
        next = value->slot + 1;
    }
    return any_alias ? expand_aliases(call, arg) : ANIMA_OK;
}

static anima_status check_joint_values(anima_call *call, anima_arg *arg)
{
    static const anima_field parts[] = {ANIMA_TRANSFORM_FIELDS, {0}};
    ANIMA_TRY(anima_object_type.check(call, arg));
    arg->joints = ANIMA_NEW(call->arena, anima_joint_value, (size_t)cJSON_GetArraySize(arg->json));
    if (!arg->joints)
        return anima_no_memory(call->err);
    for (const cJSON *item = arg->json->child; item; item = item->next) {
        anima_args transform;
        if (anima_check_args(call, parts, item, &transform) != ANIMA_OK)
            return anima_error_within(call->err, "%s", item->string);
        anima_joint_value *joint = &arg->joints[arg->count++];
        joint->paths = anima_given_transform(&transform, &joint->transform);
    }
    return ANIMA_OK;
}

static anima_status resolve_joint_values(anima_call *call, anima_arg *arg)
{
    anima_joint_value *value = arg->joints;
    for (const cJSON *item = arg->json->child; item; item = item->next, value++)
        ANIMA_TRY(find_id(call, item->string, JOINTS, &value->joint));
    return ANIMA_OK;
}

#define TEXT "\"type\":\"string\""
#define TEXTS "\"type\":\"array\",\"items\":{" TEXT "}"
#define MAP_TO(type) "\"type\":\"object\",\"additionalProperties\":{\"type\":\"" type "\"}"

const anima_type anima_avatar_type = {"avatar", TEXT, anima_check_text, resolve_avatar};
const anima_type anima_model_type = {"model", TEXT, anima_check_text, resolve_model};
const anima_type anima_motion_type = {"motion", TEXT, anima_check_text, resolve_motion};
const anima_type anima_blend_type = {"blend", TEXT, anima_check_text, resolve_blend};
const anima_type anima_expression_type = {"expression", TEXT, anima_check_text, resolve_expression};
const anima_type anima_channel_type = {"channel", TEXT, anima_check_text, resolve_channel};
const anima_type anima_joint_type = {"joint", TEXT, anima_check_text, resolve_joint};
const anima_type anima_param_type = {"parameter id", TEXT, anima_check_text, resolve_param};
const anima_type anima_slot_type = {"parameter or part id", TEXT, anima_check_text, resolve_slot};
const anima_type anima_play_type = {"play id", "\"type\":\"integer\"", check_play};
const anima_type anima_params_type = {"list of parameter ids", TEXTS, check_ids, resolve_ids};
const anima_type anima_slots_type = {"list of parameter and part ids", TEXTS, check_ids,
                                     resolve_ids};
const anima_type anima_slot_keys_type = {"list of ids, or an object whose keys are ids",
                                         "\"type\":[\"array\",\"object\"]", check_ids_or_keys,
                                         resolve_ids};
const anima_type anima_mask_type = {"list of parameter ids and joints", TEXTS, check_ids,
                                    resolve_mask};
const anima_type anima_param_values_type = {"parameter id to number", MAP_TO("number"),
                                            check_values, resolve_values};
const anima_type anima_part_values_type = {"part id to number", MAP_TO("number"), check_values,
                                           resolve_values};
const anima_type anima_joint_values_type = {"joint to {t, r, s}", MAP_TO("object"),
                                            check_joint_values, resolve_joint_values};
