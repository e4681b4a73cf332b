#include "protocol/trust/grant.h"

#include "core/base/pattern.h"

#include <string.h>

/* So that a typing mistake never costs a tick. */
enum { MOST_SUGGESTED = 2048 };

const char *const anima_role_words[] = {"view", "control", "admin", NULL};

const char *anima_role_word(anima_role role)
{
    return anima_role_words[role - ANIMA_ROLE_VIEW];
}

bool anima_grant_sees(const anima_grant *grant, const char *avatar)
{
    for (uint32_t i = 0; grant && i < grant->pattern_count; i++)
        if (anima_pattern_matches(grant->patterns[i], avatar))
            return true;
    return !grant;
}

bool anima_grant_sees_all(const anima_grant *grant)
{
    return anima_grant_sees(grant, ""); /* only a pattern of nothing but stars matches this */
}

anima_status anima_grant_check_avatar(const anima_grant *grant, const char *avatar,
                                      anima_error *err)
{
    if (anima_grant_sees(grant, avatar))
        return ANIMA_OK;
    return anima_fail(err, ANIMA_FORBIDDEN, "this token is not for the avatar \"%s\"", avatar);
}

/* A walk over the avatars that a grant sees, in no special order. */
typedef struct {
    const anima_grant *grant;
    const anima_map *map;
    const anima_avatar *avatar; /* the next, where there is no map */
    bool by_name;               /* the grant names each avatar, so the map need not be searched */
    size_t at;                  /* the next pattern if so, or else the next cell */
    const char *name, *model;   /* of the avatar that it has come to */
} walk;

static walk start_walk(const anima_grant *grant, const anima_world *world, const anima_map *map)
{
    bool by_name = grant != NULL;
    for (uint32_t i = 0; by_name && i < grant->pattern_count; i++)
        by_name = !strchr(grant->patterns[i], '*');
    return (walk){grant, map, anima_world_first_avatar(world), by_name};
}

static const anima_listing *next_named(walk *w)
{
    while (w->at < w->grant->pattern_count) {
        anima_grant earlier = {.patterns = w->grant->patterns, .pattern_count = (uint32_t)w->at};
        const anima_listing *listing = anima_map_avatar(w->map, w->grant->patterns[w->at++]);
        if (listing && !anima_grant_sees(&earlier, listing->name))
            return listing;
    }
    return NULL;
}

static const anima_listing *next_matching(walk *w)
{
    while (w->at < w->map->listings.capacity) {
        const anima_listing *listing = w->map->listings.cells[w->at++].thing;
        if (listing && *listing->model && anima_grant_sees(w->grant, listing->name))
            return listing;
    }
    return NULL;
}

static bool advance(walk *w)
{
    if (w->map) {
        const anima_listing *listing = w->by_name ? next_named(w) : next_matching(w);
        if (!listing)
            return false;
        w->name = listing->name;
        w->model = listing->model;
        return true;
    }
    while (w->avatar && !anima_grant_sees(w->grant, w->avatar->name))
        w->avatar = w->avatar->next;
    if (!w->avatar)
        return false;
    w->name = w->avatar->name;
    w->model = w->avatar->model->name;
    w->avatar = w->avatar->next;
    return true;
}

static bool holds_clips(const anima_world *world, const char *name)
{
    const anima_model *model = anima_world_find_model(world, name);
    return model && model->format == ANIMA_CLIP_FILE;
}

bool anima_grant_sees_model(const anima_grant *grant, const anima_world *world,
                            const anima_map *map, const char *model)
{
    if (anima_grant_sees_all(grant) || grant->role == ANIMA_ROLE_ADMIN ||
        (grant->role == ANIMA_ROLE_CONTROL && holds_clips(world, model)))
        return true;
    if (map && !anima_names_find(&map->model_names, model))
        return false;
    for (walk w = start_walk(grant, world, map); advance(&w);)
        if (strcmp(w.model, model) == 0)
            return true;
    return false;
}

uint32_t anima_grant_count_avatars(const anima_grant *grant, const anima_world *world,
                                   const anima_map *map)
{
    if (anima_grant_sees_all(grant))
        return map ? map->avatars : anima_world_avatar_count(world);
    uint32_t count = 0;
    for (walk w = start_walk(grant, world, map); advance(&w);)
        count++;
    return count;
}

static anima_status refuse_elsewhere(const anima_map *map, const anima_listing *listing,
                                     anima_error *err)
{
    const anima_node *owner = anima_map_node(map, listing->owner);
    if (!owner)
        return anima_fail(err, ANIMA_UNAVAILABLE, "avatar \"%s\" waits for a node to take it over",
                          listing->name);
    return anima_fail(err, ANIMA_UNAVAILABLE, "avatar \"%s\" is on the node \"%s\"", listing->name,
                      owner->name);
}

anima_status anima_grant_find_avatar(const anima_grant *grant, const anima_world *world,
                                     const anima_map *map, const char *name, anima_avatar **avatar,
                                     anima_error *err)
{
    if (!map && anima_grant_sees_all(grant))
        return anima_world_avatar(world, name, avatar, err);
    ANIMA_TRY(anima_grant_check_avatar(grant, name, err));
    *avatar = anima_world_find(world, name);
    if (*avatar)
        return ANIMA_OK;
    const anima_listing *listing = map ? anima_map_avatar(map, name) : NULL;
    if (listing && listing->owner != map->self)
        return refuse_elsewhere(map, listing, err);

    anima_suggestion suggestion = {.wanted = name};
    walk w = start_walk(grant, world, map);
    for (unsigned offered = 0; offered < MOST_SUGGESTED && advance(&w); offered++)
        if (strcmp(w.name, name) != 0) /* the map may still list one that has just been removed */
            anima_suggest(&suggestion, w.name);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_AVATAR, "avatar", &suggestion);
}

/* Offers the models of the other nodes, which on a relay may be all there are. */
static void suggest_their_models(const anima_grant *grant, const anima_world *world,
                                 const anima_map *map, anima_suggestion *suggestion)
{
    for (uint32_t i = 0; i < map->nodes.count; i++) {
        const anima_names *models = &map->nodes.items[i]->models;
        for (size_t cell = 0; cell < models->capacity; cell++) {
            const char *name = models->cells[cell].name;
            if (!name || strcmp(name, suggestion->wanted) == 0)
                continue;
            anima_suggestion tried = *suggestion;
            anima_suggest(&tried, name);
            if (tried.nearest != suggestion->nearest &&
                anima_grant_sees_model(grant, world, map, name))
                *suggestion = tried;
        }
    }
}

anima_status anima_grant_find_model(const anima_grant *grant, const anima_world *world,
                                    const anima_map *map, const char *name, anima_model **model,
                                    anima_error *err)
{
    if (!map && anima_grant_sees_all(grant))
        return anima_world_model(world, name, model, err);
    *model = anima_grant_sees_model(grant, world, map, name) ? anima_world_find_model(world, name)
                                                             : NULL;
    if (*model)
        return ANIMA_OK;
    anima_suggestion suggestion = {.wanted = name};
    const anima_model *known;
    for (size_t i = 0; (known = anima_world_model_at(world, i)); i++)
        if (anima_grant_sees_model(grant, world, map, known->name))
            anima_suggest(&suggestion, known->name);
    if (map)
        suggest_their_models(grant, world, map, &suggestion);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_MODEL, "model", &suggestion);
}
