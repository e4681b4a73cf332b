/* Gives each joint a unique name: its node's own if it has the best claim to that, and otherwise
 * node/<index>. Exporters often name a mesh for the bone that it hangs from. */
#include "core/import/gltf/reader.h"

/* From the weakest claim to the strongest. Only the bones that a VRM or VRMA lists are known by
 * now, so neither a guess nor a side file can change a name. */
typedef enum { HOLDS_MESH, IS_PLAIN, IS_SKIN_JOINT, IS_HUMANOID_BONE } name_claim;

/* The claims of the joints whose nodes have one name. */
typedef struct {
    name_claim best;
    uint32_t best_count, count;
} name_contest;

static void weigh_claims(const anima_gltf *gltf, name_claim *claims)
{
    const anima_rig *rig = &gltf->model->rig;
    for (uint32_t i = 0; i < rig->joint_count; i++) {
        const anima_gltf_node *node = &gltf->nodes[rig->joints[i].node];
        if (rig->joints[i].bone)
            claims[i] = IS_HUMANOID_BONE;
        else if (node->is_skin_joint)
            claims[i] = IS_SKIN_JOINT;
        else
            claims[i] = node->holds_mesh ? HOLDS_MESH : IS_PLAIN;
    }
}

/* The node's name, or NULL if it has none or has one that looks like another node's
 * node/<index>. */
static const char *own_name(const anima_gltf_node *node)
{
    const char *name = anima_gltf_as_name(anima_json_text(node->json, "name", ""));
    return name && !anima_gltf_is_numbered(name, "node/") ? name : NULL;
}

/* These return false when memory runs out. */

static bool hold_contests(anima_gltf *gltf, const name_claim *claims, anima_names *contests)
{
    const anima_rig *rig = &gltf->model->rig;
    for (uint32_t i = 0; i < rig->joint_count; i++) {
        const char *name = own_name(&gltf->nodes[rig->joints[i].node]);
        if (!name)
            continue;
        name_contest *held = anima_names_find(contests, name);
        held = held ? held : ANIMA_NEW(&gltf->scratch, name_contest, 1);
        if (!held || !anima_names_put(contests, name, held))
            return false;
        if (claims[i] > held->best)
            *held = (name_contest){claims[i], 0, held->count};
        held->best_count += claims[i] == held->best;
        held->count++;
    }
    return true;
}

static bool award_names(anima_gltf *gltf, const name_claim *claims, const anima_names *contests)
{
    anima_model *model = gltf->model;
    for (uint32_t i = 0; i < model->rig.joint_count; i++) {
        anima_joint *joint = &model->rig.joints[i];
        anima_gltf_node *node = &gltf->nodes[joint->node];
        const char *name = own_name(node);
        const name_contest *held = name ? anima_names_find(contests, name) : NULL;
        node->name_is_unique = held && held->count == 1;
        joint->name = held && held->best == claims[i] && held->best_count == 1
                          ? anima_arena_text(&model->arena, name)
                          : anima_arena_format(&model->arena, "node/%u", joint->node);
        if (!joint->name)
            return false;
    }
    return true;
}

anima_status anima_gltf_name_joints(anima_gltf *gltf)
{
    name_claim *claims = ANIMA_NEW(&gltf->scratch, name_claim, gltf->model->rig.joint_count);
    if (!claims)
        return anima_no_memory(gltf->err);
    weigh_claims(gltf, claims);
    anima_names contests = {0};
    bool fits = hold_contests(gltf, claims, &contests) && award_names(gltf, claims, &contests);
    anima_names_free(&contests);
    return fits ? ANIMA_OK : anima_no_memory(gltf->err);
}
