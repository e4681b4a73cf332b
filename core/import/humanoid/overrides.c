/* Reads the bones that a side file gives, and lays them over those that were found. */
#include "core/import/humanoid/overrides.h"

#include "core/base/json_fields.h"

/* More than this cannot all be right, and each wrong one costs a search for a suggestion. */
enum { MAX_ENTRIES = 2 * ANIMA_BONE_COUNT };

static anima_status fail_unknown_bone(const char *name, anima_error *err)
{
    anima_suggestion suggestion = {.wanted = name};
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        anima_suggest(&suggestion, anima_bone_name(bone));
    return anima_fail_unknown(err, ANIMA_UNKNOWN_NAME, "bone", &suggestion);
}

static anima_status find_joint(const anima_model *model, const cJSON *name, int32_t *joint,
                               anima_error *err)
{
    if (!cJSON_IsString(name))
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "it must be a joint's name, \"node/<index>\" or null");
    uint32_t found = anima_model_joint(model, name->valuestring);
    if (found == ANIMA_NO_SLOT) {
        anima_suggestion suggestion = {.wanted = name->valuestring};
        anima_suggest_from(&suggestion, &model->joint_names);
        return anima_fail_unknown(err, ANIMA_UNKNOWN_JOINT, "joint", &suggestion);
    }
    *joint = (int32_t)found;
    return ANIMA_OK;
}

/* A given bone that is nearer the hips than `bone` and yet lies below `joint`, or the reverse; or
 * ANIMA_NO_BONE. */
static int find_out_of_order(const anima_bone_map *map, const anima_rig *rig, int bone,
                             int32_t joint)
{
    for (int given = 0; joint >= 0 && given < ANIMA_BONE_COUNT; given++) {
        int32_t other = map->joints[given];
        if (other < 0 || given == bone)
            continue;
        int inner = given < bone ? given : bone, outer = given < bone ? bone : given;
        while (outer > inner)
            outer = anima_bone_parent(outer);
        if (outer == inner && (given < bone ? anima_rig_holds(rig, joint, other)
                                            : anima_rig_holds(rig, other, joint)))
            return given;
    }
    return ANIMA_NO_BONE;
}

/* Of two entries in the wrong order either may be at fault, so both are skipped. */
static anima_status skip_out_of_order(const anima_side_file *side, anima_bone_overrides *overrides)
{
    const anima_rig *rig = &side->model->rig;
    const anima_bone_map given = overrides->map;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        int other = find_out_of_order(&given, rig, bone, given.joints[bone]);
        if (other == ANIMA_NO_BONE) {
            overrides->names_a_joint |= given.joints[bone] >= 0;
            continue;
        }
        overrides->is_given[bone] = false;
        overrides->map.joints[bone] = -1;
        anima_error_set(side->err, ANIMA_BAD_VALUE,
                        "joint \"%s\" must not lie %s \"%s\", which is given as %s",
                        rig->joints[given.joints[bone]].name, bone < other ? "below" : "above",
                        rig->joints[given.joints[other]].name, anima_bone_name(other));
        ANIMA_TRY(anima_side_file_recover(side, ANIMA_BAD_VALUE, "skipped humanoid.%s",
                                          anima_bone_name(bone)));
    }
    return ANIMA_OK;
}

static anima_status read_entry(const anima_side_file *side, const cJSON *entry, int bone,
                               anima_bone_overrides *overrides)
{
    int32_t joint = -1;
    if (overrides->is_given[bone])
        return anima_fail(side->err, ANIMA_BAD_VALUE, "the bone is given twice");
    if (!cJSON_IsNull(entry))
        ANIMA_TRY(find_joint(side->model, entry, &joint, side->err));
    else if (anima_bone_is_required(bone))
        return anima_fail(
            side->err, ANIMA_BAD_VALUE,
            "a humanoid must have this bone; if the model is none, write \"humanoid\": false");
    int rival = anima_bone_map_find(&overrides->map, joint);
    if (rival != ANIMA_NO_BONE)
        return anima_fail(side->err, ANIMA_BAD_VALUE, "joint \"%s\" is already given as %s",
                          entry->valuestring, anima_bone_name(rival));
    overrides->is_given[bone] = true;
    overrides->map.joints[bone] = joint;
    return ANIMA_OK;
}

static anima_status read_entries(const anima_side_file *side, const cJSON *entries,
                                 anima_bone_overrides *overrides)
{
    if (!cJSON_IsObject(entries))
        return anima_fail(side->err, ANIMA_BAD_VALUE,
                          "it must be an object from bones to joints, or false");
    if (cJSON_GetArraySize(entries) > MAX_ENTRIES)
        return anima_fail(side->err, ANIMA_LIMIT, "it has %d entries, and the limit is %d",
                          cJSON_GetArraySize(entries), MAX_ENTRIES);
    ANIMA_TRY(anima_model_index(side->model, side->err));
    for (const cJSON *entry = entries->child; entry; entry = entry->next) {
        int bone = anima_bone_find(entry->string);
        if (bone == ANIMA_NO_BONE)
            ANIMA_TRY(anima_side_file_recover(side, fail_unknown_bone(entry->string, side->err),
                                              "skipped an entry of humanoid"));
        else
            ANIMA_TRY(anima_side_file_recover(side, read_entry(side, entry, bone, overrides),
                                              "skipped humanoid.%s", entry->string));
    }
    return skip_out_of_order(side, overrides);
}

anima_status anima_bone_overrides_read(const anima_side_file *side, anima_bone_overrides *overrides)
{
    const cJSON *member = anima_json_field(side->document, "humanoid");
    *overrides = (anima_bone_overrides){cJSON_IsFalse(member), .map = anima_bone_map_empty()};
    if (!member || overrides->is_no_humanoid)
        return ANIMA_OK;
    return anima_side_file_recover(side, read_entries(side, member, overrides), "skipped humanoid");
}

void anima_bone_overrides_apply(const anima_bone_overrides *overrides, const anima_rig *rig,
                                anima_bone_report *report)
{
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        int32_t *joint = &report->map.joints[bone];
        if (overrides->is_given[bone]) {
            *joint = overrides->map.joints[bone];
            report->sources[bone] = ANIMA_BONE_FROM_SIDE_FILE;
        } else if (*joint >= 0 &&
                   (anima_bone_map_find(&overrides->map, *joint) != ANIMA_NO_BONE ||
                    find_out_of_order(&overrides->map, rig, bone, *joint) != ANIMA_NO_BONE)) {
            *joint = -1;
        }
    }
}
