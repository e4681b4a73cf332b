/* A play's position in time, and what the files in this folder share with the rest of the
 * runtime. */
#ifndef ANIMA_CORE_RUNTIME_PLAYS_PLAYS_INTERNAL_H
#define ANIMA_CORE_RUNTIME_PLAYS_PLAYS_INTERNAL_H

#include "core/runtime/stage.h"

/* A play's clip time at an age, in seconds counted across loops. */
static inline double anima_clip_time(const anima_play *play, double age)
{
    return play->anchor_time + (age - play->anchor_age) * play->speed;
}

/* The number of the lap that holds a clip time, counted from 0. */
static inline int64_t anima_lap_at(double clip_time, double length)
{
    double laps = clip_time / length + 1e-9;
    int64_t lap = (int64_t)laps;
    return (double)lap > laps ? lap - 1 : lap;
}

static inline double anima_time_in_lap(const anima_play *play, double clip_time)
{
    if (play->loop)
        clip_time -= (double)anima_lap_at(clip_time, play->length) * play->length;
    return clip_time > 0 ? clip_time : 0;
}

/* A motion's own length in this play: a lap of it, or all of it. */
static inline double anima_length_in(const anima_play *play, const anima_motion *motion)
{
    return play->loop ? motion->lap : motion->duration;
}

/* Seconds of a motion for each second of the play: in a blend, all share one phase. */
static inline double anima_pace_in(const anima_play *play, const anima_motion *motion)
{
    return play->blend && play->length > 0 ? anima_length_in(play, motion) / play->length : 1;
}

/* The motions of a play, heaviest first. */
static inline uint32_t anima_leaf_count(const anima_play *play)
{
    return play->blend ? play->blend->leaf_count : 1;
}

static inline anima_blend_leaf anima_leaf(const anima_play *play, uint32_t index)
{
    return play->blend ? play->blend->leaves[index] : (anima_blend_leaf){play->motion, 1};
}

/* NULL if the playlist is NULL, or has no such entry. */
const anima_entry *anima_entry_named(const anima_playlist *playlist, const char *name);

/* True if the mixer blends the play after the store is saved; false if it writes to the store. */
static inline bool anima_is_mixed(const anima_plays *plays, const anima_play *play)
{
    return play->overlay || play->additive || play->layer >= plays->first_mixed_layer;
}

static inline bool anima_same_list(const anima_play *a, const anima_play *b)
{
    return anima_list_of(a) == anima_list_of(b);
}

/* The share of a play's weight that its own fades leave at an age. */
static inline float anima_presence_at(const anima_play *play, double age)
{
    return anima_ramp(age - play->fade_in_age, play->fade_in) *
           anima_ramp(play->end - age, play->fade_out);
}

/* Whether a play is in its final fade-out. That is never so in its first half, however long the
 * fade. */
static inline bool anima_is_fading_out(const anima_play *play, double age)
{
    double remaining = play->end - age;
    return remaining <= play->fade_out && remaining <= age;
}

/* Whether a play will be fading out by the next tick, so that a default state must start then. */
static inline bool anima_fades_out_next(const anima_play *play, double age, double rate)
{
    return anima_is_fading_out(play, age + 1 / rate);
}

/* timeline.c */

/* Updates a play's motion and length from its blend, and keeps its phase. */
void anima_play_follow_blend(const anima_avatar *avatar, anima_play *play);

/* Sets a play's clip time for the coming frame, and moves its end and its next marker to suit. */
void anima_play_place(const anima_avatar *avatar, anima_play *play, double time);

/* Works out `end` and `due_time` after a change to anything that they follow from. */
void anima_play_schedule(anima_play *play);

/* As anima_emit, and also fills in the event's play, motion and layer. */
void anima_play_emit(const anima_avatar *avatar, const anima_play *play, anima_event event,
                     double ago);

/* Call after the world has jumped from a tick. Passes the skipped markers and seams without
 * events. */
void anima_play_skip(const anima_avatar *avatar, anima_play *play, anima_tick from);

/* In the event phase: sends the markers, seams and ends that the tick passed, and drops ended
 * plays. With `skips` it sends only the ends. */
void anima_plays_report(anima_avatar *avatar, bool skips);

