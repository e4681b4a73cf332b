/* A world with both fixtures, which keeps account of its events. Anything amiss fails the test. */
#ifndef ANIMA_TESTS_SCENE_H
#define ANIMA_TESTS_SCENE_H

#include "tests/support/close.h"
#include "tests/support/fixtures.h"

enum { SCENE_MOST_PLAYS = 1 << 16 };

typedef struct {
    anima_world *world;
    uint64_t lead_events; /* a hash of all that has happened to the avatar "lead" */
    uint64_t counts[ANIMA_EVENTS_SKIPPED + 1];
    bool playing[SCENE_MOST_PLAYS]; /* by id */
} scene;

/* `lanes` as in anima_world_config. NULL if this machine has no such vectors. */
scene *scene_open(double rate, unsigned lanes);

/* Removes the avatars first, and checks that every play has then ended. */
void scene_close(scene *s);

/* Loads a fixture, or reloads it. */
void scene_put(scene *s, fixture_kind kind, fixture_version version);

/* With `lively` it idles, blinks and breathes. Physics and pose are on. */
anima_avatar *scene_spawn(scene *s, const char *name, fixture_kind kind, bool lively);
anima_avatar *scene_lead(const scene *s);

/* The two leads have had the same events, and their frames have the same bits under each name. */
void assert_same_lead(const scene *a, const scene *b);

/* Every number of the frame is finite and in its range. */
void assert_sound_frame(const anima_avatar *avatar);

/* Starts a motion by its name, and gives the play's id. */
uint64_t start_motion(anima_avatar *avatar, const char *name, anima_play_request request);

#define assert_ok(call) assert_int_equal((call), ANIMA_OK)

#endif
