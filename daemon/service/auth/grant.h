/* A grant is what a token allows: a role, and the avatars that the role applies to. A NULL grant
 * stands for a caller who needed no token, and allows everything. */
#ifndef ANIMA_DAEMON_SERVICE_AUTH_GRANT_H
#define ANIMA_DAEMON_SERVICE_AUTH_GRANT_H

#include "core/base/error.h"
#include "core/base/pattern_index.h"

#include <stdbool.h>
#include <stdint.h>

/* Each role may do everything that the roles before it may. */
typedef enum { ANIMA_ROLE_VIEW = 1, ANIMA_ROLE_CONTROL, ANIMA_ROLE_ADMIN } anima_role;

/* The roles' names, in order. The array ends with NULL. */
extern const char *const anima_role_words[];
const char *anima_role_word(anima_role role);

typedef struct {
    anima_role role;
    bool files;                  /* the holder may download the files of its avatars' models */
    const char *const *patterns; /* the avatars' names, in which `*` matches anything */
    uint32_t pattern_count;
    const anima_pattern_anchor *index; /* of the patterns; a token gets it when it is added */
} anima_grant;

/* The number of the one pattern that stands for this avatar, or `pattern_count` if none matches. */
uint32_t anima_grant_match(const anima_grant *grant, const char *avatar);

bool anima_grant_sees(const anima_grant *grant, const char *avatar);
bool anima_grant_sees_all(const anima_grant *grant);

/* Refuses an avatar outside the grant, in the same words whether or not that avatar exists. */
anima_status anima_grant_check_avatar(const anima_grant *grant, const char *avatar,
                                      anima_error *err);

#endif
