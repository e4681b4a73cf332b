/* Reports the ids that a motion names and the avatar's model lacks, which are called unbound. */
#include "daemon/service/features/unbound.h"

#include <stdlib.h>

/* Holds each motion once, under the first name that it was met by. */
typedef ANIMA_LIST(const anima_entry *) entry_list;

/* Adds an entry's motion, or the motions of its blend. Returns false when memory runs out. */
static bool gather(const anima_entry *entry, entry_list *list)
{
    for (uint32_t i = 0; entry->blend && i < entry->blend->point_count; i++)
        if (!gather(entry->blend->points[i].playlist->entries, list))
            return false;
    bool listed = entry->blend != NULL;
    for (uint32_t i = 0; i < list->count; i++)
        listed |= list->items[i]->motion == entry->motion;
    return listed || ANIMA_APPEND(list, entry);
}

typedef ANIMA_LIST(const anima_motion *) motion_list;

/* Adds a motion if it lacks any ids and is not yet listed. Returns false when memory runs out. */
static bool note_motion(const anima_motion *motion, motion_list *list)
{
    bool wanted = motion->unbound_count > 0;
    for (uint32_t i = 0; wanted && i < list->count; i++)
        wanted = list->items[i] != motion;
    return !wanted || ANIMA_APPEND(list, motion);
}

static bool write_ids_of(anima_call *call, const motion_list *list, size_t *distinct)
{
    size_t total = 0;
    for (uint32_t i = 0; i < list->count; i++)
        total += list->items[i]->unbound_count;
    const char **ids = ANIMA_NEW(call->arena, const char *, total);
    if (!ids)
        return false;
    for (uint32_t i = 0, at = 0; i < list->count; i++)
        for (uint32_t k = 0; k < list->items[i]->unbound_count; k++)
            ids[at++] = list->items[i]->unbound[k];
    *distinct = anima_write_sorted(call->out, "unbound", ids, total);
    return true;
}

static bool write_ids(anima_call *call, const entry_list *list)
{
    motion_list motions = {0};
    size_t distinct;
    bool fits = true;
    for (uint32_t i = 0; fits && i < list->count; i++)
        fits = note_motion(list->items[i]->motion, &motions);
    fits = fits && write_ids_of(call, &motions, &distinct);
    if (fits)
        anima_out_integer(call->out, "unbound_count", (int64_t)distinct);
    free(motions.items);
    return fits;
}

#define MODEL_IS_NO_HUMANOID                                                                       \
    "the model is not a humanoid: `animad check` shows why it has no humanoid map"
#define TRY_RETARGETING "; give `retarget: true` to fit it to the model"

/* Says why a clip was not retargeted, if only one of its file and the model is a humanoid. */
static const char *why_not_retargeted(const anima_motion *motion)
{
    if (motion->mismatch == ANIMA_ONLY_SOURCE_IS_HUMANOID)
        return "it is a humanoid's clip, and " MODEL_IS_NO_HUMANOID;
    return motion->mismatch == ANIMA_ONLY_TARGET_IS_HUMANOID
               ? "its own file has no humanoid map, so it cannot be retargeted: `animad check` "
                 "shows why that is not a humanoid"
               : NULL;
}

/* Says how two humanoids differ, if that spoils a clip that is bound by name. */
static const char *why_misshapen(const anima_motion *motion)
{
    switch (motion->joints.track_count > 0 ? motion->mismatch : ANIMA_NO_MISMATCH) {
    case ANIMA_OTHER_SIZE:
        return "its own skeleton has another size or unit" TRY_RETARGETING;
    case ANIMA_OTHER_AXES:
        return "its own skeleton has other bone axes" TRY_RETARGETING;
    case ANIMA_OTHER_REST:
        return "its own skeleton has another rest pose" TRY_RETARGETING;
    default:
        return NULL;
    }
}

/* Whether some of the clip's joint tracks are bound, but under half of them. */
static bool binds_few_joints(const anima_motion *motion)
{
    uint32_t tracks = 0;
    for (uint32_t i = 0; i < motion->clip->track_count; i++)
        tracks += motion->clip->tracks[i].target == ANIMA_TRACK_JOINT;
    return motion->joints.track_count > 0 && 2 * motion->joints.track_count < tracks;
}

/* Says why no joint is bound. Returns NULL if some are, or if the clip moves none anyway. */
static const char *why_no_joints(const anima_rig *rig, const anima_motion *motion)
{
    bool by_bone = anima_clip_has_tracks(motion->clip, ANIMA_TRACK_BONE);
    bool by_name = anima_clip_has_tracks(motion->clip, ANIMA_TRACK_JOINT);
    if (motion->joints.track_count > 0 || !(by_bone || by_name || motion->clip->dropped_count > 0))
        return NULL;
    if (rig->joint_count == 0)
        return "it moves joints, and the model has none";
    if (by_bone)
        return rig->t_pose ? "the model's humanoid map has none of the bones that it moves"
                           : "it moves humanoid bones, and " MODEL_IS_NO_HUMANOID;
    if (!by_name)
        return "the model has nothing that stands for the joints that it moves";
    const char *cause = why_not_retargeted(motion);
    return cause ? cause : "its joints and the model's have no names in common";
}

