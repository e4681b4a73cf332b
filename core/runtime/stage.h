/* What a stage of the tick is, and what stages share. For the runtime's own files. */
#ifndef ANIMA_RUNTIME_STAGE_H
#define ANIMA_RUNTIME_STAGE_H

#include "core/runtime/explain.h"
#include "core/runtime/world_state.h"

#include <math.h>
#include <string.h>

/* One block on its way through one tick.
 *
 * Most avatars of a crowd are plain: they use only plays in the store, expressions and the
 * standard settings of each stage. Stages have quick ways with those, which give the same bits. */
typedef struct {
    anima_block *block;
    const anima_model *model;
    anima_prefetcher fetcher;
    anima_avatar *avatars[ANIMA_BLOCK]; /* the special ones, then the plain ones */
    unsigned special_count, count;
    unsigned plain; /* their lanes */
    unsigned fresh; /* the lanes whose gist may be out of date */
    anima_tick tick;
    double rate;
    const anima_kernels *kernels;
    anima_scratch *scratch;
    anima_tick wake;  /* the first tick that may differ from this one; stages bring it forward */
    unsigned mixing;  /* a bit for each of `avatars` that has plays to mix after the save */
    unsigned holding; /* a bit for each of `avatars` that has a row in scratch->held */
} anima_step_context;

/* As avatar->lane, which lies in memory that the tick does not otherwise read. */
static inline unsigned anima_lane_in(const anima_step_context *batch, const anima_avatar *avatar)
{
    return (unsigned)(avatar - batch->block->avatars);
}

/* Takes the first of some lanes out of the set. */
static inline unsigned anima_next_lane(unsigned *lanes)
{
    unsigned lane = (unsigned)__builtin_ctz(*lanes);
    *lanes &= *lanes - 1;
    return lane;
}

static inline void anima_mark_lane(anima_lane_set *lanes, unsigned lane, bool member)
{
    *lanes = (anima_lane_set)((*lanes & ~(1U << lane)) | (unsigned)member << lane);
}

/* For a stage that needs more than the gist. The next tick will fetch this avatar early. */
static inline anima_avatar *anima_visit(const anima_step_context *batch, unsigned lane)
{
    batch->block->visited |= (anima_lane_set)(1U << lane);
    return &batch->block->avatars[lane];
}

static inline anima_columns anima_columns_of(anima_step_context *batch, unsigned lanes)
{
    return (anima_columns){.rows = batch->block->values,
                           .low = batch->model->low,
                           .high = batch->model->high,
                           .row_size = batch->model->row_size,
                           .lanes = lanes,
                           .fetcher = &batch->fetcher};
}

/* Says that the next tick may differ from this one. */
static inline void anima_stay_awake(anima_step_context *batch)
{
    batch->wake = batch->tick + 1;
}

static inline double anima_age(const anima_step_context *batch, anima_tick since)
{
    return (double)(batch->tick - since) / batch->rate;
}

/* How much of a slot breath and look may still move, which is what no drive has overwritten. */
static inline float anima_undriven_share(const anima_step_context *batch, unsigned index,
                                         uint32_t slot)
{
    if (!(batch->holding >> index & 1))
        return 1;
    return 1 - batch->scratch->held[(size_t)index * batch->model->row_size + slot];
}

typedef struct {
    anima_writer *items;
    size_t count, capacity;
} anima_writers;

static inline void anima_note_writer(anima_writers *writers, const char *name, uint64_t play)
{
    if (writers->count < writers->capacity)
        writers->items[writers->count++] = (anima_writer){name, play};
}

/* An avatar on its way to a reloaded model. The maps give ANIMA_NO_SLOT for what is gone. */
typedef struct {
    const anima_avatar *from;
    anima_avatar *to; /* fresh from anima_pool_alloc_avatar */
    const uint32_t *slot_map, *joint_map;
} anima_rebind;

/* Only `name` and `run` are needed. */
typedef struct {
    const char *name;
    /* May run on any thread: it writes only to the block and the scratch. */
    void (*run)(anima_step_context *batch);
    /* For a new avatar. */
    anima_status (*start)(anima_avatar *avatar, const anima_spawn *spawn, anima_error *err);
    /* Copies its state by name, leaving the old avatar whole. */
    anima_status (*carry)(const anima_rebind *carry, anima_error *err);
    /* Writes all its state, or reads it into an avatar fresh from anima_pool_alloc_avatar, for the
     * same model. A stage that has `carry` has this too: see travel.h. */
    void (*travel)(anima_archive *wire, anima_avatar *avatar);
    /* The world has jumped from that tick. Only for what would otherwise make up for each one. */
    void (*skip)(anima_avatar *avatar, anima_tick from);
    /* Frees what it owns, even after `start`, `carry` or `travel` failed or never ran. */
    void (*release)(anima_avatar *avatar);
    /* Whether this stage keeps the avatar from being plain. Asked after each command. */
    bool (*is_special)(const anima_avatar *avatar);
    /* Every stage that writes rows has this. */
    void (*writers)(const anima_avatar *avatar, uint32_t slot, anima_writers *writers);
    bool holds; /* see anima_stage_holds */
} anima_stage;

