/* Makes the parameters of the blend shapes. */
#include "core/import/gltf/shapes.h"

#include <stdlib.h>

static int by_place(const void *left, const void *right)
{
    const anima_gltf_shape *a = *(anima_gltf_shape *const *)left;
    const anima_gltf_shape *b = *(anima_gltf_shape *const *)right;
    if (a->node != b->node)
        return a->node < b->node ? -1 : 1;
    return (a->target > b->target) - (a->target < b->target);
}

static int compare_fingerprints(const anima_gltf_shape *a, const anima_gltf_shape *b)
{
    if (a->fingerprint != b->fingerprint)
        return a->fingerprint < b->fingerprint ? -1 : 1;
    return (a->rest > b->rest) - (a->rest < b->rest);
}

static int by_fingerprint(const void *left, const void *right)
{
    int order =
        compare_fingerprints(*(anima_gltf_shape *const *)left, *(anima_gltf_shape *const *)right);
    return order != 0 ? order : by_place(left, right);
}

/* Sets each shape's leader, and leaves them in the file's order. Returns the number of leaders. */
static uint32_t group_shapes(const anima_gltf_shape_name *name)
{
    anima_gltf_shape **shapes = name->shapes;
    uint32_t groups = 0;
    qsort((void *)shapes, name->shape_count, sizeof(anima_gltf_shape *), by_fingerprint);
    for (uint32_t i = 0; i < name->shape_count; i++) {
        bool leads = i == 0 || compare_fingerprints(shapes[i - 1], shapes[i]) != 0;
        shapes[i]->leader = leads ? shapes[i] : shapes[i - 1]->leader;
        groups += leads;
    }
    qsort((void *)shapes, name->shape_count, sizeof(anima_gltf_shape *), by_place);
    return groups;
}

/* <joint>/<name>, and while that is taken, /<target index> after it. NULL when memory runs out. */
static const char *qualified_id(anima_gltf *gltf, const anima_gltf_shape *shape, bool has_twin)
{
    const char *joint = gltf->model->rig.joints[gltf->nodes[shape->node].joint].name;
    const char *id = anima_arena_format(&gltf->scratch, "%s/%s", joint, shape->morph->name->text);
    for (; id && (has_twin || anima_names_find(&gltf->param_names, id) ||
                  anima_names_find(&gltf->shape_names, id));
         has_twin = false)
        id = anima_arena_format(&gltf->scratch, "%s/%u", id, shape->target);
    return id;
}

/* Whether its own mesh has another shape of that name. */
static bool has_twin(const anima_gltf_shape_name *name, uint32_t i)
{
    uint32_t node = name->shapes[i]->node;
    return (i > 0 && name->shapes[i - 1]->node == node) ||
           (i + 1 < name->shape_count && name->shapes[i + 1]->node == node);
}

static anima_status add_param(anima_gltf *gltf, const char *id, uint32_t *slot)
{
    return id ? anima_gltf_param(gltf, id, -ANIMA_UNBOUNDED, ANIMA_UNBOUNDED, slot)
              : anima_no_memory(gltf->err);
}

static anima_status add_params(anima_gltf *gltf, const anima_gltf_shape_name *name)
{
    anima_model *model = gltf->model;
    if (name->shape_count == 0) {
        uint32_t slot;
        ANIMA_TRY(add_param(gltf, name->text, &slot));
        model->params[slot].inert = true;
        return ANIMA_OK;
    }
    const char *alias = NULL;
    if (group_shapes(name) > 1 && !(alias = anima_arena_text(&model->arena, name->text)))
        return anima_no_memory(gltf->err);
    for (uint32_t i = 0; i < name->shape_count; i++) {
        anima_gltf_shape *shape = name->shapes[i];
        if (shape->leader != shape) {
            shape->slot = shape->leader->slot;
            continue;
        }
        const char *id = alias ? qualified_id(gltf, shape, has_twin(name, i)) : name->text;
        ANIMA_TRY(add_param(gltf, id, &shape->slot));
        model->params[shape->slot].alias = alias;
        model->params[shape->slot].initial = shape->rest;
    }
    return ANIMA_OK;
}

/* Lists the names in the order of the meshes, each with its shapes. */
static anima_status gather_names(anima_gltf *gltf, anima_gltf_shape_name **names)
{
    for (uint32_t mesh = 0; mesh < gltf->mesh_count; mesh++) {
        for (uint32_t target = 0; target < gltf->meshes[mesh].target_count; target++) {
            anima_gltf_shape_name *name = gltf->meshes[mesh].morphs[target].name;
            if (name->shapes)
                continue;
            name->shapes = ANIMA_NEW(&gltf->scratch, anima_gltf_shape *, name->shape_count);
            if (!name->shapes)
                return anima_no_memory(gltf->err);
            name->shape_count = 0;
            *names++ = name;
        }
    }
    for (const anima_gltf_node *node = gltf->nodes; node < gltf->nodes + gltf->node_count; node++) {
        for (uint32_t target = 0; target < node->shape_count; target++) {
            anima_gltf_shape_name *name = node->shapes[target].morph->name;
            name->shapes[name->shape_count++] = &node->shapes[target];
        }
    }
    return ANIMA_OK;
}

static anima_status list_uses(anima_gltf *gltf)
{
    anima_model *model = gltf->model;
    size_t count = 0;
    for (uint32_t node = 0; node < gltf->node_count; node++)
        count += gltf->nodes[node].shape_count;
    model->shape_uses = ANIMA_NEW(&model->arena, anima_shape_use, count);
    if (!model->shape_uses)
        return anima_no_memory(gltf->err);
    for (uint32_t node = 0; node < gltf->node_count; node++)
        for (uint32_t target = 0; target < gltf->nodes[node].shape_count; target++)
            model->shape_uses[model->shape_use_count++] =
                (anima_shape_use){gltf->nodes[node].shapes[target].slot, node, target};
    return ANIMA_OK;
}

anima_status anima_gltf_add_shape_params(anima_gltf *gltf)
{
    size_t count = gltf->shape_names.count;
    anima_gltf_shape_name **names = ANIMA_NEW(&gltf->scratch, anima_gltf_shape_name *, count);
    if (!names)
        return anima_no_memory(gltf->err);
    ANIMA_TRY(gather_names(gltf, names));
    for (size_t i = 0; i < count; i++)
        ANIMA_TRY(add_params(gltf, names[i]));
    return list_uses(gltf);
}
