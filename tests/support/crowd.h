/* The crowd that benchmarks time and tests hash. Every avatar loops an idle motion at a phase of
 * its own, with blink, breath, look, an expression if its model has any, physics, lip sync and
 * pose on. Each second a tenth of them start another motion and look somewhere else.
 * A model with joints instead cross-fades between two clips all the time. */
#ifndef ANIMA_TESTS_CROWD_H
#define ANIMA_TESTS_CROWD_H

#include "core/anima.h"

enum { CROWD_RATE = 60 };

typedef struct {
    anima_world *world;
    anima_model *model;
    anima_avatar **avatars;
    uint32_t count;
    uint64_t turns; /* motions started since the spawning */
    anima_tick first_tick;
    anima_random random;
} crowd;

/* `path` is a model's file, or NULL for the demo. These end the program if anything fails. */
anima_model *crowd_load(const char *path);

/* Avatars arrive over a second of ticks. `config` needs no rate or limits. */
crowd crowd_gather(anima_model *model, uint32_t count, anima_world_config config);

/* Gives this tick's commands, and steps. */
void crowd_step(crowd *c);
void crowd_free(crowd *c);

#endif
