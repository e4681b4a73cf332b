/* The world: models, their avatars, and the count of ticks. It has no clock and does no I/O.
 *
 * Call everything from one thread. Commands, which are the functions of the stage headers, go
 * between steps and first show in the frame that anima_world_tick names. They trust their caller to
 * give slots of the avatar's model and finite numbers in the documented ranges. One that fails has
 * changed nothing. Names and arrays are copied. */
#ifndef ANIMA_RUNTIME_WORLD_H
#define ANIMA_RUNTIME_WORLD_H

#include "core/base/archive.h"
#include "core/runtime/event.h"
#include "core/runtime/plays/definitions.h"

typedef struct {
    uint32_t avatars;
    /* For each avatar: */
    uint32_t plays_per_layer, definitions, drives, copies, toggles, channels, props;
    uint32_t seek_edges; /* that one seek may cross */
} anima_limits;

#define ANIMA_DEFAULT_LIMITS                                                                       \
    ((anima_limits){.avatars = 250000,                                                             \
                    .plays_per_layer = 128,                                                        \
                    .definitions = 256,                                                            \
                    .drives = 64,                                                                  \
                    .copies = 256,                                                                 \
                    .toggles = 256,                                                                \
                    .channels = 256,                                                               \
                    .props = 64,                                                                   \
                    .seek_edges = 10000})

enum { ANIMA_MAX_RATE = 1000, ANIMA_MAX_WORKERS = 64 };

/* Threads lent by the host. `run` calls job(argument, w) for each w below `count`, at once, and
 * returns when all have. */
typedef struct {
    unsigned count; /* 0 or 1: none */
    void (*run)(void *pool, void (*job)(void *argument, unsigned worker), void *argument);
    void *pool;
} anima_workers;

typedef struct {
    double rate; /* ticks a second, from 1 to ANIMA_MAX_RATE */
    anima_limits limits;
    unsigned lanes; /* vector width: 1, 4, 8, 16, or 0 for the widest that this machine has */
    anima_workers workers;
    /* Called on the caller's thread, in a fixed order, from commands and from steps. It may read
     * the avatar's name, id, model and `user`, and must not give commands. May be NULL. */
    void (*on_event)(void *context, const anima_event *event);
    void *context;
    /* Fills a clip from its document, for an avatar that arrives with one. May be NULL. */
    anima_status (*read_clip)(anima_given_clip *given, anima_error *err);
} anima_world_config;

anima_status anima_world_new(const anima_world_config *config, anima_world **world,
                             anima_error *err);
void anima_world_free(anima_world *world); /* sends no events; NULL is allowed */

/* The configuration in force, with `lanes` as chosen. */
const anima_world_config *anima_world_settings(const anima_world *world);
void anima_world_set_limits(anima_world *world, const anima_limits *limits);

/* The tick that the next step computes. */
anima_tick anima_world_tick(const anima_world *world);

/* The time of that tick, in seconds since tick 0. */
double anima_world_time(const anima_world *world);

/* Computes one frame of every avatar. Never allocates or fails. */
void anima_world_step(anima_world *world);

/* Moves on to a later tick without computing those between. Loops stay in phase, and the next step
 * ends whatever ran out meanwhile. Markers and seams on the way send no events, and a channel gives
 * one edge at most. */
void anima_world_skip_to(anima_world *world, anima_tick tick);

/* Retains the model. If one of that name is there, its avatars move to the new one and keep their
 * state by name; pointers to them and to the old model's parts are then void. */
anima_status anima_world_put_model(anima_world *world, anima_model *model, anima_error *err);

/* Forgets a model. Refused while it has avatars. Others lose the clips that they borrowed from it,
 * and pointers to them are then void. */
anima_status anima_world_drop_model(anima_world *world, const char *name, anima_error *err);

/* Further names for models: a table from each to the text of a model's own name, or NULL for none.
 * The world borrows the table, and reads it when no model has the name that is asked for. */
void anima_world_use_model_aliases(anima_world *world, const anima_names *aliases);

/* Fails with the nearest known name. */
anima_status anima_world_model(const anima_world *world, const char *name, anima_model **model,
                               anima_error *err);

/* The same, but NULL if there is none. */
anima_model *anima_world_find_model(const anima_world *world, const char *name);

/* In the order in which they came; NULL past the last. */
anima_model *anima_world_model_at(const anima_world *world, size_t index);

typedef struct {
    const char *name;
    const char *model;
    uint64_t seed;
    bool seeded; /* if not, the name is the seed */
    bool idle, blink, breath, physics, pose;
} anima_spawn;

anima_status anima_world_spawn(anima_world *world, const anima_spawn *spawn, anima_avatar **avatar,
                               anima_error *err);
void anima_world_remove(anima_world *world, anima_avatar *avatar);

/* A draft is an avatar that takes commands but is not yet in the world, and sends no events. Admit
 * or discard it before the next step or reload. Admitting it skips its fades, and removes any
 * avatar of its name; it can fail only if there is none, and must then be discarded. */
anima_status anima_world_draft(anima_world *world, const anima_spawn *spawn, anima_avatar **avatar,
                               anima_error *err);
anima_status anima_world_admit(anima_avatar *draft, anima_error *err);
void anima_world_discard(anima_avatar *draft);

/* For an avatar that moves between worlds. The first admits it with no avatar.spawned, and with
 * motion.started only for the plays whose ids this world has given since its count was
 * `play_count`. The second removes it with no events at all. */
anima_status anima_world_adopt(anima_avatar *draft, uint64_t play_count, anima_error *err);
void anima_world_withdraw(anima_avatar *avatar);

/* All of an avatar's state, with which it goes on bit for bit in a world that has the same rate,
 * tick and models. No avatar may have the name there. Neither sends events, nor does a failure to
 * arrive change anything. */
void anima_avatar_serialize(const anima_avatar *avatar, anima_archive *archive);
anima_status anima_avatar_deserialize(anima_world *world, const char *name, anima_archive *archive,
                                      anima_error *err);

/* For an avatar that arrives late. Between these two the world stands at an earlier tick, and steps
 * and skips move only the avatars that have come since. Give the others no commands. Coming back
 * skips what is left of the way, and voids pointers to the newcomers. */
void anima_world_begin_rewind(anima_world *world, anima_tick tick);
void anima_world_end_rewind(anima_world *world);

/* NULL if there is none. */
anima_avatar *anima_world_find(const anima_world *world, const char *name);

/* Fails with the nearest known name. */
anima_status anima_world_avatar(const anima_world *world, const char *name, anima_avatar **avatar,
                                anima_error *err);

/* The oldest avatar, or NULL. Each one's `next` leads on. */
anima_avatar *anima_world_first_avatar(const anima_world *world);
uint32_t anima_world_avatar_count(const anima_world *world);

/* Changes whenever an avatar comes, goes or moves to a reloaded model: pointers to avatars may be
 * kept for as long as it stays the same. */
uint64_t anima_world_revision(const anima_world *world);

/* A play id that was never given before, for a play that will be started later. */
uint64_t anima_world_new_play_id(anima_world *world);

/* The newest play id. A replay sets it, so as to give the ids of the run that it repeats. */
uint64_t anima_world_play_count(const anima_world *world);
void anima_world_set_play_count(anima_world *world, uint64_t count);

typedef struct {
    uint32_t driven;  /* avatars in which a motion wrote a parameter in the last tick */
    uint32_t unbound; /* parameters that their playing motions name and their models lack */
    uint32_t resting; /* avatars that the last tick skipped, since nothing could have changed */
} anima_world_counts;

anima_world_counts anima_world_count(const anima_world *world);

#endif
