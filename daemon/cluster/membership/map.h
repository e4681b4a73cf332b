/* What one node knows of its cluster: the nodes that hold a lease, and who owns each avatar.
 * The watches of the two buckets keep the map up to date, and everything else only reads it. */
#ifndef ANIMA_DAEMON_CLUSTER_MEMBERSHIP_MAP_H
#define ANIMA_DAEMON_CLUSTER_MEMBERSHIP_MAP_H

#include "core/base/list.h"
#include "core/base/names.h"
#include "core/model/model.h"
#include "daemon/cluster/nats/bus.h"
#include "daemon/config/limits.h"

enum { ANIMA_NODE_ADDRESS_BYTES = 320 };

typedef struct {
    uint64_t digest; /* from anima_copy_digest */
    char name[];
} anima_node_model;

/* The upper 32 bits cover what animates the model, and the lower 32 the files that draw it. */
static inline uint64_t anima_copy_digest(const anima_model *model)
{
    return (model->digest & ~(uint64_t)UINT32_MAX) | (model->assets_digest & UINT32_MAX);
}

static inline bool anima_copies_animate_alike(const anima_node_model *a, const anima_node_model *b)
{
    return a->digest >> 32 == b->digest >> 32;
}

typedef struct {
    anima_node_id id;
    char name[ANIMA_NODE_NAME_BYTES + 1];
    char control[ANIMA_NODE_ADDRESS_BYTES], http[ANIMA_NODE_ADDRESS_BYTES]; /* empty if off */
    uint32_t capacity; /* avatars; 0 for a relay */
    uint32_t avatars;  /* how many the map lists with this node as owner */
    bool draining;
    anima_names models; /* of anima_node_model */
} anima_node;

typedef enum { ANIMA_BY_BIRTH, ANIMA_BY_NAME, ANIMA_ORDERS } anima_map_order; /* map_order.h */

/* A listing is the map's entry for one avatar's name. With no model the name is only reserved: its
 * avatar is yet to be spawned or has been removed, and clients are not shown it. */
typedef struct anima_listing {
    const char *model;   /* "" while reserved; lasts as long as the map */
    anima_node_id owner; /* if that node has gone, the avatar is an orphan */
    uint64_t revision;   /* of the avatar's record */
    uint64_t since;      /* the revision at which its owner took it, which clients are shown */
    uint64_t born;       /* the revision at which the name was first taken; unique */
    const char *needs;   /* the model that a new owner must have, or "" */
    uint32_t round;      /* of the avatar watch, when it last delivered the record */
    bool unreadable;     /* this node cannot read the record */
    struct {
        struct anima_listing *before, *after;
    } links[ANIMA_ORDERS];
    char name[];
} anima_listing;

/* Starts zeroed but for `self`. */
typedef struct {
    anima_node_id self;
    ANIMA_LIST(anima_node *) nodes; /* in order of name */
    anima_names listings;           /* by name; change them only through the functions below */
    uint32_t avatars;               /* listings that have a model */
    anima_names model_names;
    anima_listing *roots[ANIMA_ORDERS];
} anima_map;

void anima_map_free(anima_map *map);

/* These return NULL if there is no such thing. Pointers last until the loop next runs. */
anima_node *anima_map_node(const anima_map *map, anima_node_id id);
anima_node *anima_map_node_named(const anima_map *map, const char *name);
anima_listing *anima_map_listing(const anima_map *map, const char *name);

/* Like anima_map_listing, but NULL for a name that is only reserved. */
const anima_listing *anima_map_avatar(const anima_map *map, const char *name);

/* NULL when memory runs out. */
anima_node *anima_map_add_node(anima_map *map, anima_node_id id, const char *name);
void anima_map_remove_node(anima_map *map, anima_node *node);

/* False when memory runs out. */
bool anima_node_add_model(anima_node *node, const char *name, uint64_t digest);
void anima_node_forget_models(anima_node *node);

/* Interns a model's name: the copy lasts as long as the map. NULL when memory runs out. */
const char *anima_map_model_name(anima_map *map, const char *model);

/* Adds or changes a listing, and leaves its revisions to the caller. NULL when memory runs out. */
anima_listing *anima_map_list(anima_map *map, const char *name, const char *model,
                              anima_node_id owner);
void anima_map_unlist(anima_map *map, anima_listing *listing);

/* Sets `born`, which gives the listing its place in `avatar.list`. */
void anima_map_set_born(anima_map *map, anima_listing *listing, uint64_t born);

#endif
