/* Reads the binds of a VRM model, which say which blend shapes each expression moves. */
#include "core/import/gltf/shapes.h"

/* A VRM 0.x bind names a mesh, and so every node that shows it; a VRM 1.0 bind names one node.
 * *node is the first. */
static anima_status find_shape(anima_gltf *gltf, const cJSON *json, uint32_t *node,
                               uint32_t *target)
{
    uint32_t mesh;
    if (gltf->is_vrm0) {
        ANIMA_TRY(anima_gltf_index(anima_json_field(json, "mesh"), "mesh", gltf->mesh_count, &mesh,
                                   gltf->err));
        *node = gltf->meshes[mesh].first_user;
    } else {
        ANIMA_TRY(anima_gltf_index(anima_json_field(json, "node"), "node", gltf->node_count, node,
                                   gltf->err));
        mesh = gltf->nodes[*node].mesh;
        if (mesh == ANIMA_GLTF_NONE)
            return anima_fail(gltf->err, ANIMA_BAD_FILE, "node %u has no mesh", *node);
    }
    ANIMA_TRY(anima_gltf_index(anima_json_field(json, "index"), "morph target",
                               gltf->meshes[mesh].target_count, target, gltf->err));
    if (*node == ANIMA_GLTF_NONE || gltf->nodes[*node].shape_count == 0)
        return anima_fail(gltf->err, ANIMA_BAD_FILE, "%s %u is not in the scene",
                          gltf->is_vrm0 ? "mesh" : "node", gltf->is_vrm0 ? mesh : *node);
    return ANIMA_OK;
}

static anima_status add_bind(anima_gltf *gltf, anima_gltf_bind bind)
{
    ANIMA_TRY(anima_gltf_charge_bytes(gltf, sizeof bind));
    bind.shape->rest = 0;
    if (bind.weight == 0)
        return ANIMA_OK;
    if (!ANIMA_APPEND(&gltf->binds, bind))
        return anima_no_memory(gltf->err);
    anima_gltf_add_to_fingerprint(bind.shape, &bind.expression, sizeof bind.expression);
    anima_gltf_add_to_fingerprint(bind.shape, &bind.weight, sizeof bind.weight);
    return ANIMA_OK;
}

static anima_status read_bind(anima_gltf *gltf, const cJSON *json, uint32_t expression)
{
    uint32_t node, target;
    if (find_shape(gltf, json, &node, &target) != ANIMA_OK)
        return anima_gltf_warn(gltf, "expression \"%s\": bind skipped: %s",
                               gltf->model->params[expression].id, gltf->err->message);
    float full = gltf->is_vrm0 ? 100 : 1;
    float weight = anima_gltf_number(anima_json_field(json, "weight"), full) / full;
    for (; node != ANIMA_GLTF_NONE;
         node = gltf->is_vrm0 ? gltf->nodes[node].next_user : ANIMA_GLTF_NONE) {
        anima_gltf_shape *shape = &gltf->nodes[node].shapes[target];
        ANIMA_TRY(add_bind(gltf, (anima_gltf_bind){shape, expression, weight}));
    }
    return ANIMA_OK;
}

anima_status anima_gltf_read_binds(anima_gltf *gltf)
{
    const char *key = gltf->is_vrm0 ? "binds" : "morphTargetBinds";
    for (uint32_t slot = 0; slot < gltf->face->expression_count; slot++)
        ANIMA_GLTF_EACH (json, anima_gltf_array(gltf->expressions[slot], key))
            ANIMA_TRY(read_bind(gltf, json, slot));
    return ANIMA_OK;
}
