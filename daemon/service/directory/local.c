/* The directory of a daemon that is in no cluster: the avatars and models of its own world. */
#include "core/base/pattern.h"
#include "daemon/service/directory/directory.h"

#include <math.h>
#include <stdio.h>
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

static bool is_seen(const void *grant, const anima_avatar *avatar)
{
    return anima_grant_sees(grant, avatar->name);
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
        if (named && strcmp(named->model->name, model->name) == 0)
            return true;
        has_wildcards |= strchr(grant->patterns[i], '*') != NULL;
    }
    return has_wildcards && anima_world_any_avatar_of(directory->world, model, is_seen, grant);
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

/* What writing an entry costs, in matches. */
enum { MATCHES_PER_ENTRY = 4 };

static void consider(anima_avatar_page *page, const anima_avatar *avatar)
{
    anima_avatar_walk *walk = page->walk;
    walk->passed = avatar->id;
    page->matches += page->grant ? page->grant->pattern_count : 0;
    if (!anima_grant_sees(page->grant, avatar->name))
        return;
    walk->seen++;
    if (avatar->id <= page->after || !anima_pattern_matches(page->pattern, avatar->name))
        return;
    if ((walk->overflowed = walk->listed == page->limit))
        return;
    walk->listed++;
    walk->last = avatar->id;
    page->matches += MATCHES_PER_ENTRY;
    anima_page_open_entry(page->out, avatar->name, avatar->model->name);
    anima_out_end_object(page->out);
}

/* A grant that hides some avatars needs a walk over them all, for its total. */
static bool list_avatars(const anima_directory *directory, anima_avatar_page *page)
{
    anima_avatar_walk *walk = page->walk;
    page->has_total = !anima_grant_sees_all(page->grant);
    if (!walk->begun) {
        *walk = (anima_avatar_walk){.passed = page->has_total ? 0 : page->after, .begun = true};
        anima_out_array(page->out, "avatars");
    }
    const anima_avatar *avatar = anima_world_find(directory->world, walk->next_name);
    if (!avatar || avatar->id != walk->next_id)
        avatar = anima_world_first_avatar(directory->world);
    for (; avatar && (page->has_total || !walk->overflowed); avatar = avatar->next) {
        if (page->matches >= page->most_matches) {
            walk->next_id = avatar->id;
            snprintf(walk->next_name, sizeof walk->next_name, "%s", avatar->name);
            page->unfinished = true;
            return true;
        }
        page->matches++;
        if (avatar->id > walk->passed)
            consider(page, avatar);
    }
    anima_out_end_array(page->out);
    if (page->is_first && anima_dormant_count(directory->dormant) > 0)
        list_dormant(directory->dormant, page);
    page->next = walk->overflowed ? (double)walk->last : NAN;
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
