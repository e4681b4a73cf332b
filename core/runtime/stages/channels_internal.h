/* What channels.c, triggers.c and props.c share with each other and with the plays. */
#ifndef ANIMA_CORE_RUNTIME_STAGES_CHANNELS_INTERNAL_H
#define ANIMA_CORE_RUNTIME_STAGES_CHANNELS_INTERNAL_H

#include "core/runtime/plays/mixer.h"

/* channels.c */

/* The play and the curve or track that give a channel its value now. */
typedef struct {
    const anima_play *play; /* NULL if the channel has no owner */
    const anima_motion *motion;
    const anima_curve *curve; /* NULL if `track` is set */
    const anima_track *track;
} anima_channel_owner;

/* The time in the owner's motion at a clip time of its play. It stops at the end, as edges do. */
static inline double anima_owner_time(anima_channel_owner owner, double clip_time)
{
    return fmin(anima_time_in_lap(owner.play, clip_time), owner.play->length) *
           anima_pace_in(owner.play, owner.motion);
}

/* The curve or track that one play has for the channel, whether or not that play owns the channel.
 * `play` may be NULL. */
anima_channel_owner anima_channel_in_play(const anima_avatar *avatar, const anima_channel *channel,
                                          const anima_play *play);
anima_channel_owner anima_channel_owner_of(const anima_avatar *avatar,
                                           const anima_channel *channel);

/* These add the channels of a motion, or of a playlist's motions, to the avatar's: all or none. */
anima_status anima_channels_admit(anima_avatar *avatar, const anima_motion *motion,
                                  anima_error *err);
anima_status anima_channels_admit_playlist(anima_avatar *avatar, const anima_playlist *playlist,
                                           anima_error *err);

/* As anima_channels_admit_playlist, for a playlist that is about to play. It also refuses one with
 * too many curves. */
anima_status anima_channels_admit_play(anima_avatar *avatar, const anima_playlist *playlist,
                                       anima_error *err);

/* Removes the channels that were added since there were `count`, for a command that then failed. */
void anima_channels_roll_back(anima_avatar *avatar, uint32_t count);

/* Drops the channels that were added to a playlist which is going away. */
void anima_channels_forget(anima_avatar *avatar, const anima_playlist *playlist);

/* As anima_channel_find, and also refuses one that is not a number or a boolean. */
anima_status anima_channel_find_scalar(const anima_avatar *avatar, const char *name,
                                       uint32_t *index, anima_error *err);

/* triggers.c */

/* Makes a trigger that starts in the channel's present state, without an edge. */
anima_trigger anima_trigger_new(const anima_avatar *avatar, const anima_channel *channel,
                                double threshold);

/* Call after the avatar's plays and added channels have been serialized. */
void anima_trigger_serialize(anima_archive *archive, const anima_avatar *avatar,
                             anima_trigger *trigger);

/* Makes triggers forget which curves they follow. Call it when curves are replaced, since new keys
 * may be allocated where the old keys were. */
void anima_triggers_invalidate(anima_avatar *avatar);

/* In the event phase, before anima_plays_report: follows each watch and prop through the tick. With
 * `skips` they jump to its end, without edges. */
void anima_channels_report(anima_avatar *avatar, bool skips);

/* Adds the edges that anima_channels_report is about to pass. It searches a long stretch of a curve
 * only while *keys_left allows, and otherwise takes each key for an edge's work. */
void anima_channels_tally(anima_avatar *avatar, double *keys_left, anima_event_tally *tally);

/* Call these before plays seek. The first refuses a seek that would cross too many edges, and the
 * second reports the edges of one play. */
anima_status anima_triggers_admit_seek(anima_avatar *avatar, anima_play_choice choice, double time,
                                       anima_error *err);
void anima_triggers_seek(anima_avatar *avatar, const anima_play *play, double time);

/* props.c */

/* Picks up or puts down the prop, with its joint as it stood at that moment. */
void anima_prop_grip(anima_avatar *avatar, anima_prop *prop, bool held, anima_moment moment);

/* After anima_channels_report: puts each prop where the frame shows it. With `skips`, props
 * are picked up and put down by this frame alone. */
void anima_props_report(anima_avatar *avatar, bool skips);

#endif
