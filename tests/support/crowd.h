/* The crowds that benchmarks time and tests hash. Each avatar plays at a phase of its own. */
#ifndef ANIMA_TESTS_CROWD_H
#define ANIMA_TESTS_CROWD_H

#include "core/anima.h"

enum { CROWD_RATE = 60, CROWD_TRACKER_RATE = 30, CROWD_FACE_PARAMS = 14 };

typedef enum {
    /* Every avatar loops an idle motion, with blink, breath, look, an expression if its model has
     * any, physics, lip sync and pose on. Each second a tenth of them start another motion and
     * look somewhere else. A model with joints instead cross-fades between two clips all the
     * time. */
    CROWD_PLAIN,
    CROWD_TRACKED, /* plain, with a smoothed drive (see crowd_track) and a looping overlay */
    CROWD_FADING,  /* the plain crowd's motions and nothing else */
    CROWD_LOOPING, /* one clip and nothing else */
    CROWD_ALIVE,   /* one clip, with breath and idle on, and each avatar looking at its own point */
} crowd_kind;

typedef struct {
    crowd_kind kind;
    /* For the kinds that loop one clip: */
    anima_model *lender; /* the model that has it, from crowd_load_lender; NULL for their own */
    const char *clip;    /* NULL for the shortest name with "walk" in it, or else the first clip */
} crowd_work;

typedef struct {
    anima_world *world;
    anima_model *model;
    crowd_work work;
    anima_avatar **avatars;
    uint32_t count;
    uint64_t turns; /* motions started since the spawning */
    anima_tick first_tick;
    anima_random random;
    anima_value
        face[CROWD_FACE_PARAMS]; /* the slots that a tracker drives, and their newest values */
    uint32_t face_count;
} crowd;

/* `path` is a model's file, or NULL for the demo. These end the program if anything fails. */
anima_model *crowd_load(const char *path);
anima_model *crowd_load_lender(const char *path); /* names it so as to share a world with that */

/* Avatars arrive over a second of ticks. `config` needs no rate or limits. */
crowd crowd_gather_for(crowd_work work, anima_model *model, uint32_t count,
                       anima_world_config config);
crowd crowd_gather(anima_model *model, uint32_t count, anima_world_config config); /* a plain one */

/* Gives a tracked crowd's drives their new targets, which each avatar gets CROWD_TRACKER_RATE times
 * a second. Call it before each step. It does nothing to the other kinds. */
void crowd_track(crowd *c);

/* Gives this tick's other commands, and steps. */
void crowd_step(crowd *c);
void crowd_free(crowd *c);

#endif
