/* The motions stage and the overlays stage.
 *
 * Live2D's runtime mixes each play into the stored result of the last tick, so that a weight acts
 * as a lag and a finished motion leaves its pose behind. Models are tuned to that, and this file
 * does the same for their layers at full weight. Everything else goes through the mixer. */
#include "core/runtime/plays/mixer.h"
#include "core/runtime/serialize.h"
#include "core/runtime/slots.h"
#include "core/runtime/stages/joints_internal.h"

static float own_or(double own_length, double elapsed, float plays)
{
    return own_length >= 0 ? anima_ramp(elapsed, own_length) : plays;
}

static void store_unpacked_curves(const anima_step_context *step, const anima_mix_job *job,
                                  double lap)
{
    const anima_motion *motion = job->motion;
    for (uint32_t i = motion->packed_count; i < motion->curve_count; i++) {
        const anima_bound_curve *bound = &motion->curves[i];
        float x = anima_adjusted_sample(step->model, step->scratch, bound->slot,
                                        (float)anima_curve_value(bound->curve, job->time, lap));
        float weight = bound->direct
                           ? 1
                           : job->weight * own_or(bound->curve->fade_in, job->age, job->in) *
                                 own_or(bound->curve->fade_out, job->remaining, job->out);
        job->row[bound->slot] =
            anima_fit(step->model, bound->slot, anima_mix(job->row[bound->slot], x, weight));
    }
}

static void store_with_face_curves(const anima_step_context *step, const anima_avatar *avatar,
                                   anima_mix_job *job, double lap)
{
    anima_face_curves face =
        anima_face_curves_begin(avatar, job->motion, job->time, lap, step->scratch);
    job->gain = step->scratch->gain;
    job->bias = step->scratch->bias;
    step->kernels->mix(job);
    store_unpacked_curves(step, job, lap);
    anima_face_curves_end(&face, step->scratch);

    float weight = job->weight * job->in * job->out;
    for (int kind = 0; kind < 2; kind++) {
        for (uint32_t i = 0; i < face.ids[kind].count; i++) {
            uint32_t slot = face.ids[kind].slots[i];
            if (!anima_motion_names(job->motion, slot))
                job->row[slot] = anima_fit(step->model, slot,
                                           anima_mix(job->row[slot], face.values[kind], weight));
        }
    }
}

static void store_play(const anima_step_context *step, anima_avatar *avatar, const anima_play *play,
                       double age, double clip_time)
{
    const anima_layer *layer =
        avatar->plays.layers.count ? anima_layer_find(&avatar->plays, play->layer) : NULL;
    if (play->blend || (layer && layer->masked)) {
        anima_mixing mixing = {.avatar = avatar, .scratch = step->scratch, .row = avatar->stored};
        anima_mix_plays(&mixing, play, 1);
        return;
    }
    const anima_motion *motion = play->motion;
    double fading_in = age - play->fade_in_age, remaining = play->end - age;
    anima_mix_job job = {
        .motion = motion,
        .low = step->model->low,
        .high = step->model->high,
        .row = avatar->stored,
        .time = anima_time_in_lap(play, clip_time),
        .loop = play->loop,
        .weight = play->weight,
        .in = anima_ramp(fading_in, play->fade_in),
        .out = anima_ramp(remaining, play->fade_out),
        .age = (float)fading_in,
        .remaining = (float)remaining,
    };
    bool steady = step->block->steady >> anima_lane_in(step, avatar) & 1;
    job.pack_count = steady ? motion->moving_pack_count : motion->pack_count;
    job.own_in =
        motion->longest_fade_in >= 0 && (job.in < 1 || fading_in < motion->longest_fade_in);
    job.own_out =
        motion->longest_fade_out >= 0 && (job.out < 1 || remaining < motion->longest_fade_out);
    double lap = play->loop ? motion->lap : 0;
    if (motion->eyes || motion->lips) {
        store_with_face_curves(step, avatar, &job, lap);
        return;
    }
    step->kernels->mix(&job);
    if (motion->packed_count < motion->curve_count)
        store_unpacked_curves(step, &job, lap);
}

