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

static anima_status read_entry(const anima_side_file *side, const cJSON *entry, int bone,
                               anima_bone_overrides *overrides)
{
    int32_t joint = -1;
    if (overrides->is_given[bone])
        return anima_fail(side->err, ANIMA_BAD_VALUE, "the bone is given twice");
    if (!cJSON_IsNull(entry))
        ANIMA_TRY(find_joint(side->model, entry, &joint, side->err));
    int rival = anima_bone_map_find(&overrides->map, joint);
    if (rival != ANIMA_NO_BONE)
        return anima_fail(side->err, ANIMA_BAD_VALUE, "joint \"%s\" is already given as %s",
                          entry->valuestring, anima_bone_name(rival));
    overrides->is_given[bone] = true;
    overrides->map.joints[bone] = joint;
    overrides->names_a_joint |= joint >= 0;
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
    return ANIMA_OK;
}

anima_status anima_bone_overrides_read(const anima_side_file *side, anima_bone_overrides *overrides)
{
    const cJSON *member = anima_json_field(side->document, "humanoid");
    *overrides = (anima_bone_overrides){cJSON_IsFalse(member), .map = anima_bone_map_empty()};
    if (!member || overrides->is_no_humanoid)
        return ANIMA_OK;
    return anima_side_file_recover(side, read_entries(side, member, overrides), "skipped humanoid");
}

/* Whether a bone's joint is above one that is given for a bone nearer the hips, or the reverse. */
static bool is_out_of_order(const anima_bone_overrides *overrides, const anima_rig *rig, int bone,
                            int32_t joint)
{
    for (int given = 0; given < ANIMA_BONE_COUNT; given++) {
        int32_t other = overrides->map.joints[given];
        if (other < 0)
            continue;
        int inner = given < bone ? given : bone, outer = given < bone ? bone : given;
        while (outer > inner)
            outer = anima_bone_parent(outer);
        if (outer == inner && (given < bone ? anima_rig_holds(rig, joint, other)
                                            : anima_rig_holds(rig, other, joint)))
            return true;
    }
    return false;
}

void anima_bone_overrides_apply(const anima_bone_overrides *overrides, const anima_rig *rig,
                                anima_bone_report *report)
{
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        int32_t *joint = &report->map.joints[bone];
        if (overrides->is_given[bone]) {
            *joint = overrides->map.joints[bone];
            report->sources[bone] = ANIMA_BONE_FROM_SIDE_FILE;
        } else if (*joint >= 0 && (anima_bone_map_find(&overrides->map, *joint) != ANIMA_NO_BONE ||
                                   is_out_of_order(overrides, rig, bone, *joint))) {
            *joint = -1;
        }
    }
}
