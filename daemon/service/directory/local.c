/* The directory of a daemon that is in no cluster: the avatars and models of its own world. */
#include "daemon/service/directory/directory.h"

#include <math.h>
#include <string.h>

static uint32_t count_avatars(const anima_directory *directory, const anima_grant *grant)
{
    if (anima_grant_sees_all(grant))
        return anima_world_avatar_count(directory->world);
    uint32_t count = 0;
    for (const anima_avatar *a = anima_world_first_avatar(directory->world); a; a = a->next)
        count += anima_grant_sees(grant, a->name);
    return count;
}

/* During a reload, an avatar may still have the version before. */
static bool is_made_of(const anima_avatar *avatar, const anima_model *model)
{
    return avatar->model == model || strcmp(avatar->model->name, model->name) == 0;
}

static bool sees_avatar_of(const anima_directory *directory, const anima_grant *grant,
                           const char *name)
{
    const anima_model *model = anima_world_find_model(directory->world, name);
    if (!model)
        return false;
    bool has_wildcards = false;
    for (uint32_t i = 0; i < grant->pattern_count; i++) {
        const anima_avatar *named = anima_world_find(directory->world, grant->patterns[i]);
        if (named && is_made_of(named, model))
            return true;
        has_wildcards |= strchr(grant->patterns[i], '*') != NULL;
    }
    for (const anima_avatar *a = anima_world_first_avatar(directory->world); has_wildcards && a;
         a = a->next)
        if (is_made_of(a, model) && anima_grant_sees(grant, a->name))
            return true;
    return false;
}

static const char *model_of(const anima_directory *directory, const char *name)
{
    const anima_avatar *avatar = anima_world_find(directory->world, name);
    return avatar ? avatar->model->name : NULL;
}

static uint64_t no_revision(const anima_directory *directory, const char *name)
{
    (void)directory, (void)name;
    return 0;
}

static anima_status refuse_avatar(const anima_directory *directory, const anima_grant *grant,
                                  const char *name, anima_error *err)
{
    anima_avatar *absent;
    if (anima_grant_sees_all(grant))
        return anima_world_avatar(directory->world, name, &absent, err);
    anima_suggestion suggestion = anima_world_suggestion(directory->world, name);
    /* The avatars that the token names come first, since the search may not get through a crowd. */
    for (uint32_t i = 0;
         i < grant->pattern_count && anima_suggestion_spend(&suggestion, ANIMA_WORK_PER_MATCH); i++)
        if (anima_world_find(directory->world, grant->patterns[i]))
            anima_suggest(&suggestion, grant->patterns[i]);
    size_t work = (size_t)ANIMA_WORK_PER_MATCH * grant->pattern_count;
    for (const anima_avatar *a = anima_world_first_avatar(directory->world);
         a && anima_suggestion_spend(&suggestion, work); a = a->next)
        if (anima_grant_sees(grant, a->name))
            anima_suggest(&suggestion, a->name);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_AVATAR, "avatar", &suggestion);
}

static void list_dormant(const anima_dormant_set *set, const anima_avatar_page *page)
{
    anima_out_array(page->out, "dormant");
    for (const anima_dormant *avatar = NULL; (avatar = anima_dormant_next(set, avatar));) {
        if (!anima_page_wants(page, avatar->name))
            continue;
        anima_page_open_entry(page->out, avatar->name, avatar->model);
        anima_out_text(page->out, "reason", avatar->reason);
        anima_out_end_object(page->out);
    }
    anima_out_end_array(page->out);
}

static bool list_avatars(const anima_directory *directory, anima_avatar_page *page)
{
    const anima_avatar *avatar = anima_world_first_avatar(directory->world);
    while (!page->is_first && avatar && avatar->id <= page->after)
        avatar = avatar->next;

    uint64_t last = 0;
    anima_out_array(page->out, "avatars");
    for (unsigned room = page->limit; avatar; avatar = avatar->next) {
        if (!anima_page_wants(page, avatar->name))
            continue;
        if (room-- == 0)
            break;
        last = avatar->id;
        anima_page_open_entry(page->out, avatar->name, avatar->model->name);
        anima_out_end_object(page->out);
    }
    anima_out_end_array(page->out);
    if (page->is_first && anima_dormant_count(directory->dormant) > 0)
        list_dormant(directory->dormant, page);
    page->next = avatar ? (double)last : NAN;
    return true;
}

static bool no_remote_models(const anima_directory *directory, anima_model_names *names)
{
    (void)directory, (void)names;
    return true;
}

static void no_copies(const anima_directory *directory, const char *model, anima_out *out)
{
    (void)directory, (void)model, (void)out;
}

const anima_directory_ops anima_local_directory = {
    count_avatars, sees_avatar_of, model_of,         no_revision,
    refuse_avatar, list_avatars,   no_remote_models, no_copies,
};
