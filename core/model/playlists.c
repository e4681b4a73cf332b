/* Builds and searches a model's tables of motion names and expression names. */
#include "core/model/playlists.h"

#include <string.h>

static bool add_playlist(anima_model *model, const char *name, const anima_entry *entries,
                         uint32_t count)
{
    if (count == 0 || anima_names_find_exact(&model->playlists, name))
        return true;
    anima_playlist *playlist = ANIMA_NEW(&model->arena, anima_playlist, 1);
    if (!playlist)
        return false;
    *playlist = (anima_playlist){.name = name, .entries = entries, .count = count};
    return anima_names_put(&model->playlists, name, playlist);
}

/* The importer names a glTF file's one group. If a clip has that very name, the clip keeps it. */
static bool yields_name(const anima_model *model, const anima_group *group)
{
    for (uint32_t i = 0; model->format != ANIMA_LIVE2D && i < model->clip_count; i++)
        if (strcmp(model->clips[i].name, group->name) == 0)
            return true;
    return false;
}

/* A clip asked for by its own name takes the fades of the first entry that lists it. */
static bool name_group(anima_model *model, const anima_group *group, anima_entry *by_clip)
{
    anima_entry *entries = ANIMA_NEW(&model->arena, anima_entry, group->entry_count);
    if (!entries)
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < group->entry_count; i++) {
        const anima_group_entry *listed = &group->entries[i];
        if (listed->clip < 0)
            continue;
        anima_entry *entry = &entries[count++];
        *entry = (anima_entry){.name = anima_arena_format(&model->arena, "%s/%u", group->name, i),
                               .motion = &model->motions[listed->clip],
                               .fade_in = listed->fade_in,
                               .fade_out = listed->fade_out};
        if (!entry->name || !add_playlist(model, entry->name, entry, 1))
            return false;
        if (!by_clip[listed->clip].motion)
            by_clip[listed->clip] = *entry;
    }
    return yields_name(model, group) || add_playlist(model, group->name, entries, count);
}

static bool name_motions(anima_model *model)
{
    anima_entry *by_clip = ANIMA_NEW(&model->arena, anima_entry, model->clip_count);
    bool fits = by_clip != NULL;
    for (uint32_t i = 0; fits && i < model->group_count; i++)
        fits = name_group(model, &model->groups[i], by_clip);
    for (uint32_t i = 0; fits && i < model->clip_count; i++) {
        if (!by_clip[i].motion)
            by_clip[i] = (anima_entry){
                .motion = &model->motions[i], .fade_in = ANIMA_UNSET, .fade_out = ANIMA_UNSET};
        by_clip[i].name = model->clips[i].name;
        fits = add_playlist(model, by_clip[i].name, &by_clip[i], 1);
    }
    for (uint32_t i = 0; fits && i < model->clip_aliases.count; i++) {
        const anima_alias *alias = &model->clip_aliases.items[i];
        fits = add_playlist(model, alias->name, &by_clip[alias->index], 1);
    }
    return fits;
}

anima_status anima_name_playlists(anima_model *model, anima_error *err)
{
    anima_names *names = &model->expression_names;
    bool fits = name_motions(model);
    for (uint32_t i = 0; fits && i < model->expression_count; i++)
        fits = anima_names_put_first(names, model->expressions[i].name, &model->expressions[i]);
    for (uint32_t i = 0; fits && i < model->expression_aliases.count; i++) {
        const anima_alias *alias = &model->expression_aliases.items[i];
        fits = anima_names_put_first(names, alias->name, &model->expressions[alias->index]);
    }
    return fits ? ANIMA_OK : anima_no_memory(err);
}

/* The code is that of an unknown name, so that stored state which uses the name is kept until the
 * file is repaired. */
static anima_status refuse_broken(const anima_names *faults, anima_status code, const char *kind,
                                  const char *name, anima_error *err)
{
    const char *fault = anima_names_find(faults, name);
    return fault ? anima_fail(err, code, "%s \"%s\" did not load: %s", kind, name, fault)
                 : ANIMA_OK;
}

anima_status anima_refuse_motion(const anima_model *model, anima_suggestion suggestion,
                                 anima_error *err)
{
    ANIMA_TRY(refuse_broken(&model->motion_faults, ANIMA_UNKNOWN_MOTION, "motion",
                            suggestion.wanted, err));
    anima_suggest_from(&suggestion, &model->playlists);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_MOTION, "motion", &suggestion);
}

anima_status anima_refuse_expression(const anima_model *model, anima_suggestion suggestion,
                                     anima_error *err)
{
    ANIMA_TRY(refuse_broken(&model->expression_faults, ANIMA_UNKNOWN_EXPRESSION, "expression",
                            suggestion.wanted, err));
    anima_suggest_from(&suggestion, &model->expression_names);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_EXPRESSION, "expression", &suggestion);
}

anima_status anima_model_playlist(const anima_model *model, const char *name,
                                  const anima_playlist **playlist, anima_error *err)
{
    *playlist = anima_names_find(&model->playlists, name);
    return *playlist ? ANIMA_OK : anima_refuse_motion(model, (anima_suggestion){name}, err);
}

anima_status anima_model_expression(const anima_model *model, const char *name,
                                    const anima_expression **expression, anima_error *err)
{
    *expression = anima_names_find(&model->expression_names, name);
    return *expression ? ANIMA_OK : anima_refuse_expression(model, (anima_suggestion){name}, err);
}
