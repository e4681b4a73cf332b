/* Finds the models whose copies differ between nodes. */
#include "daemon/cluster/membership/internal.h"

#include <inttypes.h>

static const anima_node_model *copy_at(const anima_map *map, uint32_t node, const char *model)
{
    return anima_names_find(&map->nodes.items[node]->models, model);
}

/* The index of the first node that has this very copy, or with `any` a model of the same name. */
static uint32_t first_with(const anima_map *map, const anima_node_model *wanted, bool any)
{
    for (uint32_t node = 0;; node++) {
        const anima_node_model *copy = copy_at(map, node, wanted->name);
        if (copy && (any || copy->digest == wanted->digest))
            return node;
    }
}

static bool differs(const anima_map *map, const anima_node_model *model)
{
    for (uint32_t node = 0; node < map->nodes.count; node++) {
        const anima_node_model *copy = copy_at(map, node, model->name);
        if (copy && copy->digest != model->digest)
            return true;
    }
    return false;
}

typedef void model_visitor(const anima_map *map, const char *model, anima_out *out);

static void visit_differing(const anima_map *map, model_visitor *visit, anima_out *out)
{
    for (uint32_t node = 0; node < map->nodes.count; node++) {
        const anima_names *models = &map->nodes.items[node]->models;
        for (size_t i = 0; i < models->capacity; i++) {
            const anima_node_model *model = models->cells[i].thing;
            if (model && first_with(map, model, true) == node && differs(map, model))
                visit(map, model->name, out);
        }
    }
}

static void write_copy(const anima_map *map, const anima_node_model *copy, anima_out *out)
{
    char digest[sizeof "0123456789abcdef"];
    snprintf(digest, sizeof digest, "%016" PRIx64, copy->digest);
    anima_out_object(out, NULL);
    anima_out_text(out, "digest", digest);
    anima_out_array(out, "nodes");
    for (uint32_t node = 0; node < map->nodes.count; node++) {
        const anima_node_model *other = copy_at(map, node, copy->name);
        if (other && other->digest == copy->digest)
            anima_out_text(out, NULL, map->nodes.items[node]->name);
    }
    anima_out_end_array(out);
    anima_out_end_object(out);
}

static void write_model(const anima_map *map, const char *model, anima_out *out)
{
    anima_out_object(out, NULL);
    anima_out_text(out, "model", model);
    anima_out_array(out, "copies");
    for (uint32_t node = 0; node < map->nodes.count; node++) {
        const anima_node_model *copy = copy_at(map, node, model);
        if (copy && first_with(map, copy, false) == node)
            write_copy(map, copy, out);
    }
    anima_out_end_array(out);
    anima_out_end_object(out);
}

void anima_write_differing(const anima_map *map, anima_out *out)
{
    anima_out_array(out, "differing");
    visit_differing(map, write_model, out);
    anima_out_end_array(out);
}

static void name_model(const anima_map *map, const char *model, anima_out *out)
{
    (void)map;
    anima_out_format(out, "%s\"%s\"", out->size > 0 ? ", " : "", model);
}

void anima_report_differing(anima_member *member)
{
    anima_out names = {0};
    visit_differing(&member->map, name_model, &names);
    uint64_t hash = names.size > 0 && !names.failed ? anima_name_hash(names.bytes) : 0;
    if (hash && hash != member->internal->logged_differing)
        anima_log(ANIMA_LOG_WARNING, "the nodes' copies of these models differ: %s", names.bytes);
    member->internal->logged_differing = hash;
    member->internal->compares_models = false;
    anima_out_free(&names);
}
