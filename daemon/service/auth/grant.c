#include "daemon/service/auth/grant.h"

#include "core/base/pattern.h"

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
