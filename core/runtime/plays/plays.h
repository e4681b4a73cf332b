/* Plays, which are motions under way, and the layers that they run in.
 *
 * A new play displaces the older plays of its layer, which fade out. A layer with nothing to play
 * falls back to its default state, an idle motion. An overlay is a play that is mixed after the
 * drives. A layer's overlays form a separate list with its own priority: they displace only each
 * other, so the plays beneath them go on untouched. So do its additive plays, which add their
 * clips' difference from the first frame to whatever lies beneath. */
#ifndef ANIMA_RUNTIME_PLAYS_H
#define ANIMA_RUNTIME_PLAYS_H

#include "core/runtime/types.h"

enum { ANIMA_LAYERS = 64, ANIMA_MAX_SPEED = 100 };

typedef enum {
    ANIMA_PRIORITY_NONE,
    ANIMA_PRIORITY_IDLE,
    ANIMA_PRIORITY_NORMAL,
    ANIMA_PRIORITY_FORCE,
} anima_priority;

/* How a play that does not loop finishes. */
typedef enum {
    ANIMA_END_FADE,   /* fades out inside the clip */
    ANIMA_END_LINGER, /* plays to the last key, then fades */
    ANIMA_END_HOLD,   /* stays on the last key until stopped */
    ANIMA_END_YIELD,  /* holds too, but an overlay then gives way to drives */
} anima_ending;

static inline bool anima_ending_holds(anima_ending ending)
{
    return ending == ANIMA_END_HOLD || ending == ANIMA_END_YIELD;
}

/* An age is seconds since `start`, on the world's clock. Clip times count across loops. The tick's
 * fast path for a steady loop reads only the members before `displaced`. */
typedef struct {
    const anima_motion *motion;      /* in a blend, the one with the most weight */
    const struct anima_blend *blend; /* or NULL */
    anima_tick start;
    double anchor_age, anchor_time; /* its clip time was anchor_time at that age */
    double speed;
    double length;     /* of a lap if it loops, else of the clip */
    double shown_time; /* the clip time of the last frame, or of a later seek */
    double due_time;   /* the clip time of its next marker, seam or end */
    int64_t lap;
    double fade_in_age; /* the age at which its fade-in last began */
    double fade_in;
    float weight;
    uint8_t layer;
    bool overlay, loop;
    bool displaced;   /* since the last tick; the next tick will shorten `end` */
    bool expired;     /* past its end, and kept only for a newer play to fade from */
    bool leaving;     /* displaced or stopped */
    bool interrupted; /* by a command, so it will not count as finished */
    bool idle;        /* started as its layer's default state */
    uint8_t priority; /* an anima_priority: its layer's, which the newest play set */
    uint8_t ending;   /* an anima_ending */
    bool sought;      /* a seek has moved it */
    bool additive;
    uint32_t next_marker;
    /* Its order among plays with the same `start`, which ids from two worlds would not give. */
    uint32_t turn;
    double end; /* the age at which its fade-out ends; infinite if it has none */
    double fade_out;
    double cut_end;    /* the age by which displacing or stopping ends it; else infinite */
    double kept_until; /* the age until which a newer play is fading in over it */
    double linger;     /* seconds that it outlasts its last key; a stop keeps this */
    uint64_t id;
    const anima_playlist *playlist;
    const anima_entry *entry;
} anima_play;

/* Plays displace each other within a list. Lists are numbered in the order in which they mix, and
 * a layer's default state is in its first. */
static inline unsigned anima_play_list(uint32_t layer, bool overlay, bool additive)
{
    return 2 * ((overlay ? ANIMA_LAYERS : 0) + layer) + additive;
}

static inline unsigned anima_list_of(const anima_play *play)
{
    return anima_play_list(play->layer, play->overlay, play->additive);
}

/* A gradual change of a layer's weight. Its duration is 0 once it is over. */
typedef struct {
    float from;
    anima_tick start;
    anima_transition transition;
} anima_layer_tween;

typedef struct {
    uint32_t index;
    float weight;               /* where any tween ends */
    const anima_playlist *idle; /* its default state, or NULL */
    /* If masked, it writes only these parameters, and these joints with their subtrees. */
    bool masked;
    anima_slots mask_params, mask_joints;
    anima_layer_tween tween; /* the runtime's own: commands ignore it */
} anima_layer;

/* Most avatars never have more plays than fit in `room`, which saves the tick a cache miss. */
enum { ANIMA_INLINE_PLAYS = 2 };