static bool has_events(const anima_plays *plays, const anima_play *play, double age,
                       double clip_time, double rate)
{
    if (play->expired)
        return age >= play->kept_until;
    return clip_time >= play->due_time - ANIMA_INSTANT || age >= play->end - ANIMA_INSTANT ||
           play->displaced ||
           (anima_is_mixed(plays, play) && !play->leaving && anima_fades_out_next(play, age, rate));
}

static bool writes_params(const anima_play *play)
{
    for (uint32_t i = 0; i < anima_leaf_count(play); i++)
        if (anima_leaf(play, i).motion->writes_params)
            return true;
    return false;
}

/* The event phase needs to know where an eventful play was, and updates shown_time itself. */
static void note_progress(const anima_step_context *step, unsigned lane, anima_play *play,
                          double age, double clip_time)
{
    if (has_events(&step->block->avatars[lane].plays, play, age, clip_time, step->rate))
        step->block->eventful |= (anima_lane_set)(1U << lane);
    else
        play->shown_time = clip_time;
}

/* Mixes the plays that belong in the store, and returns whether there are others than overlays. */
static bool store_plays(anima_step_context *step, anima_avatar *avatar)
{
    anima_block *block = step->block;
    anima_plays *plays = &avatar->plays;
    unsigned lane = anima_lane_in(step, avatar);
    bool others = false;
    if (plays->layers.count > 0 && anima_layers_end_tweens(avatar, false))
        anima_stay_awake(step);
    for (uint32_t i = 0; i < plays->count; i++) {
        anima_play *play = &plays->items[i];
        double age = anima_age(step, play->start), clip_time = anima_clip_time(play, age);
        if (play->overlay)
            anima_mark_lane(&block->overlaid, lane, true);
        else if (anima_is_mixed(plays, play))
            others = true;
        else if (!play->expired)
            store_play(step, avatar, play, age, clip_time);
        if (avatar->channels.all.count > 0)
            anima_mark_lane(&block->eventful, lane, true);
        else
            note_progress(step, lane, play, age, clip_time);
        if (writes_params(play))
            anima_mark_lane(&block->driven, lane, true);
        anima_stay_awake(step);
    }
    return others;
}

/* Plays may lie outside their block. This fetches what a tick reads of the first two. */
ANIMA_PREFETCH_INLINE void prefetch_plays(const anima_plays *plays)
{
    anima_prefetch_range(plays->items, 0, sizeof *plays->items + offsetof(anima_play, cut_end));
}

static void mix_into_frame(const anima_step_context *step, anima_avatar *avatar, bool overlays)
{
    unsigned lane = anima_lane_in(step, avatar);
    anima_mixing mixing = {.avatar = avatar,
                           .scratch = step->scratch,
                           .row = avatar->values,
                           .local = avatar->local_joints,
                           .taken = anima_taken_in_lane(step->scratch, step->model, lane)};
    if (lane + 1 < ANIMA_BLOCK)
        mixing.upcoming = mixing.local + anima_joint_stride(step->model);
    if (!overlays && step->next && step->next->occupied >> lane & 1)
        prefetch_plays(&step->next->avatars[lane].plays);
    anima_mix_layers(&mixing, overlays);
}

/* The fast path for a steady loop. False if a curve's own fade or a due event rules it out. */
static bool plan_steady_play(const anima_step_context *step, size_t lane, anima_moving_job *job)
{
    anima_play *play = step->block->avatars[lane].plays.items;
    double age = anima_age(step, play->start), clip_time = anima_clip_time(play, age);
    double fading_in = age - play->fade_in_age;
    const anima_motion *motion = play->motion;
    if (clip_time >= play->due_time - ANIMA_INSTANT || !play->loop ||
        (motion->longest_fade_in >= 0 &&
         (fading_in < play->fade_in || fading_in < motion->longest_fade_in)))
        return false;
    play->shown_time = clip_time;
    /* The play has not reached its seam, so it is still in the lap of its last report. */
    double time = clip_time - (double)play->lap * play->length;
    *job = (anima_moving_job){motion, step->block->stored + lane * step->model->row_size,
                              time > 0 ? time : 0,
                              play->weight * anima_ramp(fading_in, play->fade_in)};
    return true;
}

/* Whether the plays are one in the store and any number of overlays, and move only parameters. */
static bool may_be_steady(const anima_plays *plays)
{
    for (uint32_t i = 0; i < plays->count; i++) {
        const anima_play *play = &plays->items[i];
        if (play->blend || !play->motion->only_packs ||
            (i == 0 ? anima_is_mixed(plays, play) : !play->overlay))
            return false;
    }
    return plays->count > 0 && plays->layers.count == 0;
}

