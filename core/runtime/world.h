/* The world: models, their avatars, and the count of ticks. It has no clock and does no I/O.
 *
 * Call everything from one thread. A command is any function in a stage's header that changes an
 * avatar. Give commands between steps; they first show in the frame that anima_world_tick names.
 * Commands trust their caller to give slots of the avatar's model, and finite numbers in the
 * documented ranges. They copy names and arrays. A command that fails has changed nothing. */
#ifndef ANIMA_RUNTIME_WORLD_H
#define ANIMA_RUNTIME_WORLD_H

#include "core/base/archive.h"
#include "core/runtime/event.h"
#include "core/runtime/plays/definitions.h"

typedef struct {
    uint32_t avatars;
    /* For each avatar: */
    uint32_t plays_per_layer, definitions, drives, copies, toggles, channels, props;
    uint32_t seek_edges; /* channel edges that one seek may cross */
    /* In the next four, 0 stands for the default, since released programs do not set them. */
    /* Markers, seams and edges in one tick, of one avatar and of all. See event_phase.c. */
    uint32_t avatar_events, events;
    uint32_t avatar_plays; /* in all of one avatar's layers; a command takes time for each */
    uint32_t extra_curves; /* see plays/workload.c */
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
                    .seek_edges = 10000,                                                           \
                    .avatar_plays = 512,                                                           \
                    .avatar_events = 1000,                                                         \
                    .events = 8192,                                                                \
                    .extra_curves = 131072})

enum { ANIMA_MAX_RATE = 1000, ANIMA_MAX_WORKERS = 64 };

/* Threads lent by the host. `run` calls job(argument, w) for each w below `count`, at once, and
 * returns when all have. */
typedef struct {
    unsigned count; /* 0 or 1: none */
    void (*run)(void *pool, void (*job)(void *argument, unsigned worker), void *argument);
    void *pool;
} anima_workers;

typedef struct anima_stage anima_stage; /* see stage.h */

typedef struct {
    double rate; /* ticks a second, from 1 to ANIMA_MAX_RATE */
    anima_limits limits;
    unsigned lanes; /* vector width: 1, 4, 8, 16, or 0 for the widest that this machine has */
    anima_workers workers;
    /* Called from commands and from a step's event phase, on the caller's thread and in a fixed
     * order. It may allocate and send, and may read the avatar's name, id, model and `user`. It
     * must not give commands. May be NULL. */
    void (*on_event)(void *context, const anima_event *event);
    void *context;
    /* Parses the document of a defined clip, for anima_avatar_deserialize. May be NULL. */
    anima_status (*read_clip)(anima_given_clip *given, anima_error *err);
    /* Stages that the tick must run. Each that is not built in is put after the stage that it
     * names. The array is read only by anima_world_new, but the stages must outlive the world. */
    const anima_stage *const *stages;
    size_t stage_count;
    /* The work that errors about unknown names may still spend on their suggestions: see
     * anima_suggestion. The host owns and refills it. May be NULL. */
    size_t *suggestion_budget;
} anima_world_config;

anima_status anima_world_new(const anima_world_config *config, anima_world **world,
                             anima_error *err);
void anima_world_free(anima_world *world); /* sends no events; NULL is allowed */

/* The configuration in force, with `lanes` as chosen. */
const anima_world_config *anima_world_settings(const anima_world *world);
void anima_world_set_limits(anima_world *world, const anima_limits *limits);

/* While this is set, no command is refused for `avatar_events`, `avatar_plays` or `extra_curves`.
 * It is for commands that were accepted once already. Returns the setting that it replaces. */
bool anima_world_waive_workload(anima_world *world, bool waived);

/* Starts a search for the name that is nearest to `wanted`, within the budget of a world that may
 * be NULL. */
anima_suggestion anima_world_suggestion(const anima_world *world, const char *wanted);

/* The tick that the next step computes. */
anima_tick anima_world_tick(const anima_world *world);

/* The time of that tick, in seconds since tick 0. */
double anima_world_time(const anima_world *world);

/* Computes one frame of every avatar, and then sends the tick's events. It never fails. The stages
 * never allocate, but the event phase calls `on_event`, which may. */
void anima_world_step(anima_world *world);

/* Moves on to a later tick without computing the ticks in between. Loops stay in phase, and the
 * next step ends whatever ran out meanwhile. Skipped markers and seams send no events, and a
 * channel gives at most one edge. */
