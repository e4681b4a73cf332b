/* Expressions. An avatar has one mood, which cross-fades to the next, and any number of toggles,
 * which are stacked on top of the mood. */
#ifndef ANIMA_RUNTIME_EXPRESSIONS_H
#define ANIMA_RUNTIME_EXPRESSIONS_H

#include "core/runtime/types.h"

/* Moods that may be fading at once. One more drops the oldest. */
enum { ANIMA_MAX_MOODS = 16 };

/* A mood or a toggle on an avatar. Times are seconds since `start`. */
typedef struct {
    const anima_expression *expression; /* NULL for the neutral mood */
    anima_tick start;
    float weight;
    float start_weight; /* toggles only: what it fades in from */
    bool leaving;       /* replaced or removed, and fading out */
    double fade_in, fade_out;
    double end;     /* when its fade-out ends; infinite until it is leaving */
    double expires; /* when it leaves by itself; may be infinite */
    char *group;    /* toggles only; may be NULL */
} anima_active_expression;

typedef ANIMA_LIST(anima_active_expression) anima_expression_stack;

typedef struct {
    const anima_expression *settled; /* the one mood, if it is wholly on and will stay; else NULL */
    anima_expression_stack moods, toggles; /* oldest first */
} anima_expressions;

typedef struct {
    const anima_expression *expression; /* one of the avatar's model's */
    float weight;                       /* 0 to 1 */
    double fade;                        /* seconds, in and out; ANIMA_UNSET for the file's */
    double duration;                    /* seconds until it leaves; 0 to stay */
    const char *group;                  /* toggles only; may be NULL */
} anima_expression_request;

/* Cross-fades the mood, and leaves toggles alone. */
anima_status anima_expression_set(anima_avatar *avatar, const anima_expression_request *request,
                                  anima_error *err);

/* Adds a toggle on top, and removes the other toggles of its group. If the toggle is on already,
 * only its settings change. */
anima_status anima_expression_add(anima_avatar *avatar, const anima_expression_request *request,
                                  anima_error *err);

/* Moves a toggle to just above `beneath`, or to the bottom if that is NULL. */
void anima_expression_restack(anima_avatar *avatar, const anima_expression *expression,
                              const anima_expression *beneath);

/* Fades out that toggle, and the mood if it is that expression. `fade` may be ANIMA_UNSET. */
void anima_expression_remove(anima_avatar *avatar, const anima_expression *expression, double fade);

/* Fades out the toggles of one group, or with NULL every toggle and the mood. */
void anima_expression_clear(anima_avatar *avatar, const char *group, double fade);

/* These return the mood, or the toggle of that expression, if it is on and not leaving; else
 * NULL. */
const anima_active_expression *anima_expression_mood(const anima_avatar *avatar);
const anima_active_expression *anima_expression_toggle(const anima_avatar *avatar,
                                                       const anima_expression *expression);

#endif
