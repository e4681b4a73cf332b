/* Settles which joints are a humanoid's bones. */
#include "core/import/gltf/reader.h"
#include "core/import/humanoid/guess.h"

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

anima_status anima_gltf_settle_bones(anima_gltf *gltf)
{
    anima_rig *rig = &gltf->model->rig;
    anima_bone_map known = anima_bone_map_empty(), map;
    if (gltf->vrm)
        return ANIMA_OK;
    ANIMA_TRY(guess_bones(gltf, &known, &map));
    if (anima_bone_map_count_missing(&map) > 0 || anima_stands_on_all_fours(rig, &map))
        return ANIMA_OK;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        if (map.joints[bone] >= 0)
            rig->joints[map.joints[bone]].bone = anima_bone_name(bone);
    return ANIMA_OK;
}
