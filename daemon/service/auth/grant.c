#include "daemon/service/auth/grant.h"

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

typedef struct {
    const char *pattern;
    anima_grant earlier; /* the patterns before this one, whose avatars have had their visit */
    anima_listing_visitor *visit;
    void *context;
} sieve;

static bool sift(void *context, const anima_listing *listing)
{
    const sieve *s = context;
    return !*listing->model || !anima_pattern_matches(s->pattern, listing->name) ||
           anima_grant_sees(&s->earlier, listing->name) || s->visit(s->context, listing);
}

bool anima_grant_visit(const anima_grant *grant, const anima_map *map, anima_listing_visitor *visit,
                       void *context)
{
    static const char *const everyone[] = {"*"};
    const char *const *patterns = grant ? grant->patterns : everyone;
    for (uint32_t i = 0; i < (grant ? grant->pattern_count : 1); i++) {
        sieve s = {patterns[i], {.patterns = patterns, .pattern_count = i}, visit, context};
        size_t fixed = strcspn(s.pattern, "*");
        fixed += !s.pattern[fixed]; /* a whole name's NUL is part of it */
        if (!anima_visit_prefixed(map, s.pattern, fixed, sift, &s))
            return false;
    }
    return true;
}

static bool has_another_model(void *model, const anima_listing *listing)
{
    return listing->model != model;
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
    if (map) {
        char *shared = anima_names_find(&map->model_names, model);
        return shared && !anima_grant_visit(grant, map, has_another_model, shared);
    }
    const anima_model *known = anima_world_find_model(world, model);
    for (const anima_avatar *a = anima_world_first_avatar(world); a; a = a->next)
        if (a->model == known && anima_grant_sees(grant, a->name))
            return true;
    return false;
}

static bool count_one(void *count, const anima_listing *listing)
{
    (void)listing;
    ++*(uint32_t *)count;
    return true;
}

uint32_t anima_grant_count_avatars(const anima_grant *grant, const anima_world *world,
                                   const anima_map *map)
{
    if (anima_grant_sees_all(grant))
        return map ? map->avatars : anima_world_avatar_count(world);
    uint32_t count = 0;
    if (map)
        anima_grant_visit(grant, map, count_one, &count);
    else
        for (const anima_avatar *a = anima_world_first_avatar(world); a; a = a->next)
            count += anima_grant_sees(grant, a->name);
    return count;
}

typedef struct {
    anima_suggestion suggestion;
    unsigned offered;
} offers;

static bool offer(void *context, const anima_listing *listing)
{
    offers *so_far = context;
    /* The map may still list one that has just been removed. */
    if (strcmp(listing->name, so_far->suggestion.wanted) != 0)
        anima_suggest(&so_far->suggestion, listing->name);
    return ++so_far->offered < MOST_SUGGESTED;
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

    offers seen = {.suggestion.wanted = name};
    if (map)
        anima_grant_visit(grant, map, offer, &seen);
    else
        for (const anima_avatar *a = anima_world_first_avatar(world); a; a = a->next)
            if (anima_grant_sees(grant, a->name))
                anima_suggest(&seen.suggestion, a->name);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_AVATAR, "avatar", &seen.suggestion);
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
