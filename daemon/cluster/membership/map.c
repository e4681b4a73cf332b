/* Adds and removes the map's nodes and listings, and keeps their counts of avatars. */
#include "daemon/cluster/membership/map.h"

#include "core/model/unicode.h"
#include "daemon/cluster/membership/map_order.h"
#include "daemon/service/base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void anima_map_free(anima_map *map)
{
    while (map->nodes.count > 0)
        anima_map_remove_node(map, map->nodes.items[map->nodes.count - 1]);
    free(map->nodes.items);
    anima_names_free_things(&map->listings);
    map->roots[ANIMA_BY_BIRTH] = map->roots[ANIMA_BY_NAME] = NULL;
    anima_names_free_things(&map->model_names);
}

/* Nodes --------------------------------------------------------------------------------------- */

anima_node *anima_map_node(const anima_map *map, anima_node_id id)
{
    for (uint32_t i = 0; i < map->nodes.count; i++)
        if (map->nodes.items[i]->id == id)
            return map->nodes.items[i];
    return NULL;
}

anima_node *anima_map_node_named(const anima_map *map, const char *name)
{
    for (uint32_t i = 0; i < map->nodes.count; i++)
        if (strcmp(map->nodes.items[i]->name, name) == 0)
            return map->nodes.items[i];
    return NULL;
}

anima_node *anima_map_add_node(anima_map *map, anima_node_id id, const char *name)
{
    anima_node *node = ANIMA_RESERVE(&map->nodes, 1) ? calloc(1, sizeof *node) : NULL;
    if (!node)
        return NULL;
    node->id = id;
    snprintf(node->name, sizeof node->name, "%s", name);
    for (size_t i = 0; i < map->listings.capacity; i++) {
        const anima_listing *listing = map->listings.cells[i].thing;
        node->avatars += listing && listing->owner == id && *listing->model;
    }
    uint32_t at = map->nodes.count++;
    for (; at > 0 && strcmp(map->nodes.items[at - 1]->name, name) > 0; at--)
        map->nodes.items[at] = map->nodes.items[at - 1];
    return map->nodes.items[at] = node;
}

void anima_map_remove_node(anima_map *map, anima_node *node)
{
    uint32_t at = 0;
    while (map->nodes.items[at] != node)
        at++;
    ANIMA_REMOVE(&map->nodes, at);
    anima_node_forget_models(node);
    free(node);
}

bool anima_node_add_model(anima_node *node, const char *name, uint64_t digest)
{
    node->models.normalize = anima_composed;
    anima_node_model *model = anima_names_find_exact(&node->models, name);
    if (!model && !(model = ANIMA_NEW_NAMED(&node->models, anima_node_model, name, name)))
        return false;
    model->digest = digest;
    return true;
}

void anima_node_forget_models(anima_node *node)
{
    anima_names_free_things(&node->models);
}

/* Listings ------------------------------------------------------------------------------------ */

anima_listing *anima_map_listing(const anima_map *map, const char *name)
{
    return anima_names_find(&map->listings, name);
}

const anima_listing *anima_map_avatar(const anima_map *map, const char *name)
{
    const anima_listing *listing = anima_map_listing(map, name);
    return listing && *listing->model ? listing : NULL;
}

/* Names are shared, since a million avatars have only a few hundred models between them. */
const char *anima_map_model_name(anima_map *map, const char *model)
{
    char *name = anima_names_find(&map->model_names, model);
    if (name)
        return name;
    name = strdup(model);
    if (name && anima_names_put(&map->model_names, name, name))
        return name;
    free(name);
    return NULL;
}

static void count(anima_map *map, const anima_listing *listing, int change)
{
    if (!*listing->model)
        return;
    anima_node *owner = anima_map_node(map, listing->owner);
    map->avatars += (uint32_t)change;
    if (owner)
        owner->avatars += (uint32_t)change;
}

static anima_listing *add_listing(anima_map *map, const char *name)
{
    anima_listing *listing = ANIMA_NEW_NAMED(&map->listings, anima_listing, name, name);
    if (!listing)
        return NULL;
    listing->model = listing->needs = "";
    anima_map_order_insert(map, ANIMA_BY_NAME, listing);
    return listing;
}

anima_listing *anima_map_list(anima_map *map, const char *name, const char *model,
                              anima_node_id owner)
{
    anima_listing *listing = anima_map_listing(map, name);
    model = anima_map_model_name(map, model);
    if (!model || (!listing && !(listing = add_listing(map, name))))
        return NULL;
    count(map, listing, -1);
    listing->model = model;
    listing->owner = owner;
    count(map, listing, 1);
    return listing;
}

void anima_map_unlist(anima_map *map, anima_listing *listing)
{
    count(map, listing, -1);
    anima_map_order_remove(map, ANIMA_BY_BIRTH, listing);
    anima_map_order_remove(map, ANIMA_BY_NAME, listing);
    anima_names_remove(&map->listings, listing->name);
    free(listing);
}

void anima_map_set_born(anima_map *map, anima_listing *listing, uint64_t born)
{
    if (listing->born == born)
        return;
    anima_map_order_remove(map, ANIMA_BY_BIRTH, listing);
    listing->born = born;
    anima_map_order_insert(map, ANIMA_BY_BIRTH, listing);
}
