/* Which joint is which bone of a VRM or VRMA humanoid. */
#include "core/model/humanoid.h"

#include "core/import/gltf/reader.h"
#include "core/import/path.h"

/* VRM 1.0 moved the thumbs' names along by one joint. */
static const char *renamed_from_vrm0(const char *name)
{
    static const char *const renames[][2] = {
        {"leftThumbProximal", "leftThumbMetacarpal"},
        {"leftThumbIntermediate", "leftThumbProximal"},
        {"rightThumbProximal", "rightThumbMetacarpal"},
        {"rightThumbIntermediate", "rightThumbProximal"},
    };
    for (size_t i = 0; i < ANIMA_COUNT(renames); i++)
        if (anima_same_but_case(name, renames[i][0]))
            return renames[i][1];
    return name;
}

static anima_status add_bone(anima_gltf *gltf, const cJSON *json, int bone, bool *taken)
{
    uint32_t node;
    ANIMA_TRY(anima_gltf_optional_index(json, "node", gltf->node_count, &node, gltf->err));
    if (node == ANIMA_GLTF_NONE)
        return ANIMA_OK;
    uint32_t joint = gltf->nodes[node].joint;
    if (bone == ANIMA_NO_BONE)
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "VRM has no such bone");
    if (joint == ANIMA_GLTF_NONE)
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "its node is not in the scene");
    if (taken[bone] || gltf->model->rig.joints[joint].bone)
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "it or its node is listed twice");
    taken[bone] = true;
    gltf->model->rig.joints[joint].bone = anima_bone_name(bone);
    return ANIMA_OK;
}

anima_status anima_gltf_read_humanoid(anima_gltf *gltf)
{
    const cJSON *bones = anima_json_field(anima_gltf_object(gltf->vrm, "humanoid"), "humanBones");

    /* VRMA files from before 1.0 was final have the old names, which show in the middle joint. */
    bool old_thumbs = gltf->is_vrm0 || anima_json_field(bones, "leftThumbIntermediate") ||
                      anima_json_field(bones, "rightThumbIntermediate");
    bool taken[ANIMA_BONE_COUNT] = {false};
    ANIMA_GLTF_EACH (json, bones) {
        const char *name = json->string ? json->string : anima_json_text(json, "bone", "");
        int bone = anima_bone_find(old_thumbs ? renamed_from_vrm0(name) : name);
        if (add_bone(gltf, json, bone, taken) != ANIMA_OK)
            ANIMA_TRY(anima_gltf_warn(gltf, "bone \"%s\" skipped: %s", name, gltf->err->message));
    }
    return ANIMA_OK;
}
