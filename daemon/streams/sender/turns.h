/* Fair turns, as a tree. Each group takes its waiting members in turn, so a token or a connection
 * with thousands of streams gets no more turns than one with a single stream. */
#ifndef ANIMA_DAEMON_STREAMS_SENDER_TURNS_H
#define ANIMA_DAEMON_STREAMS_SENDER_TURNS_H

#include "core/base/names.h"

#include <sys/queue.h>

/* A group, or a stream's place in one. */
typedef struct anima_turn {
    struct anima_turn_group *group;
    TAILQ_ENTRY(anima_turn) in_group;
    bool is_group, waits;
} anima_turn;

typedef struct anima_turn_group {
    anima_turn turn;
    TAILQ_HEAD(, anima_turn) waiting;
    uint32_t members;
    char name[2 * 16 + 2];
} anima_turn_group;

typedef struct {
    anima_turn_group root;
    anima_names groups;
} anima_turns;

void anima_turns_init(anima_turns *turns);
void anima_turns_free(anima_turns *turns); /* once every stream has left */

/* Puts a stream in its connection's group, within its token's. A token of 0 has no group. With no
 * memory for a group, the stream joins the one above. */
void anima_turns_join(anima_turns *turns, anima_turn *turn, uint64_t token, uint64_t connection);
void anima_turns_leave(anima_turns *turns, anima_turn *turn);

/* Makes a stream wait for a turn, unless it does already: behind its group's others, or `first`. */
void anima_turn_wait(anima_turn *turn, bool first);

/* Takes the stream whose turn it is, or returns NULL. */
anima_turn *anima_turns_next(anima_turns *turns);

static inline bool anima_turns_have_waiting(const anima_turns *turns)
{
    return !TAILQ_EMPTY(&turns->root.waiting);
}

#endif
