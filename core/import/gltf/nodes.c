/* Builds the rig from the nodes of the glTF scene. */
#include "core/import/gltf/reader.h"

typedef enum { UNSEEN, ON_PATH, DONE } visit_state;

/* One step of a walk down the tree. Walks keep their own stack, since files can be deep. */
typedef struct {
    uint32_t node;
    const cJSON *next_child;
} tree_step;

static tree_step step_into(const anima_gltf *gltf, uint32_t node)
{
    return (tree_step){node,
                       anima_gltf_first(anima_gltf_array(gltf->nodes[node].json, "children"))};
}

/* Sets the parent of each node below `start`. Notes in *shared a node that has two. */
static anima_status link_below(anima_gltf *gltf, uint32_t start, tree_step *path,
                               visit_state *visits, uint32_t *shared)
{
    uint32_t depth = 0, child;
    path[depth++] = step_into(gltf, start);
    visits[start] = ON_PATH;
    while (depth > 0) {
        tree_step *at = &path[depth - 1];
        if (!at->next_child) {
            visits[path[--depth].node] = DONE;
            continue;
        }
        if (anima_gltf_index(at->next_child, "node", gltf->node_count, &child, gltf->err) !=
            ANIMA_OK)
            return anima_error_within(gltf->err, "children of node %u", at->node);
        at->next_child = at->next_child->next;
        if (visits[child] == ON_PATH)
            return anima_fail(gltf->err, ANIMA_BAD_FILE,
                              "a cycle of nodes: node %u is its own ancestor", child);
        if (gltf->nodes[child].parent != ANIMA_GLTF_NONE && gltf->nodes[child].parent != at->node)
            *shared = child;
        gltf->nodes[child].parent = at->node;
        if (visits[child] == UNSEEN) {
            visits[child] = ON_PATH;
            path[depth++] = step_into(gltf, child);
        }
    }
    return ANIMA_OK;
}

static anima_status link_nodes(anima_gltf *gltf, tree_step *path)
{
    visit_state *visits = ANIMA_NEW(&gltf->scratch, visit_state, gltf->node_count);
    if (!visits)
        return anima_no_memory(gltf->err);
    uint32_t shared = ANIMA_GLTF_NONE;
    for (uint32_t node = 0; node < gltf->node_count; node++)
        if (visits[node] == UNSEEN)
            ANIMA_TRY(link_below(gltf, node, path, visits, &shared));
    if (shared != ANIMA_GLTF_NONE)
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "node %u has two parents", shared);
    return ANIMA_OK;
}

/* Marks the nodes that the scene lists, and their ancestors, since some tools list more than the
 * roots. A file with no scene, and a file of clips, mean all their nodes. */
static anima_status mark_scene(anima_gltf *gltf, bool *listed)
{
    const cJSON *scenes = anima_gltf_array(gltf->document, "scenes");
    if (!anima_gltf_first(scenes) || gltf->model->format == ANIMA_CLIP_FILE) {
        for (uint32_t node = 0; node < gltf->node_count; node++)
            listed[node] = true;
        return ANIMA_OK;
    }
    uint32_t index, node;
    ANIMA_TRY(anima_gltf_optional_index(gltf->document, "scene", anima_gltf_count(scenes), &index,
                                        gltf->err));
    const cJSON *scene = cJSON_GetArrayItem(scenes, index == ANIMA_GLTF_NONE ? 0 : (int)index);
    ANIMA_GLTF_EACH (item, anima_gltf_array(scene, "nodes")) {
        if (anima_gltf_index(item, "node", gltf->node_count, &node, gltf->err) != ANIMA_OK)
            return anima_error_within(gltf->err, "the scene");
        for (; node != ANIMA_GLTF_NONE && !listed[node]; node = gltf->nodes[node].parent)
            listed[node] = true;
    }
    return ANIMA_OK;
}

