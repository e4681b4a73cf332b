/* What one node knows of its cluster: the nodes that hold a lease, and who owns each avatar.
 * The host keeps it up to date, and everything else only reads it. */
#ifndef ANIMA_DAEMON_CLUSTER_MEMBERSHIP_MAP_H
#define ANIMA_DAEMON_CLUSTER_MEMBERSHIP_MAP_H

#include "core/base/list.h"
#include "core/base/names.h"
#include "core/model/model.h"
#include "daemon/config/limits.h"

enum { ANIMA_NODE_ADDRESS_BYTES = 320 };

/* Random, never 0, and new at each start of a node. */
typedef uint64_t anima_node_id;

typedef struct {
    uint64_t digest; /* from anima_copy_digest */
    char name[];
} anima_node_model;

/* The upper half is that of what animates the model, and the lower that of the files that draw it.
 */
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
    uint32_t avatars;  /* that are listed as its own */
    bool draining;
    anima_names models; /* of anima_node_model */
} anima_node;

typedef enum { ANIMA_BY_BIRTH, ANIMA_BY_NAME, ANIMA_ORDERS } anima_map_order; /* see order.h */

/* A name that some node holds. With no model it is vacant: its avatar is yet to be spawned, or has
 * been removed, and clients are not shown it. */
typedef struct anima_listing {
    const char *model;   /* "" while vacant; lasts as long as the map */
    anima_node_id owner; /* a node that has gone leaves orphans, until others take them */
    uint64_t revision;   /* of its record */
    uint64_t since;      /* the revision at which its owner took it, which clients are shown */
    uint64_t born;       /* the revision at which it was first held; no two share one */
    const char *needs;   /* the model that a new owner must have, or ""; the host's own */
    uint32_t round;      /* the host's own */
    bool unreadable;     /* its record is, to this node */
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
    uint32_t avatars;               /* listings that are not vacant */
    anima_names model_names;
    anima_listing *roots[ANIMA_ORDERS];
} anima_map;

void anima_map_free(anima_map *map);

/* These give NULL if there is none. Pointers last until the loop next runs. */
anima_node *anima_map_node(const anima_map *map, anima_node_id id);
anima_node *anima_map_node_named(const anima_map *map, const char *name);
anima_listing *anima_map_listing(const anima_map *map, const char *name);

/* Likewise, and NULL for a vacant name too. */
const anima_listing *anima_map_avatar(const anima_map *map, const char *name);

/* NULL when memory runs out. */
anima_node *anima_map_add_node(anima_map *map, anima_node_id id, const char *name);
void anima_map_remove_node(anima_map *map, anima_node *node);

/* False when memory runs out. */
bool anima_node_add_model(anima_node *node, const char *name, uint64_t digest);
void anima_node_forget_models(anima_node *node);

/* A copy that lasts as long as the map. NULL when memory runs out. */
const char *anima_map_model_name(anima_map *map, const char *model);

/* Adds or changes a listing, and leaves its revisions to the caller. NULL when memory runs out. */
anima_listing *anima_map_list(anima_map *map, const char *name, const char *model,
                              anima_node_id owner);
void anima_map_unlist(anima_map *map, anima_listing *listing);

/* The way to set `born`, which gives the listing its place in `avatar.list`. */
void anima_map_set_born(anima_map *map, anima_listing *listing, uint64_t born);

#endif
