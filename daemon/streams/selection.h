/* A selection says which avatars a stream wants, and how often. */
#ifndef ANIMA_DAEMON_STREAMS_SELECTION_H
#define ANIMA_DAEMON_STREAMS_SELECTION_H

#include "core/base/arena.h"
#include "core/base/names.h"
#include "core/base/pattern_index.h"

typedef struct {
    const char *avatar; /* a name or a pattern */
    double rate;        /* poses a second; 0 for the stream's rate */
} anima_stream_choice;

/* Whether a stream's owner, which is opaque to the streams, may see an avatar. */
typedef bool anima_visibility(const void *owner, const char *avatar);

/* A zeroed selection chooses nothing. */
typedef struct {
    anima_visibility *may_see; /* if set, an avatar that `owner` may not see is never chosen */
    const void *owner;
    anima_arena arena;
    anima_stream_choice *choices;
    size_t choice_count;
    anima_names exact; /* the choices that are plain names */
    /* The others, in their order; the text of each; and an index of those. */
    const anima_stream_choice **patterns;
    const char **pattern_texts;
    anima_pattern_anchor *anchors;
    uint32_t pattern_count;
} anima_selection;

/* Copies the choices. False when memory runs out; the selection must be freed even then. */
bool anima_selection_init(anima_selection *selection, const anima_stream_choice *choices,
                          size_t count);
void anima_selection_free(anima_selection *selection);

/* Returns the avatar's own choice, or else the first pattern that matches it, or else NULL. */
const anima_stream_choice *anima_selection_match(const anima_selection *selection,
                                                 const char *avatar);

bool anima_choice_is_pattern(const anima_stream_choice *choice);

#endif
