/* The members of a world, which only the runtime's own files may use. */
#ifndef ANIMA_RUNTIME_WORLD_STATE_H
#define ANIMA_RUNTIME_WORLD_STATE_H

#include "core/runtime/avatar_pool.h"
#include "core/runtime/scratch.h"
#include "core/runtime/world.h"

enum { ANIMA_MAX_HELD_EVENTS = 512, ANIMA_MAX_STAGES = 32 };

struct anima_world {
    anima_world_config config;
    const anima_kernels *kernels;
    const anima_stage *stages[ANIMA_MAX_STAGES + 1]; /* in the order of a tick; ends with NULL */
    uint32_t stage_count;
    size_t state_offsets[ANIMA_MAX_STAGES]; /* of each stage, in an avatar's `stage_states` */
    size_t state_size;                      /* of those states together, in bytes */
    anima_tick tick;
    anima_scratch *scratch; /* one for each worker; commands use the first */
    ANIMA_LIST(anima_block *) blocks;
    ANIMA_LIST(anima_avatar_pool *) pools;
    LIST_HEAD(, anima_avatar_pool) outdated_pools; /* replaced in `pools`, but not yet empty */
    anima_names pool_names, avatar_names;
    const anima_names *model_aliases; /* the host's, or NULL */
    anima_avatar *first_avatar, *last_avatar;
    anima_avatar *next_swept;
    uint64_t last_avatar_id, last_play_id, last_stamp, revision;
    size_t defined_bytes; /* the memory of all avatars' defined motions and blends */
    uint32_t unbound_count;
    uint64_t extra_curves; /* in use, of the limit of that name */
    bool waives_workload;
    double seek_work; /* of the seeks since the last step, as in anima_event_tally */
    bool wants_idle;  /* some block has a lane in `wants_idle` */
    bool holding;
    struct {
        bool active;
        bool wants_idle;
        anima_tick present;
        uint32_t first_block; /* earlier blocks wait in the present; 0 unless rewound */
    } rewind;
    uint32_t held_count;
    anima_event held[ANIMA_MAX_HELD_EVENTS]; /* the events of one avatar, in order of time */
};

/* The seconds from the tick `since` to the one that is being computed, or is next. */
static inline double anima_seconds_since(const anima_avatar *avatar, anima_tick since)
{
    return (double)(avatar->world->tick - since) / avatar->world->config.rate;
}

/* Returns a number that this world has not given before, and never 0. A large piece of an avatar's
 * state gets one when it is made, so that a host can tell at a glance whether it has changed. */
static inline uint64_t anima_new_stamp(const anima_avatar *avatar)
{
    return ++avatar->world->last_stamp;
}

/* Sends an event that happened `ago` seconds before the current tick, filling in its avatar and
 * time. While the world is `holding`, events are sorted and wait for anima_send_held_events. */
void anima_emit(const anima_avatar *avatar, anima_event event, double ago);
void anima_send_held_events(anima_world *world);

/* The last phase of a step: sends the events of the avatars that the stages marked as eventful. */
void anima_run_event_phase(anima_world *world);

/* Charges `work` for a seek of this avatar, or refuses it if this tick's seeks have had their fill.
 * A seek that goes ahead then calls anima_add_event_load. */
anima_status anima_charge_seek(anima_avatar *avatar, double work, anima_error *err);
void anima_add_event_load(anima_avatar *avatar, double work);

/* Fills in a new world's stages from its config. */
anima_status anima_world_order_stages(anima_world *world, anima_error *err);

/* Puts the avatar in the world's list and its table of names: in place of `old`, or at the end if
 * `old` is NULL. False when memory runs out, which cannot happen with an `old`. */
bool anima_world_register(anima_avatar *avatar, anima_avatar *old);

/* Fails if `count` has reached `limit`, so that there is no room for one more of `things`. */
anima_status anima_check_limit(uint32_t count, uint32_t limit, const char *things,
                               anima_error *err);

#endif
