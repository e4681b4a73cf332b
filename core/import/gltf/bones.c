/* Settles which joints are a humanoid's bones: by the side file first, and then by a VRM's own map
 * or else by a guess. */
#include "core/import/gltf/reader.h"
#include "core/import/humanoid/guess.h"
#include "core/import/humanoid/overrides.h"

static anima_status guess_bones(anima_gltf *gltf, const anima_bone_map *known, anima_bone_map *map)
{
    const anima_rig *rig = &gltf->model->rig;
    anima_joint_clues *clues = ANIMA_NEW(&gltf->scratch, anima_joint_clues, rig->joint_count);
    if (!clues)
        return anima_no_memory(gltf->err);
    for (uint32_t i = 0; i < rig->joint_count; i++) {
        const anima_gltf_node *node = &gltf->nodes[rig->joints[i].node];
        clues[i] = (anima_joint_clues){anima_json_text(node->json, "name", ""), node->is_skin_joint,
                                       node->holds_mesh};
    }
    return anima_guess_bones(rig, clues, known, &gltf->scratch, map, gltf->err);
}

/* Moves the bones that the file lists from the rig to the report. */
static void take_listed_bones(anima_rig *rig, anima_bone_report *report)
{
    for (int32_t joint = 0; joint < (int32_t)rig->joint_count; joint++) {
        int bone = anima_bone_find(rig->joints[joint].bone);
        if (bone == ANIMA_NO_BONE)
            continue;
        report->map.joints[bone] = joint;
        report->sources[bone] = ANIMA_BONE_FROM_VRM;
        rig->joints[joint].bone = NULL;
    }
}

/* Completes a report that has only the bones which the file lists. */
static anima_status find_bones(anima_gltf *gltf, const anima_bone_overrides *overrides,
                               anima_bone_report *report)
{
    if (!gltf->vrm)
        ANIMA_TRY(guess_bones(gltf, &overrides->map, &report->map));
    anima_bone_overrides_apply(overrides, &gltf->model->rig, report);
    return ANIMA_OK;
}

/* Overrides that cost a whole skeleton one of its required bones are dropped. */
static anima_status find_required_bones(anima_gltf *gltf, anima_bone_overrides *overrides,
                                        anima_bone_report *report)
{
    const anima_bone_overrides none = {.map = anima_bone_map_empty()};
    anima_bone_report without = *report;
    ANIMA_TRY(find_bones(gltf, overrides, report));
    int missing = anima_bone_map_first_missing(&report->map);
    if (missing == ANIMA_NO_BONE || !overrides->names_a_joint)
        return ANIMA_OK;
    ANIMA_TRY(find_bones(gltf, &none, &without));
    bool is_to_blame = anima_bone_map_first_missing(&without.map) == ANIMA_NO_BONE;
    if (is_to_blame) {
        *overrides = none;
        *report = without;
    }
    anima_error_set(gltf->err, ANIMA_BAD_VALUE, "it leaves no joint for the required bone %s",
                    anima_bone_name(missing));
    return anima_side_file_recover(&gltf->side_file, ANIMA_BAD_VALUE, "%s",
                                   is_to_blame ? "skipped humanoid" : "humanoid is incomplete");
}

/* A VRM is taken at its word even if it lacks bones, and a side file even about a quadruped. */
static anima_humanoid_verdict judge(const anima_gltf *gltf, const anima_bone_overrides *overrides,
                                    const anima_bone_map *map)
{
    if (overrides->is_no_humanoid)
        return ANIMA_DECLARED_NO_HUMANOID;
    if (gltf->vrm)
        return ANIMA_IS_HUMANOID;
    if (anima_bone_map_first_missing(map) != ANIMA_NO_BONE)
        return ANIMA_LACKS_BONES;
    if (!overrides->names_a_joint && anima_stands_on_all_fours(&gltf->model->rig, map))
        return ANIMA_IS_QUADRUPED;
    return ANIMA_IS_HUMANOID;
}

anima_status anima_gltf_settle_bones(anima_gltf *gltf)
{
    anima_rig *rig = &gltf->model->rig;
    anima_bone_report *report = ANIMA_NEW(&gltf->model->arena, anima_bone_report, 1);
    if (!report)
        return anima_no_memory(gltf->err);
    gltf->model->bone_report = report;
    report->map = anima_bone_map_empty();
    take_listed_bones(rig, report);

    anima_bone_overrides overrides;
    ANIMA_TRY(anima_bone_overrides_read(&gltf->side_file, &overrides));
    ANIMA_TRY(find_required_bones(gltf, &overrides, report));
    ANIMA_TRY(anima_gltf_read_bind_pose(gltf));

    report->verdict = judge(gltf, &overrides, &report->map);
    for (int bone = 0; report->verdict == ANIMA_IS_HUMANOID && bone < ANIMA_BONE_COUNT; bone++)
        if (report->map.joints[bone] >= 0)
            rig->joints[report->map.joints[bone]].bone = anima_bone_name(bone);
    return ANIMA_OK;
}
