/* What a token allows. Wherever a grant is NULL, the caller needed no token and may do anything. */
#ifndef ANIMA_DAEMON_SERVICE_AUTH_GRANT_H
#define ANIMA_DAEMON_SERVICE_AUTH_GRANT_H

#include "core/anima.h"
#include "daemon/cluster/membership/map_order.h"

/* Each role may do all that the ones before it may. */
typedef enum { ANIMA_ROLE_VIEW = 1, ANIMA_ROLE_CONTROL, ANIMA_ROLE_ADMIN } anima_role;

/* In the order of the roles; ends with NULL. */
extern const char *const anima_role_words[];
const char *anima_role_word(anima_role role);

typedef struct {
    anima_role role;
    bool files;                  /* it may fetch the files of its avatars' models */
    const char *const *patterns; /* of its avatars */
    uint32_t pattern_count;
} anima_grant;

bool anima_grant_sees(const anima_grant *grant, const char *avatar);
bool anima_grant_sees_all(const anima_grant *grant);

/* Refuses an avatar that is not the grant's, in the same words whether or not it exists. */
anima_status anima_grant_check_avatar(const anima_grant *grant, const char *avatar,
                                      anima_error *err);

/* Visits each avatar of a cluster that it sees, once. For each pattern, the cost is the number of
 * names that start as it does before its first `*`. */
bool anima_grant_visit(const anima_grant *grant, const anima_map *map, anima_listing_visitor *visit,
                       void *context);

/* The rest go by the avatars of the whole cluster, or if `map` is NULL by those of the world. */

/* A model is seen through an avatar that is made of it. Admins see all, since they spawn, and
 * controllers also see files of clips, which have no avatars. The model may be another node's. */
bool anima_grant_sees_model(const anima_grant *grant, const anima_world *world,
                            const anima_map *map, const char *model);

uint32_t anima_grant_count_avatars(const anima_grant *grant, const anima_world *world,
                                   const anima_map *map);

/* As anima_world_avatar and anima_world_model, but they find and suggest only what it sees.
 * An avatar that is another node's is ANIMA_UNAVAILABLE. */
anima_status anima_grant_find_avatar(const anima_grant *grant, const anima_world *world,
                                     const anima_map *map, const char *name, anima_avatar **avatar,
                                     anima_error *err);
anima_status anima_grant_find_model(const anima_grant *grant, const anima_world *world,
                                    const anima_map *map, const char *name, anima_model **model,
                                    anima_error *err);

#endif
