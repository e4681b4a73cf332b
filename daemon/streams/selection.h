/* Which avatars a stream wants, and how often. */
#ifndef ANIMA_DAEMON_STREAMS_SELECTION_H
#define ANIMA_DAEMON_STREAMS_SELECTION_H

#include "daemon/streams/streams.h"

/* A zeroed one chooses nothing. */
typedef struct {
    const anima_grant *grant; /* what this does not see is never chosen */
    anima_arena arena;
    anima_stream_choice *choices;
    size_t choice_count;
    anima_names exact; /* of choices */
    ANIMA_LIST(const anima_stream_choice *) patterns;
} anima_selection;

/* Copies the choices. Free the selection even if this fails. */
anima_status anima_selection_init(anima_selection *selection, const anima_stream_choice *choices,
                                  size_t count, const anima_stream_limits *limits,
                                  anima_error *err);
void anima_selection_free(anima_selection *selection);

/* The choice that decides for this avatar, or NULL. */
const anima_stream_choice *anima_selection_match(const anima_selection *selection,
                                                 const char *avatar);

bool anima_choice_is_pattern(const anima_stream_choice *choice);

#endif
