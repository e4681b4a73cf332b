/* Plays a clip on its own humanoid, carries each pose to another, and records that one's joints. */
#include "core/model/retarget.h"

#include "core/model/pose_transfer.h"
#include "core/model/taken_bones.h"

/* Keys a second. Sparser keys get more between them, since the joints of the two rigs do not take
 * the same way from one pose to the next. */
#define USUAL_RATE 30.0

/* A track whose numbers all stay within this of the first key's keeps only that key. */
#define UNCHANGED 1e-6F

typedef struct {
    const anima_rig *target;
    anima_arena *arena, scratch;
    anima_pose_reader reader;
    anima_pose_transfer transfer;
    anima_bone_pose rest; /* the source's */
    bool *useful; /* for each joint of the source, whether it acts on a bone of the target */
    bool *listed; /* for each joint of the source; all false between clips */
    anima_error *err;
} clip_retargeter;

/* The target's tracks while they are written. */
typedef struct {
    struct {
        int bone;
        float *values;
    } of[2 * ANIMA_BONE_COUNT];
    anima_track *tracks;
    float *times;
    uint32_t track_count, key_count;
} recording;

/* The source's own `own` times, with as many between them as the usual rate and `most` allow. */
static anima_status keep_times(clip_retargeter *r, anima_key_merge merge, uint32_t own,
                               double duration, recording *out)
{
    merge.rate = fmin(USUAL_RATE, (merge.most - own) / fmax(duration, ANIMA_INSTANT));
    merge.most = UINT32_MAX;
    out->key_count = anima_merge_key_times(&merge, NULL);
    out->times = ANIMA_NEW(r->arena, float, out->key_count);
    if (!out->times)
        return anima_no_memory(r->err);
    anima_merge_key_times(&merge, out->times);
    return ANIMA_OK;
}

/* Times evenly apart, at the usual rate or as near to it as `most` allows, and one at the end. */
static anima_status spread_times(clip_retargeter *r, double duration, uint32_t most, recording *out)
{
    double rate = fmin(USUAL_RATE, (most - 1) / fmax(duration, ANIMA_INSTANT));
    if (rate < ANIMA_RETARGET_LOWEST_RATE)
        return anima_fail(r->err, ANIMA_LIMIT,
                          "too long to retarget: %g s, and there is room for %g s", duration,
                          (double)(most - 1) / ANIMA_RETARGET_LOWEST_RATE);
    out->key_count = 1 + (uint32_t)fmin(ceil(duration * rate), most - 1);
    out->times = ANIMA_NEW(r->arena, float, out->key_count);
    if (!out->times)
        return anima_no_memory(r->err);
    for (uint32_t key = 0; key < out->key_count; key++)
        out->times[key] = (float)fmin(key / rate, duration);
    return ANIMA_OK;
}

static anima_status choose_times(clip_retargeter *r, double duration, uint32_t most, recording *out)
{
    anima_key_merge merge = {r->reader.cursors, r->reader.cursor_count, 0, most, most};
    if (merge.cursor_count == 0)
        return spread_times(r, 0, most, out);
    uint32_t own = anima_merge_key_times(&merge, NULL);
    return own <= most ? keep_times(r, merge, own, duration, out)
                       : spread_times(r, duration, most, out);
}

static anima_status add_track(clip_retargeter *r, int bone, anima_track_path path, recording *out)
{
    uint32_t width = path == ANIMA_ROTATION ? 4 : 3;
    float *values = ANIMA_NEW(r->arena, float, (size_t)out->key_count *width);
    if (!values)
        return anima_no_memory(r->err);
    out->of[out->track_count].bone = bone;
    out->of[out->track_count].values = values;
    out->tracks[out->track_count++] =
        (anima_track){.id = r->target->joints[r->target->t_pose->bones[bone].joint].name,
                      .target = ANIMA_TRACK_JOINT,
                      .path = path,
                      .interpolation = ANIMA_TRACK_LINEAR,
                      .width = width,
                      .key_count = out->key_count,
                      .times = out->times,
                      .values = values};
    return ANIMA_OK;
}

static anima_status add_tracks(clip_retargeter *r, uint64_t taken, recording *out)
{
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        const anima_t_pose_bone *own = &r->target->t_pose->bones[bone];
        if (!(taken >> bone & 1))
            continue;
        ANIMA_TRY(add_track(r, bone, ANIMA_ROTATION, out));
        if (anima_t_pose_is_loose(own))
            ANIMA_TRY(add_track(r, bone, ANIMA_TRANSLATION, out));
    }
    return ANIMA_OK;
}

static void record_keys(clip_retargeter *r, const recording *out, float *rises)
{
    anima_bone_pose from = r->rest, to = {0};
    for (uint32_t key = 0; key < out->key_count; key++) {
        anima_pose_reader_read(&r->reader, anima_key_moment(out->times, out->key_count, key),
                               &from);
        rises[key] = anima_pose_transfer_apply(&r->transfer, &from, &to);
        for (uint32_t i = 0; i < out->track_count; i++) {
            float *value = out->of[i].values + (size_t)key * out->tracks[i].width;
            if (out->tracks[i].path == ANIMA_ROTATION)
                anima_pose_transfer_rotation(&r->transfer, &to, out->of[i].bone, value);
            else
                anima_pose_transfer_translation(&r->transfer, &to, out->of[i].bone, value);
        }
    }
}