/* Whether the tick that has just mixed its plays leaves the avatar steady. */
static bool is_steady(const anima_step_context *step, const anima_avatar *avatar)
{
    const anima_play *play = avatar->plays.items;
    if (!may_be_steady(&avatar->plays) || play->weight != 1 || play->leaving)
        return false;
    double age = anima_age(step, play->start);
    return age - play->fade_in_age >= fmax(play->fade_in, play->motion->longest_fade_in) &&
           play->end - age >= fmax(play->fade_out, play->motion->longest_fade_out);
}

static void store_all(anima_step_context *step)
{
    anima_block *block = step->block;
    anima_moving_job jobs[ANIMA_BLOCK];
    size_t job_count = 0;
    block->driven &= block->steady;
    block->overlaid &= block->steady;
    for (unsigned i = 0; i < step->count; i++) {
        unsigned lane = anima_lane_in(step, step->avatars[i]);
        anima_prefetch_some(&step->prefetcher);
        if (block->steady >> lane & 1 && plan_steady_play(step, lane, &jobs[job_count])) {
            job_count++;
            continue;
        }
        anima_avatar *avatar = anima_visit(step, lane);
        step->mixing |= (unsigned)store_plays(step, avatar) << i;
        if (i >= step->special_count && is_steady(step, avatar))
            anima_mark_lane(&block->steady, lane, true);
    }
    if (job_count > 0) {
        step->kernels->mix_moving(jobs, job_count, step->model->low, step->model->high,
                                  &step->prefetcher);
        anima_stay_awake(step);
    }
}

static void run_motions(anima_step_context *step)
{
    const anima_model *model = step->model;
    store_all(step);

    /* The store is now saved: from here on, stages write to a copy of it. */
    const anima_block *block = step->block;
    anima_columns posed = anima_columns_of(step, block->occupied & block->posed),
                  others = anima_columns_of(step, block->occupied & ~block->posed);
    step->kernels->copy(&posed, block->stored, model->param_count);
    step->kernels->copy(&others, block->stored, model->row_size);

    /* Joints are posed afresh in every tick, with plays or without. */
    for (unsigned left = model->rig.joint_count > 0 ? (1U << step->count) - 1 : step->mixing; left;
         left &= left - 1)
        mix_into_frame(step, step->avatars[__builtin_ctz(left)], false);
}

/* store_all may have skipped a steady avatar's overlays. Returns the age of the last one. */
static double note_overlays(const anima_step_context *step, unsigned lane)
{
    const anima_plays *plays = &step->block->avatars[lane].plays;
    double age = 0;
    for (anima_play *play = &plays->items[1]; play < plays->items + plays->count; play++) {
        age = anima_age(step, play->start);
        note_progress(step, lane, play, age, anima_clip_time(play, age));
    }
    return age;
}

/* The fast path for an avatar with one overlay. */
static bool plan_overlay(const anima_step_context *step, unsigned lane, anima_lone_job *job)
{
    const anima_block *block = step->block;
    const anima_plays *plays = &block->avatars[lane].plays;
    const anima_play *last = &plays->items[plays->count - 1];
    double age =
        block->steady >> lane & 1 ? note_overlays(step, lane) : anima_age(step, last->start);
    job->row = anima_frame_of(step, lane);
    job->end_slot = block->posed >> lane & 1 ? step->model->param_count : step->model->row_size;
    return (plays->count == 1 || !last[-1].overlay) && plays->layers.count == 0 &&
           step->model->rig.joint_count == 0 && anima_plan_lone_overlay(last, age, job);
}

static void run_overlays(anima_step_context *step)
{
    anima_lone_job jobs[ANIMA_BLOCK];
    size_t job_count = 0;
    unsigned own = step->block->overlaid, next = step->next ? step->next->overlaid : 0;
    for (unsigned lanes = own | next; lanes;) {
        unsigned lane = anima_next_lane(&lanes);
        if (next >> lane & 1)
            prefetch_plays(&step->next->avatars[lane].plays);
        if (!(own >> lane & 1))
            continue;
        if (plan_overlay(step, lane, &jobs[job_count]))
            job_count++;
        else
            mix_into_frame(step, anima_visit(step, lane), true);
    }
    anima_slot_rows slots = anima_slot_rows_of(step->model, step->scratch);
    if (job_count > 0)
        step->kernels->mix_lone(jobs, job_count, &slots);
}

