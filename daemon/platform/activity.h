/* Names what a thread is doing, so that a stall can be put down to its cause. This line names the
 * rest of its block, on any thread:
 *
 *     ANIMA_ACTIVITY("a reload");
 *
 * Activities nest, and time counts only for the innermost. One reads the clock as it begins and as
 * it ends, and does nothing on a thread that has no profile. */
#ifndef ANIMA_DAEMON_PLATFORM_ACTIVITY_H
#define ANIMA_DAEMON_PLATFORM_ACTIVITY_H

#include <stddef.h>
#include <stdint.h>

enum { ANIMA_ACTIVITY_TOKEN_BYTES = 16, ANIMA_PROFILE_ROWS = 8 };

/* The two strings must be static. Activities that have the same two are added up. */
typedef struct {
    const char *name;    /* such as "a disconnect"; NULL for work that nobody has named */
    const char *method;  /* the method that it runs, or NULL */
    uint64_t connection; /* whom it is for, or 0 */
    char token[ANIMA_ACTIVITY_TOKEN_BYTES]; /* the id of their token, or "" */
} anima_activity;

/* The arguments are the members of an anima_activity, of which the name is enough. */
#define ANIMA_ACTIVITY(...)                                                                        \
    __attribute__((cleanup(anima_activity_end), unused)) const anima_activity outer_activity =     \
        anima_activity_begin((anima_activity){__VA_ARGS__})

/* Gives the current activity a token's id. */
void anima_activity_set_token(const char *id);

/* Returns the activity that this one interrupts, for anima_activity_end. */
anima_activity anima_activity_begin(anima_activity activity);
void anima_activity_end(const anima_activity *outer);

/* Profiles ------------------------------------------------------------------------------------- */

/* All times are in nanoseconds. */
typedef struct {
    anima_activity activity; /* as it was in its longest stretch */
    uint64_t total, longest;
    uint32_t count; /* how often it ended */
} anima_profile_row;

/* Where one thread's time has gone since the profile was cleared. Start it as {clock}. */
typedef struct {
    uint64_t (*clock)(void);
    anima_activity current;
    uint64_t since;                             /* when `current` was last added to its row */
    anima_profile_row rows[ANIMA_PROFILE_ROWS]; /* a new name replaces the smallest row */
} anima_profile;

/* Makes this the calling thread's profile. NULL leaves the thread with none. */
void anima_profile_attach(anima_profile *profile);
void anima_profile_clear(anima_profile *profile);

/* The activity that has taken the most time. Its `total` is 0 if none has been named. */
anima_profile_row anima_profile_top(anima_profile *profile);

/* Writes words such as "a batch of avatar.get (300 times), token 0a1b, connection 7". */
void anima_profile_describe(const anima_profile_row *row, char *text, size_t size);

#endif
