#include "daemon/streams/sender/turns.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void anima_turns_init(anima_turns *turns)
{
    *turns = (anima_turns){0};
    TAILQ_INIT(&turns->root.waiting);
}

void anima_turns_free(anima_turns *turns)
{
    anima_names_free(&turns->groups);
}

static anima_turn_group *find_or_add(anima_turns *turns, anima_turn_group *above, uint64_t token,
                                     uint64_t connection)
{
    anima_turn_group wanted = {.turn.is_group = true};
    snprintf(wanted.name, sizeof wanted.name, "%" PRIx64 " %" PRIx64, token, connection);
    anima_turn_group *group = anima_names_find(&turns->groups, wanted.name);
    if (group || !(group = malloc(sizeof *group)))
        return group ? group : above;
    *group = wanted;
    if (!anima_names_put(&turns->groups, group->name, group)) {
        free(group);
        return above;
    }
    TAILQ_INIT(&group->waiting);
    group->turn.group = above;
    above->members++;
    return group;
}

void anima_turns_join(anima_turns *turns, anima_turn *turn, uint64_t token, uint64_t connection)
{
    anima_turn_group *group = token ? find_or_add(turns, &turns->root, token, 0) : &turns->root;
    *turn = (anima_turn){connection ? find_or_add(turns, group, token, connection) : group};
    turn->group->members++;
}

/* A group waits for as long as any of its members does. */
static void stop_waiting(anima_turn *turn)
{
    for (; turn->waits; turn = &turn->group->turn) {
        TAILQ_REMOVE(&turn->group->waiting, turn, in_group);
        turn->waits = false;
        if (!TAILQ_EMPTY(&turn->group->waiting))
            return;
    }
}

void anima_turns_leave(anima_turns *turns, anima_turn *turn)
{
    stop_waiting(turn);
    for (anima_turn_group *group = turn->group, *above;
         --group->members == 0 && (above = group->turn.group); group = above) {
        anima_names_remove(&turns->groups, group->name);
        free(group);
    }
}

void anima_turn_wait(anima_turn *turn, bool first)
{
    for (; turn->group && !turn->waits; turn = &turn->group->turn) {
        turn->waits = true;
        if (first)
            TAILQ_INSERT_HEAD(&turn->group->waiting, turn, in_group);
        else
            TAILQ_INSERT_TAIL(&turn->group->waiting, turn, in_group);
    }
}

anima_turn *anima_turns_next(anima_turns *turns)
{
    anima_turn *turn = TAILQ_FIRST(&turns->root.waiting);
    while (turn && turn->is_group) {
        TAILQ_REMOVE(&turn->group->waiting, turn, in_group);
        TAILQ_INSERT_TAIL(&turn->group->waiting, turn, in_group);
        turn = TAILQ_FIRST(&((anima_turn_group *)turn)->waiting);
    }
    if (turn)
        stop_waiting(turn);
    return turn;
}