/* Exporters give most motions a curve that only holds the model's opacity at 1. */
static bool shows_anything(const anima_avatar *avatar, const anima_motion *motion)
{
    for (uint32_t i = 0; i < motion->curve_count; i++) {
        const anima_curve *curve = motion->curves[i].curve;
        if (curve->target != ANIMA_TARGET_OPACITY || !anima_curve_is_constant(curve) ||
            curve->keys[0].value != 1)
            return true;
    }
    return motion->joints.track_count > 0 ||
           (motion->eyes && anima_motion_eye_ids(avatar).count > 0) ||
           (motion->lips && anima_lipsync_ids(avatar).count > 0);
}

/* Says why a motion shows nothing, or no joints. Returns NULL if there is nothing to warn of. */
static const char *why_unbound(const anima_avatar *avatar, const anima_motion *motion)
{
    const char *joints = why_no_joints(&avatar->model->rig, motion);
    if (joints || motion->joints.track_count > 0 || motion->writes_params)
        return joints;
    if (motion->unbound_count > 0)
        return avatar->model->param_count > 0
                   ? "its parameters and the model's have no ids in common"
                   : "it moves parameters, and the model has none";
    bool carries_data = motion->channel_count > 0 || motion->clip->marker_count > 0;
    return carries_data || shows_anything(avatar, motion)
               ? NULL
               : "it has no keys for anything that the model has";
}

/* What a motion binds, and why that is not enough. `why` is NULL if there is nothing to warn of. */
typedef struct {
    const char *what, *why;
} shortfall;

static shortfall find_shortfall(const anima_avatar *avatar, const anima_motion *motion)
{
    const char *why = why_unbound(avatar, motion);
    if (why && !shows_anything(avatar, motion))
        return (shortfall){"nothing", why};
    if (why)
        return (shortfall){why_no_joints(&avatar->model->rig, motion) ? "no joint" : "no parameter",
                           why};
    why = why_not_retargeted(motion);
    if (why && binds_few_joints(motion))
        return (shortfall){"few joints", why};
    return (shortfall){"by name to the joints", why_misshapen(motion)};
}

static bool write_warnings(anima_call *call, const entry_list *list)
{
    anima_lazy_array warnings = {call->out, "warnings"};
    for (uint32_t i = 0; i < list->count; i++) {
        shortfall found = find_shortfall(call->avatar, list->items[i]->motion);
        if (!found.why)
            continue;
        const char *text = anima_arena_format(
            call->arena, "motion \"%s\" binds %s of model \"%s\": %s", list->items[i]->name,
            found.what, call->avatar->model->name, found.why);
        if (!text)
            return false;
        anima_out_text(anima_lazy_open(&warnings), NULL, text);
    }
    anima_lazy_close(&warnings);
    return true;
}

static void report(anima_call *call, const anima_entry *entries, uint32_t count, bool with_ids)
{
    entry_list list = {0};
    bool fits = !call->out->failed;
    for (uint32_t i = 0; fits && i < count; i++)
        fits = gather(&entries[i], &list);
    /* The command has taken effect, so it is only the reply that fails for lack of memory. */
    if (!fits || (with_ids && !write_ids(call, &list)) || !write_warnings(call, &list))
        call->out->failed = true;
    free(list.items);
}

void anima_report_unbound(anima_call *call, const anima_entry *entries, uint32_t count)
{
    report(call, entries, count, true);
}

void anima_warn_of_unbound(anima_call *call, const anima_playlist *playlist)
{
    report(call, playlist->entries, playlist->count, false);
}

static bool note_play(const anima_play *play, motion_list *list)
{
    bool fits = note_motion(play->motion, list);
    for (uint32_t i = 0; fits && play->blend && i < play->blend->leaf_count; i++)
        fits = note_motion(play->blend->leaves[i].motion, list);
    return fits;
}

/* Sorting finds the ids that many motions share faster than anima_plays_unbound would. */
static void inspect(anima_call *call)
{
    motion_list motions = {0};
    size_t distinct;
    bool fits = true;
    for (uint32_t i = 0; fits && i < call->avatar->plays.count; i++)
        fits = note_play(&call->avatar->plays.items[i], &motions);
    call->out->failed |= !fits || !write_ids_of(call, &motions, &distinct);
    free(motions.items);
}

const anima_feature anima_unbound_feature = {.inspect = inspect};