typedef struct {
    anima_play *items; /* by list, oldest first */
    uint32_t count, capacity;
    anima_play room[ANIMA_INLINE_PLAYS];
    ANIMA_LIST(anima_layer) layers; /* those that anima_layer_set has touched, in order */
    uint32_t first_mixed_layer;     /* from this one up, weights are true proportions */
    uint32_t unbound_count;
    bool idles; /* layer 0 falls back to the model's idle group, unless it has one of its own */
    uint32_t curves; /* the most that its plays can cost a tick: see workload.c */
} anima_plays;

typedef struct {
    const anima_playlist *playlist; /* from anima_avatar_playlist */
    uint64_t id;                    /* from anima_world_new_play_id, or 0 for a new one */
    uint32_t layer;                 /* below ANIMA_LAYERS */
    anima_priority priority;
    anima_ending ending;
    bool loop, overlay;
    double time;              /* the clip time of its first frame */
    double speed;             /* 0 to ANIMA_MAX_SPEED */
    float weight;             /* 0 to 1 */
    double fade_in, fade_out; /* or ANIMA_UNSET */
    bool displaces;           /* it starts whatever its layer's priority, and then sets its own */
    const anima_entry *entry; /* one of the playlist's, or NULL to pick at random */
    bool additive;
} anima_play_request;

#define ANIMA_DEFAULT_PLAY                                                                         \
    ((anima_play_request){.priority = ANIMA_PRIORITY_FORCE,                                        \
                          .speed = 1,                                                              \
                          .weight = 1,                                                             \
                          .fade_in = ANIMA_UNSET,                                                  \
                          .fade_out = ANIMA_UNSET})

/* Starts a play. Being outranked on priority is not an error: *play is then NULL. The pointer lasts
 * until the next command. */
anima_status anima_play_start(anima_avatar *avatar, const anima_play_request *request,
                              const anima_play **play, anima_error *err);

/* Which plays a command means: the one with `id`, or with id 0 those of `layer`, overlays too. */
typedef struct {
    uint64_t id;
    uint32_t layer; /* or ANIMA_EVERY_LAYER */
} anima_play_choice;

#define ANIMA_EVERY_LAYER UINT32_MAX

bool anima_play_is_chosen(const anima_play *play, anima_play_choice choice);
const anima_play *anima_play_find(const anima_avatar *avatar, uint64_t id); /* or NULL */

/* anima_play_stop, anima_play_set_speed and anima_play_seek count the plays that they change. When
 * choosing by layer, the last two skip plays that are leaving. A stop with a fade of 0 takes effect
 * at once, and ANIMA_UNSET uses each play's own fade. */
uint32_t anima_play_stop(anima_avatar *avatar, anima_play_choice choice, double fade_out);
uint32_t anima_play_set_speed(anima_avatar *avatar, anima_play_choice choice, double speed);

/* Refuses a speed at which a chosen play would pass more markers and seams than a tick sends. */
anima_status anima_play_check_speed(const anima_avatar *avatar, anima_play_choice choice,
                                    double speed, anima_error *err);

/* A seek reports the channel edges that it passes, but no markers. It is refused if it would pass
 * more edges than the limit. */
anima_status anima_play_seek(anima_avatar *avatar, anima_play_choice choice, double time,
                             uint32_t *changed, anima_error *err);

/* The share of a play's `weight` that its fades left in the newest frame. */
float anima_play_presence(const anima_avatar *avatar, const anima_play *play);

/* A layer's settings, or the defaults if it has never been set. The arrays are borrowed. */
anima_layer anima_layer_get(const anima_avatar *avatar, uint32_t index);

/* Replaces all of a layer's settings; start from anima_layer_get. */
anima_status anima_layer_set(anima_avatar *avatar, const anima_layer *layer, anima_error *err);

/* As anima_layer_set, but the weight moves from where it is now to the new value. */
anima_status anima_layer_tween_to(anima_avatar *avatar, const anima_layer *layer,
                                  anima_transition transition, anima_error *err);

/* Stops layer 0 from falling back to the model's idle group. A humanoid keeps its posture. */
void anima_layer_drop_models_idle(anima_avatar *avatar);

/* A layer's weight as it stands `ago` seconds before the coming tick. */
float anima_layer_weight(const anima_avatar *avatar, const anima_layer *layer, double ago);

/* Starts a layer's default state now, with the entry named `motion`. Does nothing if the layer is
 * busy or has no such entry; the default state then starts by itself when it can. */
anima_status anima_layer_resume_idle(anima_avatar *avatar, uint32_t layer, const char *motion,
                                     double time, double speed, anima_error *err);

/* Calls `visit` once for each parameter or joint that playing motions name and the model lacks. */
void anima_plays_unbound(const anima_avatar *avatar, void (*visit)(void *context, const char *id),
                         void *context);

#endif