static anima_status record(clip_retargeter *r, const recording *out)
{
    if (out->key_count == 0)
        return ANIMA_OK;
    float *rises = ANIMA_NEW(&r->scratch, float, out->key_count);
    float *lifts = ANIMA_NEW(&r->scratch, float, out->key_count);
    if (!rises || !lifts)
        return anima_no_memory(r->err);
    record_keys(r, out, rises);
    anima_bridge_dips(&r->transfer.target_footing, out->times, rises, out->key_count, lifts);
    for (uint32_t i = 0; i < out->track_count; i++)
        for (size_t key = 0; out->tracks[i].path == ANIMA_TRANSLATION && key < out->key_count;
             key++)
            anima_pose_transfer_lift(&r->transfer, out->of[i].bone, lifts[key],
                                     out->of[i].values + 3 * key);
    return ANIMA_OK;
}

static bool changes(const anima_track *track)
{
    for (uint32_t key = 1; key < track->key_count; key++)
        for (uint32_t i = 0; i < track->width; i++)
            if (fabsf(track->values[(size_t)key * track->width + i] - track->values[i]) > UNCHANGED)
                return true;
    return false;
}

/* Lists the joints that the clip moves to no effect, under the names that the clip has for them. */
static anima_status list_dropped(clip_retargeter *r, const anima_motion *motion, anima_clip *clip)
{
    const anima_rig_binding *binding = &motion->joints;
    const char **names = ANIMA_NEW(r->arena, const char *, binding->track_count);
    if (!names)
        return anima_no_memory(r->err);
    bool by_bone = anima_clip_has_tracks(motion->clip, ANIMA_TRACK_BONE);
    for (uint32_t i = 0; i < binding->track_count; i++) {
        uint32_t index = binding->tracks[i].joint;
        const anima_joint *joint = &r->reader.rig->joints[index];
        if (!r->useful[index] && !r->listed[index])
            names[clip->dropped_count++] = by_bone && joint->bone ? joint->bone : joint->name;
        r->listed[index] = true;
    }
    for (uint32_t i = 0; i < binding->track_count; i++)
        r->listed[binding->tracks[i].joint] = false;
    clip->dropped = names;
    return ANIMA_OK;
}

static anima_status retarget_clip(clip_retargeter *r, const anima_motion *motion,
                                  uint32_t most_keys, anima_clip *clip)
{
    const anima_clip *original = motion->clip;
    anima_pose_reader_start(&r->reader, &motion->joints, most_keys);
    uint64_t taken = anima_taken_bones(&r->reader, &r->rest, r->target->t_pose);
    if (!anima_clip_without_joints(original, 2 * (size_t)__builtin_popcountll(taken), r->arena,
                                   clip))
        return anima_no_memory(r->err);
    recording out = {.tracks = clip->tracks + clip->track_count};
    if (taken)
        ANIMA_TRY(choose_times(r, original->duration, most_keys, &out));
    ANIMA_TRY(add_tracks(r, taken, &out));
    ANIMA_TRY(record(r, &out));
    for (uint32_t i = 0; i < out.track_count; i++)
        if (!changes(&out.tracks[i]))
            out.tracks[i].key_count = 1;
    clip->track_count += out.track_count;
    return list_dropped(r, motion, clip);
}

static anima_status prepare(clip_retargeter *r, const anima_rig *source)
{
    r->useful = ANIMA_NEW(&r->scratch, bool, source->joint_count);
    r->listed = ANIMA_NEW(&r->scratch, bool, source->joint_count);
    if (!r->useful || !r->listed || !anima_pose_reader_init(&r->reader, source, &r->scratch))
        return anima_no_memory(r->err);
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        for (int32_t joint = source->t_pose->bones[bone].joint;
             joint >= 0 && r->target->t_pose->bones[bone].joint >= 0;
             joint = source->joints[joint].parent)
            r->useful[joint] = true;
    anima_pose_reader_rest(&r->reader, &r->rest);
    anima_pose_transfer_init(&r->transfer, source, r->target);
    return ANIMA_OK;
}

/* Each clip has two keys for its ends, and shares the rest with the others by its duration. */
static anima_status retarget_clips(clip_retargeter *r, const anima_playlist *playlist,
                                   anima_clip *clips)
{
    uint32_t joints = r->reader.joint_count, bones = 0;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        bones += r->target->t_pose->bones[bone].joint >= 0;
    uint32_t keys = ANIMA_RETARGET_JOINT_KEYS / (joints > bones ? joints : bones);
    if (playlist->count > keys / 2)
        return anima_fail(r->err, ANIMA_LIMIT,
                          "%u clips are too many to retarget at once: there is room for %u",
                          playlist->count, keys / 2);
    double total = ANIMA_INSTANT, spare = keys - 2 * playlist->count;
    for (uint32_t i = 0; i < playlist->count; i++)
        total += playlist->entries[i].motion->duration;
    for (uint32_t i = 0; i < playlist->count; i++) {
        const anima_motion *motion = playlist->entries[i].motion;
        uint32_t most_keys = 2 + (uint32_t)(spare * motion->duration / total);
        if (retarget_clip(r, motion, most_keys, &clips[i]) != ANIMA_OK)
            return anima_error_within(r->err, "clip \"%s\"", playlist->entries[i].name);
    }
    return ANIMA_OK;
}

anima_status anima_retarget(const anima_rig *source, const anima_playlist *playlist,
                            const anima_rig *target, anima_arena *arena, anima_clip *clips,
                            anima_error *err)
{
    clip_retargeter r = {.target = target, .arena = arena, .err = err};
    anima_status status = prepare(&r, source);
    if (status == ANIMA_OK)
        status = retarget_clips(&r, playlist, clips);
    anima_arena_free(&r.scratch);
    return status;
}
