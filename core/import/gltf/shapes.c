/* Makes a parameter of each blend shape. */
#include "core/import/gltf/reader.h"

#include <stdio.h>

static const cJSON *target_names(const cJSON *holder)
{
    return anima_gltf_first(anima_gltf_array(anima_gltf_object(holder, "extras"), "targetNames"));
}

static bool is_expression(const anima_gltf *gltf, const char *id)
{
    const anima_param *param = anima_names_find(&gltf->param_names, id);
    return param && gltf->face && param < gltf->model->params + gltf->face->expression_count;
}

/* A shape that is new starts at `initial`. */
static anima_status add_shape(anima_gltf *gltf, const char *id, float initial, uint32_t *slot)
{
    while (id && is_expression(gltf, id))
        id = anima_arena_format(&gltf->scratch, "shape/%s", id);
    if (!id)
        return anima_no_memory(gltf->err);
    uint32_t next = gltf->model->param_count;
    ANIMA_TRY(anima_gltf_param(gltf, id, -ANIMA_UNBOUNDED, ANIMA_UNBOUNDED, slot));
    if (*slot == next)
        gltf->model->params[next].initial = initial;
    return ANIMA_OK;
}

/* `user` is the first node of the scene that shows the mesh, or NULL. */
static anima_status read_mesh(anima_gltf *gltf, const cJSON *json, uint32_t index,
                              const cJSON *user)
{
    anima_gltf_mesh *mesh = &gltf->meshes[index];
    const cJSON *name = target_names(json);
    ANIMA_GLTF_EACH (primitive, anima_gltf_array(json, "primitives")) {
        uint32_t count = anima_gltf_count(anima_gltf_array(primitive, "targets"));
        mesh->target_count = count > mesh->target_count ? count : mesh->target_count;
        name = name ? name : target_names(primitive);
    }
    mesh->slots = ANIMA_NEW(&gltf->scratch, uint32_t, mesh->target_count);
    if (!mesh->slots)
        return anima_no_memory(gltf->err);

    const char *mesh_name = anima_gltf_as_name(anima_gltf_text(json, "name"));
    const cJSON *weight = anima_gltf_first(anima_gltf_array(user, "weights"));
    weight = weight ? weight : anima_gltf_first(anima_gltf_array(json, "weights"));
    for (uint32_t target = 0; target < mesh->target_count; target++) {
        char numbered[ANIMA_GLTF_MAX_NAME_BYTES + 16];
        const char *id = anima_gltf_as_name(cJSON_GetStringValue(name));
        if (!id && mesh_name)
            snprintf(numbered, sizeof numbered, "%s/%u", mesh_name, target);
        else if (!id)
            snprintf(numbered, sizeof numbered, "%u/%u", index, target);
        ANIMA_TRY(add_shape(gltf, id ? id : numbered, anima_gltf_number(weight, 0),
                            &mesh->slots[target]));
        name = name ? name->next : NULL;
        weight = weight ? weight->next : NULL;
    }
    return ANIMA_OK;
}

/* The mesh that a node shows, if the node is in the scene. */
static const anima_gltf_mesh *shown_mesh(const anima_gltf *gltf, uint32_t node)
{
    const anima_gltf_node *at = &gltf->nodes[node];
    bool shown = at->joint != ANIMA_GLTF_NONE && at->mesh != ANIMA_GLTF_NONE;
    return shown ? &gltf->meshes[at->mesh] : NULL;
}

static anima_status list_uses(anima_gltf *gltf)
{
    anima_model *model = gltf->model;
    uint64_t count = 0;
    for (uint32_t node = 0; node < gltf->node_count; node++) {
        const anima_gltf_mesh *mesh = shown_mesh(gltf, node);
        count += mesh ? mesh->target_count : 0;
    }
    ANIMA_TRY(anima_gltf_spend(gltf, count * sizeof(anima_shape_use)));
    model->shape_uses = ANIMA_NEW(&model->arena, anima_shape_use, count);
    if (!model->shape_uses)
        return anima_no_memory(gltf->err);
    for (uint32_t node = 0; node < gltf->node_count; node++) {
        const anima_gltf_mesh *mesh = shown_mesh(gltf, node);
        for (uint32_t target = 0; mesh && target < mesh->target_count; target++)
            model->shape_uses[model->shape_use_count++] =
                (anima_shape_use){mesh->slots[target], node, target};
    }
    return ANIMA_OK;
}

anima_status anima_gltf_read_shapes(anima_gltf *gltf)
{
    const cJSON *meshes = anima_gltf_array(gltf->document, "meshes");
    gltf->mesh_count = anima_gltf_count(meshes);
    gltf->meshes = ANIMA_NEW(&gltf->scratch, anima_gltf_mesh, gltf->mesh_count);
    const cJSON **users = ANIMA_NEW(&gltf->scratch, const cJSON *, gltf->mesh_count);
    if (!gltf->meshes || !users)
        return anima_no_memory(gltf->err);
    for (uint32_t i = 0; i < gltf->node_count; i++) {
        anima_gltf_node *node = &gltf->nodes[i];
        if (anima_gltf_optional_index(anima_gltf_field(node->json, "mesh"), "mesh",
                                      gltf->mesh_count, &node->mesh, gltf->err) != ANIMA_OK)
            return anima_error_within(gltf->err, "node %u", i);
        if (shown_mesh(gltf, i) && !users[node->mesh])
            users[node->mesh] = node->json;
    }
    uint32_t index = 0;
    ANIMA_GLTF_EACH (json, meshes) {
        ANIMA_TRY(read_mesh(gltf, json, index, users[index]));
        index++;
    }
    return list_uses(gltf);
}