/* Adds the markers and seams that anima_plays_report is about to pass. */
void anima_plays_tally(const anima_avatar *avatar, anima_event_tally *tally);

/* plays.c */

/* Reserves room for `extra` more plays, and for each default state to start without allocating. */
bool anima_plays_reserve(anima_plays *plays, uint32_t extra);

/* Starts a play for which there is room. */
anima_play *anima_plays_add(anima_avatar *avatar, const anima_play_request *request, bool idle);

/* Begins a play's fade-out, because another takes its place or it is stopped. */
void anima_play_fade_out(anima_avatar *avatar, anima_play *play);

/* Moves each play that would never end to the newest version of its defined motion. */
void anima_plays_follow_definitions(anima_avatar *avatar);

/* Call after plays have come, gone or changed their motions. */
void anima_plays_changed(anima_avatar *avatar);
void anima_plays_release(anima_avatar *avatar);
void anima_plays_serialize(anima_archive *archive, anima_avatar *avatar);
anima_status anima_plays_rebind(const anima_rebind *rebind, anima_error *err);

/* After a reload: sends motion.interrupted for each play that `from` had and `to` could not
 * keep. */
void anima_plays_report_lost(const anima_avatar *from, const anima_avatar *to);

/* playback_commands.c */

/* Whether a seek or a change of speed with this choice applies to the play. */
bool anima_play_is_steered(const anima_play *play, anima_play_choice choice);

/* workload.c */

/* Refuses a play of this entry if it alone would pass more markers and seams than a tick sends. */
anima_status anima_check_event_rate(const anima_avatar *avatar, const anima_entry *entry, bool loop,
                                    double speed, anima_error *err);

/* Refuses if the avatar would play too many curves: as it stands, but with a play of `more` (or
 * NULL) and with `more_channels`. It never refuses as many as anima_count_curves last counted. */
anima_status anima_check_curves(const anima_avatar *avatar, const anima_playlist *more,
                                uint32_t more_channels, anima_error *err);

/* Brings the avatar's and the world's counts of curves and of unbound ids up to date. */
void anima_count_curves(anima_avatar *avatar);
void anima_uncount_curves(anima_avatar *avatar); /* for an avatar that is being freed */

/* layers.c */

const anima_layer *anima_layer_find(const anima_plays *plays, uint32_t index); /* or NULL */

/* Has the next step check whether a layer should fall back to its default state. */
void anima_plays_want_idle(anima_avatar *avatar);
void anima_plays_start_idle(anima_avatar *avatar);
void anima_layers_refresh(anima_avatar *avatar); /* works out first_mixed_layer */

/* Ends the tweens that are over by this tick, or with `all` every one. True if any goes on. */
bool anima_layers_end_tweens(anima_avatar *avatar, bool all);
void anima_layers_release(anima_avatar *avatar);
void anima_layers_serialize(anima_archive *archive, anima_avatar *avatar);
anima_status anima_layers_rebind(const anima_rebind *rebind, anima_error *err);

/* definitions.c and blends.c */

/* Finds the definition, or else adds an empty one. Drop that again if it cannot be filled. */
anima_status anima_definition_open(anima_avatar *avatar, const char *name,
                                   anima_definition **definition, anima_error *err);
void anima_definition_drop(anima_avatar *avatar, anima_definition *definition);

/* The playlist of the same name after a reload. *to is NULL if it is gone, which is no error. */
anima_status anima_playlist_rebind(const anima_rebind *rebind, const anima_playlist *from,
                                   const anima_playlist **to, anima_error *err);

/* After a reload: the new binding of the defined motion that an old play was on. NULL if the play
 * was not on a defined motion. */
const anima_motion *anima_rebound_version(const anima_avatar *to, const anima_play *play);

/* Recomputes the weights of every blend, and updates the plays of blends to match. */
void anima_blends_refresh(anima_avatar *avatar);
void anima_blends_serialize(anima_archive *archive, anima_avatar *avatar);
anima_status anima_blends_rebind(const anima_rebind *rebind, anima_error *err);
void anima_definitions_release(anima_avatar *avatar);
void anima_definitions_serialize(anima_archive *archive, anima_avatar *avatar);
anima_status anima_definitions_rebind(const anima_rebind *rebind, anima_error *err);

#endif
