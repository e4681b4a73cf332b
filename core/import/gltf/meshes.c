/* Lists the morph targets of each mesh, and the shapes of each node that shows one. */
#include "core/import/gltf/shapes.h"

#include <stdio.h>

static const cJSON *target_names(const cJSON *holder)
{
    return anima_gltf_first(anima_gltf_array(anima_gltf_object(holder, "extras"), "targetNames"));
}

/* A shape gives way to an expression of the same name. */
static anima_status find_name(anima_gltf *gltf, const char *text, anima_gltf_shape_name **name)
{
    while (text && anima_names_find(&gltf->param_names, text))
        text = anima_arena_format(&gltf->scratch, "shape/%s", text);
    if (!text)
        return anima_no_memory(gltf->err);
    *name = anima_names_find(&gltf->shape_names, text);
    if (*name)
        return ANIMA_OK;
    ANIMA_TRY(anima_gltf_check_param_count(gltf, gltf->shape_names.count + 1));
    *name = ANIMA_NEW(&gltf->scratch, anima_gltf_shape_name, 1);
    text = anima_arena_text(&gltf->scratch, text);
    if (!*name || !text || !anima_names_put(&gltf->shape_names, text, *name))
        return anima_no_memory(gltf->err);
    (*name)->text = text;
    return ANIMA_OK;
}

static anima_status name_morphs(anima_gltf *gltf, uint32_t index, const cJSON *name)
{
    const anima_gltf_mesh *mesh = &gltf->meshes[index];
    const char *mesh_name = anima_gltf_as_name(anima_json_text(mesh->json, "name", ""));
    for (uint32_t target = 0; target < mesh->target_count; target++) {
        char numbered[ANIMA_GLTF_MAX_NAME_BYTES + 16];
        const char *own = anima_gltf_as_name(cJSON_GetStringValue(name));
        if (!own && mesh_name)
            snprintf(numbered, sizeof numbered, "%s/%u", mesh_name, target);
        else if (!own)
            snprintf(numbered, sizeof numbered, "%u/%u", index, target);
        ANIMA_TRY(find_name(gltf, own ? own : numbered, &mesh->morphs[target].name));
        mesh->morphs[target].is_flat = true;
        name = name ? name->next : NULL;
    }
    return ANIMA_OK;
}

static bool is_zero_vector(const cJSON *numbers)
{
    ANIMA_GLTF_EACH (number, numbers)
        if (anima_gltf_number(number, 1) != 0)
            return false;
    return anima_gltf_first(numbers) != NULL;
}

/* `zeroed` says of each accessor whether its stated bounds are all 0. */
static void find_flat_morphs(const anima_gltf *gltf, const anima_gltf_mesh *mesh,
                             const bool *zeroed)
{
    ANIMA_GLTF_EACH (primitive, anima_gltf_array(mesh->json, "primitives")) {
        anima_gltf_morph *morph = mesh->morphs;
        ANIMA_GLTF_EACH (target, anima_gltf_array(primitive, "targets")) {
            const cJSON *position = anima_json_field(target, "POSITION");
            uint32_t accessor;
            anima_error unread;
            morph++->is_flat &= anima_gltf_index(position, "accessor", gltf->accessor_count,
                                                 &accessor, &unread) != ANIMA_OK ||
                                zeroed[accessor];
        }
    }
}

static anima_status read_mesh(anima_gltf *gltf, const cJSON *json, uint32_t index,
                              const bool *zeroed)
{
    anima_gltf_mesh *mesh = &gltf->meshes[index];
    *mesh = (anima_gltf_mesh){.json = json, .first_user = ANIMA_GLTF_NONE};
    const cJSON *name = target_names(json);
    ANIMA_GLTF_EACH (primitive, anima_gltf_array(json, "primitives")) {
        uint32_t count = anima_gltf_count(anima_gltf_array(primitive, "targets"));
        mesh->target_count = count > mesh->target_count ? count : mesh->target_count;
        name = name ? name : target_names(primitive);
    }
    mesh->weights = anima_gltf_array(json, "weights");
    mesh->morphs = ANIMA_NEW(&gltf->scratch, anima_gltf_morph, mesh->target_count);
    if (!mesh->morphs)
        return anima_no_memory(gltf->err);
    ANIMA_TRY(name_morphs(gltf, index, name));
    find_flat_morphs(gltf, mesh, zeroed);
    return ANIMA_OK;
}

static anima_status add_shapes(anima_gltf *gltf, uint32_t index)
{
    anima_gltf_node *node = &gltf->nodes[index];
    anima_gltf_mesh *mesh = &gltf->meshes[node->mesh];
    ANIMA_TRY(anima_gltf_charge_bytes(gltf, (uint64_t)mesh->target_count * sizeof *node->shapes));
    node->shapes = ANIMA_NEW(&gltf->scratch, anima_gltf_shape, mesh->target_count);
    if (!node->shapes)
        return anima_no_memory(gltf->err);
    node->shape_count = mesh->target_count;
    node->next_user = mesh->first_user;
    mesh->first_user = index;
    const cJSON *weight = anima_gltf_first(anima_gltf_array(node->json, "weights"));
    weight = weight ? weight : anima_gltf_first(mesh->weights);
    for (uint32_t target = 0; target < mesh->target_count; target++) {
        node->shapes[target] =
            (anima_gltf_shape){&mesh->morphs[target], index, target, anima_gltf_number(weight, 0)};
        mesh->morphs[target].name->shape_count++;
        weight = weight ? weight->next : NULL;
    }
    return ANIMA_OK;
}

anima_status anima_gltf_read_meshes(anima_gltf *gltf)
{
    const cJSON *meshes = anima_gltf_array(gltf->document, "meshes");
    gltf->meshes = ANIMA_NEW(&gltf->scratch, anima_gltf_mesh, anima_gltf_count(meshes));
    bool *zeroed = ANIMA_NEW(&gltf->scratch, bool, gltf->accessor_count), *next = zeroed;
    if (!gltf->meshes || !zeroed)
        return anima_no_memory(gltf->err);
    ANIMA_GLTF_EACH (json, anima_gltf_array(gltf->document, "accessors"))
        *next++ = is_zero_vector(anima_gltf_array(json, "min")) &&
                  is_zero_vector(anima_gltf_array(json, "max"));
    ANIMA_GLTF_EACH (json, meshes)
        ANIMA_TRY(read_mesh(gltf, json, gltf->mesh_count++, zeroed));
    for (uint32_t i = 0; i < gltf->node_count; i++) {
        anima_gltf_node *node = &gltf->nodes[i];
        if (anima_gltf_optional_index(node->json, "mesh", gltf->mesh_count, &node->mesh,
                                      gltf->err) != ANIMA_OK)
            return anima_error_within(gltf->err, "node %u", i);
        if (node->joint != ANIMA_GLTF_NONE && node->mesh != ANIMA_GLTF_NONE)
            ANIMA_TRY(add_shapes(gltf, i));
    }
    return ANIMA_OK;
}
