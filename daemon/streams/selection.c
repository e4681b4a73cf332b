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
    if (!ANIMA_RESERVE(&selection->patterns, 1))
        return false;
    selection->patterns.items[selection->patterns.count++] = choice;
    return true;
}

anima_status anima_selection_init(anima_selection *selection, const anima_stream_choice *choices,
                                  size_t count, const anima_stream_limits *limits, anima_error *err)
{
    *selection = (anima_selection){.choice_count = count};
    if (count > limits->avatars)
        return anima_fail(err, ANIMA_LIMIT, "avatars: %zu entries, but a stream takes at most %u",
                          count, limits->avatars);
    selection->choices = ANIMA_NEW(&selection->arena, anima_stream_choice, count);
    if (!selection->choices)
        return anima_no_memory(err);

    for (size_t i = 0; i < count; i++) {
        anima_stream_choice *choice = &selection->choices[i];
        choice->rate = choices[i].rate;
        choice->avatar = anima_arena_text(&selection->arena, choices[i].avatar);
        if (!choice->avatar || !index_choice(selection, choice))
            return anima_no_memory(err);
    }
    if (selection->patterns.count > limits->patterns)
        return anima_fail(err, ANIMA_LIMIT, "avatars: %u patterns, but a stream takes at most %u",
                          selection->patterns.count, limits->patterns);
    return ANIMA_OK;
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
    return choice && anima_grant_sees(selection->grant, avatar) ? choice : NULL;
}