void anima_world_skip_to(anima_world *world, anima_tick tick);

/* Adds a model, and retains it. If the world has a model of that name, that model's avatars move to
 * the new one and keep their state by name. Pointers to those avatars and into the old model are
 * then invalid. */
anima_status anima_world_put_model(anima_world *world, anima_model *model, anima_error *err);

/* Removes a model, which must have no avatars. Avatars of other models lose the clips that they
 * borrowed from it, and pointers to those avatars are then invalid. */
anima_status anima_world_drop_model(anima_world *world, const char *name, anima_error *err);

/* These two do the same without moving any avatar, for a host that has too many to move at once.
 * The avatars are then outdated: they go on with the model and clips that they had, and take
 * commands as before, until the host updates each. */
anima_status anima_world_put_model_lazily(anima_world *world, anima_model *model, anima_error *err);
anima_status anima_world_drop_model_lazily(anima_world *world, const char *name, anima_error *err);
bool anima_avatar_is_outdated(const anima_avatar *avatar);

/* Moves an outdated avatar to the world's models, and so invalidates the pointer. If that fails,
 * the avatar stays as it is. */
anima_status anima_avatar_update(anima_avatar *avatar, anima_error *err);

/* Sets the aliases of models: a table from each alias to a model's own name, or NULL for none. The
 * world borrows the table, and reads it when no model has the name that is asked for. */
void anima_world_use_model_aliases(anima_world *world, const anima_names *aliases);

/* Fails with the nearest known name. */
anima_status anima_world_model(const anima_world *world, const char *name, anima_model **model,
                               anima_error *err);

/* As anima_world_model, but returns NULL if there is none. */
anima_model *anima_world_find_model(const anima_world *world, const char *name);

/* The models, in the order in which they were added. NULL past the last. */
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
 * or discard it before the next step or reload. Admitting a draft completes its fades, and replaces
 * any avatar of the same name. Admitting can fail only if there is no such avatar, and the draft
 * must then be discarded. */
anima_status anima_world_draft(anima_world *world, const anima_spawn *spawn, anima_avatar **avatar,
                               anima_error *err);
anima_status anima_world_admit(anima_avatar *draft, anima_error *err);
void anima_world_discard(anima_avatar *draft);

/* These are for an avatar that moves between worlds. anima_world_adopt admits a draft without
 * sending avatar.spawned, and sends motion.started only for plays whose ids this world gave after
 * `play_count`. anima_world_withdraw removes an avatar without any events. */
anima_status anima_world_adopt(anima_avatar *draft, uint64_t play_count, anima_error *err);
void anima_world_withdraw(anima_avatar *avatar);

/* These write and read all of an avatar's state, so that it continues bit for bit in a world with
 * the same rate, tick and models. The receiving world must have no avatar of that name. Neither
 * sends events, and a failure to read changes nothing. */
void anima_avatar_serialize(const anima_avatar *avatar, anima_archive *archive);
anima_status anima_avatar_deserialize(anima_world *world, const char *name, anima_archive *archive,
                                      anima_error *err);

/* These let an avatar that arrives late catch up. Between the two calls the world stands at an
 * earlier tick, and steps and skips move only the avatars added since the first call. Give the
 * other avatars no commands. Ending the rewind skips any ticks that remain, and invalidates
 * pointers to the new avatars. */
void anima_world_begin_rewind(anima_world *world, anima_tick tick);
void anima_world_end_rewind(anima_world *world);

/* NULL if there is none. */
anima_avatar *anima_world_find(const anima_world *world, const char *name);

/* Fails with the nearest known name. */
anima_status anima_world_avatar(const anima_world *world, const char *name, anima_avatar **avatar,
                                anima_error *err);

/* The oldest avatar, or NULL. Follow each avatar's `next` for the rest. */
anima_avatar *anima_world_first_avatar(const anima_world *world);
uint32_t anima_world_avatar_count(const anima_world *world);

/* Whether `test` accepts any avatar of the model, or of an earlier version of it. The avatars of
 * other models cost next to nothing. */
bool anima_world_any_avatar_of(const anima_world *world, const anima_model *model,
                               bool (*test)(const void *context, const anima_avatar *avatar),
                               const void *context);

/* A sweep gives each avatar once, oldest first, and then NULL. Avatars may come, go and be reloaded
 * between the calls. A world has one sweep at a time. */
void anima_world_start_sweep(anima_world *world);
anima_avatar *anima_world_sweep(anima_world *world);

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
