/* Looks through a clip's tracks. */
#include "core/model/clip.h"

bool anima_clip_has_tracks(const anima_clip *clip, anima_track_target target)
{
    for (uint32_t i = 0; i < clip->track_count; i++)
        if (clip->tracks[i].target == target)
            return true;
    return false;
}

bool anima_clip_without_joints(const anima_clip *clip, size_t room, anima_arena *arena,
                               anima_clip *copy)
{
    for (uint32_t i = 0; i < clip->track_count; i++)
        room += clip->tracks[i].target == ANIMA_TRACK_CHANNEL;
    *copy = *clip;
    copy->track_count = 0;
    copy->tracks = ANIMA_NEW(arena, anima_track, room);
    for (uint32_t i = 0; copy->tracks && i < clip->track_count; i++)
        if (clip->tracks[i].target == ANIMA_TRACK_CHANNEL)
            copy->tracks[copy->track_count++] = clip->tracks[i];
    return copy->tracks != NULL;
}
