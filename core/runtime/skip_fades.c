/* Puts an avatar where its fades would have taken it. */
#include "core/runtime/plays/timeline.h"

static void settle_play(anima_play *play)
{
    double fade_in = play->fade_in;
    for (uint32_t i = 0; i < anima_leaf_count(play); i++)
        fade_in = fmax(fade_in, anima_leaf(play, i).motion->longest_fade_in);
    play->fade_in_age = -fade_in;
}

static void settle_worn(anima_expression_stack *worn)
{
    for (uint32_t i = 0; i < worn->count; i++)
        worn->items[i].fade_in = 0;
}

/* The newest play owns a channel, and a default state has usually begun before any command. */
static void count_default_states_as_oldest(anima_plays *plays)
{
    for (anima_play *play = plays->items; play < plays->items + plays->count; play++)
        play->turn = play->idle ? play->layer : ANIMA_LAYERS + play->turn;
}

void anima_skip_fades(anima_avatar *avatar)
{
    for (uint32_t i = avatar->plays.count; i-- > 0;)
        if (avatar->plays.items[i].leaving)
            ANIMA_REMOVE(&avatar->plays, i);
    anima_plays_changed(avatar);
    anima_plays_start_idle(avatar);
    count_default_states_as_oldest(&avatar->plays);
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        settle_play(&avatar->plays.items[i]);
    settle_worn(&avatar->expressions.moods);
    settle_worn(&avatar->expressions.toggles);
    anima_pose_skip_fades(avatar);
}
