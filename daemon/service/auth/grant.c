#include "daemon/service/auth/grant.h"

const char *const anima_role_words[] = {"view", "control", "admin", NULL};

const char *anima_role_word(anima_role role)
{
    return anima_role_words[role - ANIMA_ROLE_VIEW];
}

uint32_t anima_grant_match(const anima_grant *grant, const char *avatar)
{
    return anima_pattern_index_find(grant->index, grant->patterns, grant->pattern_count, avatar);
}

bool anima_grant_sees(const anima_grant *grant, const char *avatar)
{
    return !grant || anima_grant_match(grant, avatar) < grant->pattern_count;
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
