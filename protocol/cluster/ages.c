#include "protocol/cluster/ages.h"

#include <string.h>

static bool is_older(const anima_listing *a, const anima_listing *b)
{
    return a->born != b->born ? a->born < b->born : strcmp(a->name, b->name) < 0;
}

/* A parent outranks its children. Ranks that look random keep the tree shallow. */
static uint64_t rank_of(const anima_listing *listing)
{
    uint64_t rank = listing->born;
    for (int round = 0; round < 3; round++)
        rank = (rank ^ (rank >> 31)) * UINT64_C(0x9E3779B97F4A7C15);
    return rank;
}

void anima_ages_insert(anima_listing **root, anima_listing *listing)
{
    uint64_t rank = rank_of(listing);
    while (*root && rank_of(*root) > rank)
        root = is_older(listing, *root) ? &(*root)->older : &(*root)->younger;

    /* It takes this place, and what was here is divided between its two sides. */
    anima_listing **older = &listing->older, **younger = &listing->younger;
    for (anima_listing *rest = *root; rest;) {
        if (is_older(rest, listing)) {
            *older = rest;
            older = &rest->younger;
            rest = *older;
        } else {
            *younger = rest;
            younger = &rest->older;
            rest = *younger;
        }
    }
    *older = *younger = NULL;
    *root = listing;
}

void anima_ages_remove(anima_listing **root, const anima_listing *listing)
{
    while (*root && *root != listing)
        root = is_older(listing, *root) ? &(*root)->older : &(*root)->younger;
    if (!*root)
        return;

    /* Its two sides are zipped together in its place. */
    anima_listing *older = listing->older, *younger = listing->younger;
    while (older && younger) {
        if (rank_of(older) > rank_of(younger)) {
            *root = older;
            root = &older->younger;
            older = *root;
        } else {
            *root = younger;
            root = &younger->older;
            younger = *root;
        }
    }
    *root = older ? older : younger;
}

bool anima_ages_visit(const anima_listing *root, uint64_t after,
                      bool (*visit)(void *context, const anima_listing *listing), void *context)
{
    for (; root; root = root->younger)
        if (root->born > after &&
            !(anima_ages_visit(root->older, after, visit, context) && visit(context, root)))
            return false;
    return true;
}
