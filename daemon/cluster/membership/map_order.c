/* The treaps that order a map's listings. */
#include "daemon/cluster/membership/map_order.h"

#include "core/base/random.h"

#include <string.h>

static bool comes_before(anima_map_order order, const anima_listing *a, const anima_listing *b)
{
    if (order == ANIMA_BY_BIRTH && a->born != b->born)
        return a->born < b->born;
    return strcmp(a->name, b->name) < 0;
}

/* The link of `parent` below which `listing` belongs. */
static anima_listing **side_for(anima_map_order order, const anima_listing *listing,
                                anima_listing *parent)
{
    return comes_before(order, listing, parent) ? &parent->links[order].before
                                                : &parent->links[order].after;
}

/* A parent outranks its children. Ranks that owe nothing to the order keep the tree shallow. */
static uint64_t rank_of(const anima_listing *listing)
{
    return anima_random_bits(&(anima_random){(uintptr_t)listing});
}

void anima_map_order_insert(anima_map *map, anima_map_order order, anima_listing *listing)
{
    anima_listing **place = &map->roots[order];
    while (*place && rank_of(*place) > rank_of(listing))
        place = side_for(order, listing, *place);

    /* The listing takes this place, and the subtree that was here is split between its sides. */
    anima_listing **before = &listing->links[order].before, **after = &listing->links[order].after;
    for (anima_listing *rest = *place; rest;) {
        if (comes_before(order, rest, listing)) {
            *before = rest;
            before = &rest->links[order].after;
            rest = *before;
        } else {
            *after = rest;
            after = &rest->links[order].before;
            rest = *after;
        }
    }
    *before = *after = NULL;
    *place = listing;
}

void anima_map_order_remove(anima_map *map, anima_map_order order, const anima_listing *listing)
{
    anima_listing **place = &map->roots[order];
    while (*place && *place != listing)
        place = side_for(order, listing, *place);
    if (!*place)
        return;

    /* The listing's two subtrees are merged in its place. */
    anima_listing *before = listing->links[order].before, *after = listing->links[order].after;
    while (before && after) {
        if (rank_of(before) > rank_of(after)) {
            *place = before;
            place = &before->links[order].after;
            before = *place;
        } else {
            *place = after;
            place = &after->links[order].before;
            after = *place;
        }
    }
    *place = before ? before : after;
}

typedef struct {
    anima_map_order order;
    uint64_t born;
    const char *prefix;
    size_t length;
    anima_listing_visitor *visit;
    void *context;
} range;

/* Below 0 if the listing lies before the range, and above if it lies after. */
static int compare(const anima_listing *listing, const range *r)
{
    if (r->order == ANIMA_BY_BIRTH)
        return listing->born > r->born ? 0 : -1;
    return strncmp(listing->name, r->prefix, r->length);
}

static bool visit_range(const anima_listing *root, const range *r)
{
    while (root) {
        int side = compare(root, r);
        if (side == 0 &&
            !(visit_range(root->links[r->order].before, r) && r->visit(r->context, root)))
            return false;
        root = side > 0 ? root->links[r->order].before : root->links[r->order].after;
    }
    return true;
}

bool anima_visit_born_after(const anima_map *map, uint64_t born, anima_listing_visitor *visit,
                            void *context)
{
    return visit_range(map->roots[ANIMA_BY_BIRTH],
                       &(range){ANIMA_BY_BIRTH, born, "", 0, visit, context});
}

bool anima_visit_prefixed(const anima_map *map, const char *prefix, size_t length,
                          anima_listing_visitor *visit, void *context)
{
    return visit_range(map->roots[ANIMA_BY_NAME],
                       &(range){ANIMA_BY_NAME, 0, prefix, length, visit, context});
}
