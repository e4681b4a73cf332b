#include "daemon/service/directory/directory.h"

#include "core/base/pattern.h"

#include <stdlib.h>
#include <string.h>

static bool holds_clips(const anima_world *world, const char *name)
{
    const anima_model *model = anima_world_find_model(world, name);
    return model && model->format == ANIMA_CLIP_FILE;
}

bool anima_sees_model(const anima_directory *directory, const anima_grant *grant, const char *model)
{
    return anima_grant_sees_all(grant) || grant->role == ANIMA_ROLE_ADMIN ||
           (grant->role == ANIMA_ROLE_CONTROL && holds_clips(directory->world, model)) ||
           directory->ops->sees_avatar_of(directory, grant, model);
}

anima_status anima_find_avatar(const anima_directory *directory, const anima_grant *grant,
                               const char *name, anima_avatar **avatar, anima_error *err)
{
    ANIMA_TRY(anima_grant_check_avatar(grant, name, err));
    *avatar = anima_world_find(directory->world, name);
    return *avatar ? ANIMA_OK : directory->ops->refuse_avatar(directory, grant, name, err);
}

/* Visibility costs more to check than spelling, so it is checked only for a nearer name. */
static void suggest_model(const anima_directory *directory, const anima_grant *grant,
                          const char *name, anima_suggestion *suggestion)
{
    anima_suggestion before = *suggestion;
    anima_suggest(suggestion, name);
    if (suggestion->nearest == before.nearest || anima_grant_sees_all(grant))
        return;
    size_t avatars = directory->ops->count_avatars(directory, NULL);
    if (anima_suggestion_spend(suggestion, ANIMA_WORK_PER_MATCH * avatars) &&
        anima_sees_model(directory, grant, name))
        return;
    suggestion->nearest = before.nearest;
    suggestion->distance = before.distance;
}

anima_status anima_find_model(const anima_directory *directory, const anima_grant *grant,
                              const char *name, anima_model **model, anima_error *err)
{
    const anima_world *world = directory->world;
    *model = anima_sees_model(directory, grant, name) ? anima_world_find_model(world, name) : NULL;
    if (*model)
        return ANIMA_OK;
    anima_suggestion suggestion = anima_world_suggestion(world, name);
    suggestion.offered = true; /* the error must not tell whether there are hidden models */
    const anima_model *known;
    for (size_t i = 0; !suggestion.gave_up && (known = anima_world_model_at(world, i)); i++)
        suggest_model(directory, grant, known->name, &suggestion);
    anima_model_names remote = {0};
    if (!suggestion.gave_up) /* a partial list will do */
        (void)directory->ops->list_remote_models(directory, &remote);
    anima_suggestion_spend(&suggestion, (size_t)ANIMA_WORK_PER_MATCH * remote.count);
    for (uint32_t i = 0; i < remote.count; i++)
        if (strcmp(remote.items[i], name) != 0)
            suggest_model(directory, grant, remote.items[i], &suggestion);
    free(remote.items);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_MODEL, "model", &suggestion);
}

bool anima_page_wants(const anima_avatar_page *page, const char *name)
{
    return anima_pattern_matches(page->pattern, name) && anima_grant_sees(page->grant, name);
}

void anima_page_open_entry(anima_out *out, const char *name, const char *model)
{
    anima_out_object(out, NULL);
    anima_out_text(out, "name", name);
    anima_out_text(out, "model", model);
}
