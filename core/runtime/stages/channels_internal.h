/* What the files about channels, their edges and props share. For the runtime's own files. */
#ifndef ANIMA_CORE_RUNTIME_STAGES_CHANNELS_INTERNAL_H
#define ANIMA_CORE_RUNTIME_STAGES_CHANNELS_INTERNAL_H

#include "core/runtime/plays/mixer.h"

/* channels.c */

/* Who gives a channel its value now. */
typedef struct {
    const anima_play *play; /* NULL if nobody does */
    const anima_motion *motion;
    const anima_curve *curve; /* or else NULL and */
    const anima_track *track;
} anima_channel_owner;

/* Where in its motion the owner is at a clip time. It stops at the end, as edges do. */
static inline double anima_owner_time(anima_channel_owner owner, double clip_time)
{
    return fmin(anima_time_in_lap(owner.play, clip_time), owner.play->length) *
           anima_pace_in(owner.play, owner.motion);
}

/* What one play, which may be NULL, has to say about the channel, whether it owns it or not. */
anima_channel_owner anima_channel_in_play(const anima_avatar *avatar, const anima_channel *channel,
                                          const anima_play *play);
anima_channel_owner anima_channel_owner_of(const anima_avatar *avatar,
                                           const anima_channel *channel);

/* Adds the channels of a motion, or of a playlist's, to the avatar's: all of them or none. */
anima_status anima_channels_admit(anima_avatar *avatar, const anima_motion *motion,
                                  anima_error *err);
anima_status anima_channels_admit_playlist(anima_avatar *avatar, const anima_playlist *playlist,
                                           anima_error *err);

/* Takes back those admitted since there were `count`, for a command that then failed. */
void anima_channels_roll_back(anima_avatar *avatar, uint32_t count);

/* Drops the channels that were added to a playlist which is going away. */
void anima_channels_forget(anima_avatar *avatar, const anima_playlist *playlist);

/* As anima_channel_find, and also refuses one that is not a number or a boolean. */
anima_status anima_channel_find_scalar(const anima_avatar *avatar, const char *name,
                                       uint32_t *index, anima_error *err);

/* triggers.c */

/* A trigger that takes the channel as it finds it, with no edge for that. */
anima_trigger anima_trigger_new(const anima_avatar *avatar, const anima_channel *channel,
                                double threshold);

/* Call after the avatar's plays and added channels have been serialized. */
void anima_trigger_serialize(anima_archive *archive, const anima_avatar *avatar,
                             anima_trigger *trigger);

/* Call when curves are replaced, since new keys may come to lie where the old ones did. */
void anima_triggers_invalidate(anima_avatar *avatar);

/* After a tick, and before the plays' own report: follows each watch and prop through it. */
void anima_channels_report(anima_avatar *avatar);

/* Before a play seeks: checks that it would cross few enough edges, and then reports them. */
anima_status anima_triggers_check_seek(const anima_avatar *avatar, const anima_play *play,
                                       double time, anima_error *err);
void anima_triggers_seek(anima_avatar *avatar, const anima_play *play, double time);

/* props.c */

/* Takes or lets go of the prop, with its joint as it stood at that moment. */
void anima_prop_grip(anima_avatar *avatar, anima_prop *prop, bool held, anima_moment moment);

/* After anima_channels_report: puts each prop where the frame shows it. */
void anima_props_report(anima_avatar *avatar);

#endif
