#include "protocol/trust/grant.h"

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

bool anima_grant_sees_model(const anima_grant *grant, const anima_world *world,
                            const anima_model *model)
{
    if (anima_grant_sees_all(grant) || grant->role == ANIMA_ROLE_ADMIN ||
        (grant->role == ANIMA_ROLE_CONTROL && model->format == ANIMA_CLIP_FILE))
        return true;
    for (const anima_avatar *a = anima_world_first_avatar(world); a; a = a->next)
        if (a->model == model && anima_grant_sees(grant, a->name))
            return true;
    return false;
}

uint32_t anima_grant_count_avatars(const anima_grant *grant, const anima_world *world)
{
    if (anima_grant_sees_all(grant))
        return anima_world_avatar_count(world);
    uint32_t count = 0;
    for (const anima_avatar *a = anima_world_first_avatar(world); a; a = a->next)
        count += anima_grant_sees(grant, a->name);
    return count;
}

anima_status anima_grant_check_avatar(const anima_grant *grant, const char *avatar,
                                      anima_error *err)
{
    if (anima_grant_sees(grant, avatar))
        return ANIMA_OK;
    return anima_fail(err, ANIMA_FORBIDDEN, "this token is not for the avatar \"%s\"", avatar);
}

anima_status anima_grant_find_avatar(const anima_grant *grant, const anima_world *world,
                                     const char *name, anima_avatar **avatar, anima_error *err)
{
    if (anima_grant_sees_all(grant))
        return anima_world_avatar(world, name, avatar, err);
    ANIMA_TRY(anima_grant_check_avatar(grant, name, err));
    *avatar = anima_world_find(world, name);
    if (*avatar)
        return ANIMA_OK;
    anima_suggestion suggestion = {.wanted = name};
    for (const anima_avatar *a = anima_world_first_avatar(world); a; a = a->next)
        if (anima_grant_sees(grant, a->name))
            anima_suggest(&suggestion, a->name);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_AVATAR, "avatar", &suggestion);
}

anima_status anima_grant_find_model(const anima_grant *grant, const anima_world *world,
                                    const char *name, anima_model **model, anima_error *err)
{
    anima_status status = anima_world_model(world, name, model, err);
    if (anima_grant_sees_all(grant) ||
        (status == ANIMA_OK && anima_grant_sees_model(grant, world, *model)))
        return status;
    *model = NULL;
    anima_suggestion suggestion = {.wanted = name};
    const anima_model *known;
    for (size_t i = 0; (known = anima_world_model_at(world, i)); i++)
        if (anima_grant_sees_model(grant, world, known))
            anima_suggest(&suggestion, known->name);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_MODEL, "model", &suggestion);
}
