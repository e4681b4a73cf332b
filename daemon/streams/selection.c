/* Indexes a stream's choices of avatars, and matches names against them. */
#include "daemon/streams/selection.h"

#include <string.h>

bool anima_choice_is_pattern(const anima_stream_choice *choice)
{
    return strchr(choice->avatar, '*');
}

static bool index_choice(anima_selection *selection, const anima_stream_choice *choice)
{
    if (!anima_choice_is_pattern(choice))
        return anima_names_put(&selection->exact, choice->avatar, choice);
    selection->patterns[selection->pattern_count] = choice;
    selection->pattern_texts[selection->pattern_count++] = choice->avatar;
    return true;
}

bool anima_selection_init(anima_selection *selection, const anima_stream_choice *choices,
                          size_t count)
{
    *selection = (anima_selection){.choice_count = count};
    anima_arena *arena = &selection->arena;
    size_t patterns = 0;
    for (size_t i = 0; i < count; i++)
        patterns += anima_choice_is_pattern(&choices[i]);
    selection->choices = ANIMA_NEW(arena, anima_stream_choice, count);
    selection->patterns = ANIMA_NEW(arena, const anima_stream_choice *, patterns);
    selection->pattern_texts = ANIMA_NEW(arena, const char *, patterns);
    selection->anchors = ANIMA_NEW(arena, anima_pattern_anchor, patterns);
    if (!selection->choices || !selection->patterns || !selection->pattern_texts ||
        !selection->anchors)
        return false;
    for (size_t i = 0; i < count; i++) {
        anima_stream_choice *choice = &selection->choices[i];
        *choice =
            (anima_stream_choice){anima_arena_text(arena, choices[i].avatar), choices[i].rate};
        if (!choice->avatar || !index_choice(selection, choice))
            return false;
    }
    anima_pattern_index_fill(selection->anchors, selection->pattern_texts,
                             selection->pattern_count);
    return true;
}

void anima_selection_free(anima_selection *selection)
{
    anima_names_free(&selection->exact);
    anima_arena_free(&selection->arena);
}

const anima_stream_choice *anima_selection_match(const anima_selection *selection,
                                                 const char *avatar)
{
    const anima_stream_choice *choice = anima_names_find(&selection->exact, avatar);
    if (!choice) {
        uint32_t first = anima_pattern_index_find(selection->anchors, selection->pattern_texts,
                                                  selection->pattern_count, avatar);
        choice = first < selection->pattern_count ? selection->patterns[first] : NULL;
    }
    return choice && (!selection->may_see || selection->may_see(selection->owner, avatar)) ? choice
                                                                                           : NULL;
}
