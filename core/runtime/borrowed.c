/* The playlists that a pool's avatars have borrowed from other models, or play mirrored. */
#include "core/model/mirror.h"
#include "core/model/retarget.h"
#include "core/runtime/avatar_pool.h"

#include <stdlib.h>

/* Binding a clip goes through all of a rig's joints, so a group may have only so many of both. */
enum { MOST_CLIPS_TIMES_JOINTS = 200000 };

static void free_borrowed(anima_borrowed_playlist *borrowed)
{
    anima_model_release(borrowed->source);
    anima_arena_free(&borrowed->arena);
    free(borrowed);
}

void anima_pool_free_borrowed(anima_avatar_pool *pool)
{
    for (uint32_t i = 0; i < pool->borrowed.count; i++)
        free_borrowed(pool->borrowed.items[i]);
    free(pool->borrowed.items);
}

/* A VRMA clip on a VRM model follows that format's own rules: see anima_rig_bind. */
static bool needs_retargeting(const anima_model *model, const anima_borrowed_playlist *borrowed)
{
    const anima_model *source = borrowed->source;
    if (!source || !source->rig.t_pose || !model->rig.t_pose)
        return false;
    if (borrowed->playlist.variant.retarget != ANIMA_RETARGET_IF_NEEDED)
        return borrowed->playlist.variant.retarget == ANIMA_RETARGET_ALWAYS;
    return source->format == ANIMA_CLIP_FILE ? model->format != ANIMA_VRM
                                             : !anima_binds_by_name(&source->rig, &model->rig);
}

/* A caller who has chosen how two humanoids are bound is not told that they differ. */
static anima_mismatch find_mismatch(const anima_model *model,
                                    const anima_borrowed_playlist *borrowed)
{
    const anima_model *source = borrowed->source;
    if (!source || source->format == ANIMA_CLIP_FILE || needs_retargeting(model, borrowed))
        return ANIMA_NO_MISMATCH;
    bool chosen = borrowed->playlist.variant.retarget == ANIMA_RETARGET_NEVER &&
                  source->rig.t_pose && model->rig.t_pose;
    return chosen ? ANIMA_NO_MISMATCH : anima_find_mismatch(&source->rig, &model->rig);
}

/* Writes a clip for each entry, which is ready to be bound to the model by name. */
static anima_status adapt_clips(const anima_model *model, anima_borrowed_playlist *borrowed,
                                anima_clip *clips, anima_error *err)
{
    const anima_playlist *original = borrowed->original;
    for (uint32_t i = 0; i < original->count; i++)
        clips[i] = *original->entries[i].motion->clip;
    bool retargets = needs_retargeting(model, borrowed),
         mirrors = borrowed->playlist.variant.mirror;
    if ((retargets || mirrors) &&
        (uint64_t)original->count * model->rig.joint_count > MOST_CLIPS_TIMES_JOINTS)
        return anima_fail(
            err, ANIMA_LIMIT,
            "%u clips times %u joints is more than the limit of %d; play one clip of the group",
            original->count, model->rig.joint_count, MOST_CLIPS_TIMES_JOINTS);
    if (retargets)
        ANIMA_TRY(anima_retarget(&borrowed->source->rig, original, &model->rig, &borrowed->arena,
                                 clips, err));
    return mirrors ? anima_mirror(model, clips, original->count, &borrowed->arena, err) : ANIMA_OK;
}

static anima_status bind_borrowed(const anima_model *model, anima_borrowed_playlist *borrowed,
                                  anima_error *err)
{
    const anima_playlist *original = borrowed->original;
    anima_entry *entries = ANIMA_NEW(&borrowed->arena, anima_entry, original->count);
    anima_motion *motions = ANIMA_NEW(&borrowed->arena, anima_motion, original->count);
    anima_clip *clips = ANIMA_NEW(&borrowed->arena, anima_clip, original->count);
    if (!entries || !motions || !clips)
        return anima_no_memory(err);
    ANIMA_TRY(adapt_clips(model, borrowed, clips, err));
    anima_mismatch mismatch = find_mismatch(model, borrowed);
    uint32_t span_budget = ANIMA_COMMAND_SPAN_BUDGET;
    for (uint32_t i = 0; i < original->count; i++) {
        clips[i].original = original->entries[i].motion->clip;
        ANIMA_TRY(
            anima_motion_bind(model, &clips[i], &borrowed->arena, &span_budget, &motions[i], err));
        motions[i].mismatch = mismatch;
        entries[i] = original->entries[i];
        entries[i].motion = &motions[i];
    }
    borrowed->playlist.entries = entries;
    return ANIMA_OK;
}

static anima_status check_humanoid(const anima_model *model, const char *field, anima_error *err)
{
    return model->rig.t_pose
               ? ANIMA_OK
               : anima_fail(err, ANIMA_BAD_VALUE,
                            "%s needs a humanoid, and model \"%s\" is not one", field, model->name);
}

static anima_status check_variant(const anima_model *model, const anima_model *source,
                                  anima_variant variant, anima_error *err)
{
    bool retargets = variant.retarget == ANIMA_RETARGET_ALWAYS;
    if (variant.mirror || retargets)
        ANIMA_TRY(check_humanoid(model, variant.mirror ? "mirror" : "retarget", err));
    return retargets && source ? check_humanoid(source, "retarget", err) : ANIMA_OK;
}

anima_status anima_pool_borrow(anima_avatar_pool *pool, anima_model *source,
                               const anima_playlist *original, anima_variant variant,
                               const anima_playlist **playlist, anima_error *err)
{
    for (uint32_t i = 0; i < pool->borrowed.count; i++) {
        const anima_borrowed_playlist *known = pool->borrowed.items[i];
        if (known->original == original && known->playlist.variant.mirror == variant.mirror &&
            known->playlist.variant.retarget == variant.retarget) {
            *playlist = &known->playlist;
            return ANIMA_OK;
        }
    }
    ANIMA_TRY(check_variant(pool->model, source, variant, err));
    anima_borrowed_playlist *borrowed =
        ANIMA_RESERVE(&pool->borrowed, 1) ? calloc(1, sizeof *borrowed) : NULL;
    if (!borrowed)
        return anima_no_memory(err);
    borrowed->source = source ? anima_model_retain(source) : NULL;
    borrowed->original = original;
    borrowed->playlist = (anima_playlist){original->name, source ? source->name : NULL,
                                          .count = original->count, .variant = variant};
    anima_status status = bind_borrowed(pool->model, borrowed, err);
    if (status != ANIMA_OK) {
        free_borrowed(borrowed);
        return status;
    }
    pool->borrowed.items[pool->borrowed.count++] = borrowed;
    *playlist = &borrowed->playlist;
    return ANIMA_OK;
}
