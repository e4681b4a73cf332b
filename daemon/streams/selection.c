/* Indexes a stream's choices of avatars, and matches names against them. */
#include "daemon/streams/selection.h"

#include "core/base/pattern.h"

#include <stdlib.h>
#include <string.h>

bool anima_choice_is_pattern(const anima_stream_choice *choice)
{
    return strchr(choice->avatar, '*');
}

static bool index_choice(anima_selection *selection, const anima_stream_choice *choice)
{
    if (!anima_choice_is_pattern(choice))
        return anima_names_put(&selection->exact, choice->avatar, choice);
    return ANIMA_APPEND(&selection->patterns, choice);
}

bool anima_selection_init(anima_selection *selection, const anima_stream_choice *choices,
                          size_t count)
{
    *selection = (anima_selection){.choice_count = count};
    selection->choices = ANIMA_NEW(&selection->arena, anima_stream_choice, count);
    for (size_t i = 0; selection->choices && i < count; i++) {
        anima_stream_choice *choice = &selection->choices[i];
        choice->rate = choices[i].rate;
        choice->avatar = anima_arena_text(&selection->arena, choices[i].avatar);
        if (!choice->avatar || !index_choice(selection, choice))
            return false;
    }
    return selection->choices;
}

void anima_selection_free(anima_selection *selection)
{
    anima_names_free(&selection->exact);
    free(selection->patterns.items);
    anima_arena_free(&selection->arena);
}

const anima_stream_choice *anima_selection_match(const anima_selection *selection,
                                                 const char *avatar)
{
    const anima_stream_choice *choice = anima_names_find(&selection->exact, avatar);
    for (uint32_t i = 0; !choice && i < selection->patterns.count; i++)
        if (anima_pattern_matches(selection->patterns.items[i]->avatar, avatar))
            choice = selection->patterns.items[i];
    return choice && (!selection->may_see || selection->may_see(selection->owner, avatar)) ? choice
                                                                                           : NULL;
}