static anima_status read_rest(const cJSON *json, anima_transform *rest, anima_error *err)
{
    float columns[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    ANIMA_TRY(anima_gltf_numbers(json, "matrix", 16, columns, err));
    anima_affine affine;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            affine.m[row][column] = columns[4 * column + row];
    *rest = anima_affine_split(&affine);
    ANIMA_TRY(anima_gltf_numbers(json, "translation", 3, rest->t, err));
    ANIMA_TRY(anima_gltf_numbers(json, "rotation", 4, rest->r, err));
    anima_quat_normalise(rest->r);
    return anima_gltf_numbers(json, "scale", 3, rest->s, err);
}

static anima_status add_joint(anima_gltf *gltf, uint32_t index)
{
    anima_rig *rig = &gltf->model->rig;
    anima_gltf_node *node = &gltf->nodes[index];
    node->joint = rig->joint_count++;
    anima_joint *joint = &rig->joints[node->joint];
    joint->node = index;
    joint->parent = node->parent == ANIMA_GLTF_NONE ? -1 : (int32_t)gltf->nodes[node->parent].joint;
    if (read_rest(node->json, &joint->rest, gltf->err) != ANIMA_OK)
        return anima_error_within(gltf->err, "node %u", index);
    return ANIMA_OK;
}

static anima_status add_tree(anima_gltf *gltf, uint32_t root, tree_step *path)
{
    anima_rig *rig = &gltf->model->rig;
    uint32_t depth = 0;
    ANIMA_TRY(add_joint(gltf, root));
    path[depth++] = step_into(gltf, root);
    while (depth > 0) {
        tree_step *at = &path[depth - 1];
        if (!at->next_child) {
            rig->joints[gltf->nodes[path[--depth].node].joint].subtree_end = rig->joint_count;
            continue;
        }
        uint32_t child = (uint32_t)at->next_child->valuedouble;
        at->next_child = at->next_child->next;
        if (gltf->nodes[child].joint != ANIMA_GLTF_NONE)
            continue; /* listed twice */
        if (depth == ANIMA_GLTF_MAX_NODE_DEPTH)
            return anima_fail(gltf->err, ANIMA_LIMIT, "node %u lies deeper than the limit of %d",
                              child, ANIMA_GLTF_MAX_NODE_DEPTH);
        ANIMA_TRY(add_joint(gltf, child));
        path[depth++] = step_into(gltf, child);
    }
    return ANIMA_OK;
}

static void mark_meshes_and_skins(anima_gltf *gltf)
{
    for (uint32_t node = 0; node < gltf->node_count; node++)
        gltf->nodes[node].holds_mesh =
            anima_gltf_number(anima_json_field(gltf->nodes[node].json, "mesh"), -1) >= 0;
    ANIMA_GLTF_EACH (skin, anima_gltf_array(gltf->document, "skins")) {
        ANIMA_GLTF_EACH (item, anima_gltf_array(skin, "joints")) {
            uint32_t node;
            anima_error unread; /* skins are the renderer's to judge */
            if (anima_gltf_index(item, "node", gltf->node_count, &node, &unread) == ANIMA_OK)
                gltf->nodes[node].is_skin_joint = true;
        }
    }
}

anima_status anima_gltf_read_nodes(anima_gltf *gltf)
{
    const cJSON *nodes = anima_gltf_array(gltf->document, "nodes");
    uint32_t count = anima_gltf_count(nodes);
    if (count > ANIMA_GLTF_MAX_NODES)
        return anima_fail(gltf->err, ANIMA_LIMIT, "%u nodes, and the limit is %d", count,
                          ANIMA_GLTF_MAX_NODES);
    tree_step *path = ANIMA_NEW(&gltf->scratch, tree_step, count);
    bool *listed = ANIMA_NEW(&gltf->scratch, bool, count);
    gltf->nodes = ANIMA_NEW(&gltf->scratch, anima_gltf_node, count);
    gltf->model->rig.joints = ANIMA_NEW(&gltf->model->arena, anima_joint, count);
    if (!path || !listed || !gltf->nodes || !gltf->model->rig.joints)
        return anima_no_memory(gltf->err);
    ANIMA_GLTF_EACH (json, nodes)
        gltf->nodes[gltf->node_count++] = (anima_gltf_node){json, ANIMA_GLTF_NONE, ANIMA_GLTF_NONE,
                                                            ANIMA_GLTF_NONE, ANIMA_GLTF_NONE};

    mark_meshes_and_skins(gltf);
    ANIMA_TRY(link_nodes(gltf, path));
    ANIMA_TRY(mark_scene(gltf, listed));
    for (uint32_t node = 0; node < count; node++)
        if (listed[node] && gltf->nodes[node].parent == ANIMA_GLTF_NONE)
            ANIMA_TRY(add_tree(gltf, node, path));
    return ANIMA_OK;
}