/* The order of a tick, from tick.c. */
extern const anima_stage *const anima_stages[];
extern const size_t anima_stage_count;

extern const anima_stage anima_store_stage, anima_motions_stage, anima_drives_stage,
    anima_overlays_stage, anima_blink_stage, anima_expressions_stage, anima_look_stage,
    anima_breath_stage, anima_physics_stage, anima_lipsync_stage, anima_pose_stage,
    anima_pins_stage, anima_face_stage, anima_joints_stage, anima_channels_stage, anima_props_stage;

/* Notes the rows of the batch's traced avatars after a stage. */
void anima_trace_stage(const anima_step_context *batch, size_t stage);

/* For a new avatar: gives it what its model's .vtube.json has saved. */
anima_status anima_apply_vtube_start(anima_avatar *avatar, anima_error *err);

/* For a draft: skips every fade that has begun, or that its first tick would begin. */
void anima_skip_fades(anima_avatar *avatar);
void anima_pose_skip_fades(anima_avatar *avatar);

/* Keeps physics in phase through a tick that the block sleeps through. */
void anima_physics_rest(anima_block *block, double rate);

/* How much of a block's physics state a tick uses, from its start, in anima_lanes. */
size_t anima_physics_busy_size(const anima_model *model, double rate);

/* Each fills in those of the standard ids that the model has, and counts them. */
uint32_t anima_standard_waves(const anima_model *model, double rate, anima_breath_wave *waves);
uint32_t anima_standard_look_terms(const anima_model *model, anima_look_term *terms);

/* UseBreathing: writes the swept parameters of the batch's avatars, and says if a slot is one. */
void anima_breath_sweep(anima_step_context *batch);
bool anima_breath_sweeps(const anima_avatar *avatar, uint32_t slot);

void anima_joints_rest(const anima_rig *rig, anima_transform *local);

/* From its local joints to those in model space. */
void anima_joints_resolve(anima_avatar *avatar, anima_scratch *scratch);

/* One part of a transform, and the same moved toward `value` by a weight from 0 to 1. */
const float *anima_transform_part(const anima_transform *transform, anima_track_path path);
void anima_transform_mix_part(anima_transform *transform, anima_track_path path, const float *value,
                              float weight);

/* As anima_drive_release, for one drive. */
bool anima_drive_fade_out(anima_drive *drive, const anima_slots *only, double fade, double rate);
anima_status anima_drives_rebind(const anima_rebind *carry, anima_error *err);
void anima_drives_release(anima_avatar *avatar);

/* Applies the pins or the other drives, as they stand, to a set of local joints. */
void anima_drives_move_joints(const anima_avatar *avatar, bool pins, anima_transform *local);
bool anima_drives_hold(const anima_avatar *avatar, uint32_t slot);

/* How much of a slot, or of one part of a joint, drives other than pins overwrite: from 0 to 1. */
float anima_drives_share(const anima_avatar *avatar, uint32_t slot);
float anima_drives_joint_share(const anima_avatar *avatar, uint32_t joint, anima_track_path path);

/* Moves a place by each drive's offset and zoom. Returns whether any drive has them. */
bool anima_drives_move_place(const anima_avatar *avatar, anima_place *place);

/* These never allocate, so a tick may call them. `fade` may be ANIMA_UNSET. */
void anima_expression_fade_out(const anima_avatar *avatar, anima_active_expression *worn,
                               double fade);
void anima_mood_end(anima_avatar *avatar, double fade);
float anima_toggle_weight(const anima_active_expression *toggle, double age);
anima_status anima_expressions_rebind(const anima_rebind *carry, anima_error *err);
void anima_expressions_release(anima_avatar *avatar);

/* A copy on the heap, through `map` if that is not NULL. False when memory runs out.
 * Even an empty copy has `slots`, but `from` with none gives a copy with none. */
bool anima_slots_copy(anima_slots *to, anima_slots from, const uint32_t *map);

/* Frees *ids and puts a copy of `with` there. With NULL it does nothing. */
anima_status anima_slots_replace(anima_slots *ids, const anima_slots *with, anima_error *err);
float anima_wrap(float x, float low, float high);

/* Brings x into the slot's range. Every write to a row goes through this. */
static inline float anima_fit(const anima_model *model, uint32_t slot, float x)
{
    if (model->any_repeats && slot < model->param_count && model->params[slot].repeats)
        return anima_wrap(x, model->low[slot], model->high[slot]);
    return anima_clamp(x, model->low[slot], model->high[slot]);
}

/* v with x added, multiplied in or put in its place, by a weight from 0 to 1. */
static inline float anima_blended(anima_blend_mode blend, float v, float x, float weight)
{
    if (blend == ANIMA_ADD)
        return v + x * weight;
    return blend == ANIMA_MULTIPLY ? v * anima_mix(1, x, weight) : anima_mix(v, x, weight);
}

#endif