static anima_status start(anima_avatar *avatar, const anima_spawn *spawn, anima_error *err)
{
    (void)err;
    avatar->plays.idles = spawn->idle;
    anima_layers_refresh(avatar);
    anima_plays_want_idle(avatar);
    return ANIMA_OK;
}

static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
{
    ANIMA_TRY(anima_definitions_rebind(rebind, err));
    ANIMA_TRY(anima_layers_rebind(rebind, err));
    return anima_plays_rebind(rebind, err);
}

static void serialize(anima_archive *archive, anima_avatar *avatar)
{
    anima_definitions_serialize(archive, avatar);
    anima_layers_serialize(archive, avatar);
    anima_plays_serialize(archive, avatar);
}

/* A play in the store that ran out on the way leaves its last pose there, as it would have. */
static void skip(anima_avatar *avatar, anima_tick from)
{
    for (uint32_t i = 0; i < avatar->plays.count; i++) {
        anima_play *play = &avatar->plays.items[i];
        anima_play_skip(avatar, play, from);
        if (anima_is_mixed(&avatar->plays, play) || play->leaving || play->expired ||
            anima_seconds_since(avatar, play->start) < play->end)
            continue;
        anima_mixing mixing = {
            .avatar = avatar,
            .scratch = avatar->world->scratch,
            .moment = {.play = play, .time_in_lap = play->length, .sought = true},
            .row = avatar->stored};
        anima_mix_plays(&mixing, play, 1);
    }
    anima_plays_want_idle(avatar);
}

static void release(anima_avatar *avatar)
{
    anima_plays_release(avatar);
    anima_layers_release(avatar);
    anima_definitions_release(avatar);
}

static void note_plays(const anima_avatar *avatar, uint32_t slot, bool overlays,
                       anima_writers *writers)
{
    for (uint32_t i = 0; i < avatar->plays.count; i++) {
        const anima_play *play = &avatar->plays.items[i];
        if (play->overlay == overlays && anima_play_writes(avatar, play, slot))
            anima_note_writer(writers, play->entry->name, play->id);
    }
}

static void motion_writers(const anima_avatar *avatar, uint32_t slot, anima_writers *writers)
{
    note_plays(avatar, slot, false, writers);
}

static void overlay_writers(const anima_avatar *avatar, uint32_t slot, anima_writers *writers)
{
    note_plays(avatar, slot, true, writers);
}

static void skip_play_fade(anima_play *play)
{
    double fade_in = play->fade_in;
    for (uint32_t i = 0; i < anima_leaf_count(play); i++)
        fade_in = fmax(fade_in, anima_leaf(play, i).motion->longest_fade_in);
    play->fade_in_age = -fade_in;
}

/* The newest play owns a channel, and a default state has usually begun before any command. */
static void count_default_states_as_oldest(anima_plays *plays)
{
    for (anima_play *play = plays->items; play < plays->items + plays->count; play++)
        play->turn = play->idle ? play->layer : ANIMA_LAYERS + play->turn;
}

static void skip_fades(anima_avatar *avatar)
{
    anima_layers_end_tweens(avatar, true);
    for (uint32_t i = avatar->plays.count; i-- > 0;)
        if (avatar->plays.items[i].leaving)
            ANIMA_REMOVE(&avatar->plays, i);
    anima_plays_changed(avatar);
    anima_plays_start_idle(avatar);
    count_default_states_as_oldest(&avatar->plays);
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        skip_play_fade(&avatar->plays.items[i]);
}

const anima_stage anima_motions_stage = {.name = "motions",
                                         .run = run_motions,
                                         .start = start,
                                         .rebind = rebind_state,
                                         .serialize = serialize,
                                         .skip = skip,
                                         .skip_fades = skip_fades,
                                         .release = release,
                                         .writers = motion_writers,
                                         .holds = true};

const anima_stage anima_overlays_stage = {
    .name = "overlays", .run = run_overlays, .writers = overlay_writers, .holds = true};
