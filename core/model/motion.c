/* Binds a clip's curves to a model's slots, and packs them for the vector kernels. */
#include "core/model/motion.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How far a packed curve may stray from the true one, as a share of its parameter's range. */
#define PACK_TOLERANCE 2e-6

typedef struct {
    const anima_model *model;
    anima_arena *arena;
    anima_motion *motion;
    anima_bound_curve *curves; /* in file order, until they are packed */
    anima_bound_channel *channels;
} curve_binder;

static uint32_t selector_of(const anima_model *model, const char *part_id)
{
    uint32_t member = anima_pose_member_of(model, part_id);
    return member == ANIMA_NO_SLOT ? ANIMA_NO_SLOT : anima_selector_slot(model, member);
}

static void add_channel(curve_binder *b, const char *name, const anima_curve *curve,
                        const anima_track *track)
{
    b->channels[b->motion->channel_count++] =
        (anima_bound_channel){anima_name_hash(name), name, curve, track};
}

/* Finds parameters by id or alias only. With <joint>/<shape> too, the curves of several shapes
 * could meet in one slot. */
static anima_slot_range params_of(const anima_model *model, const anima_curve *curve)
{
    bool is_known = anima_names_find(&model->param_names, curve->id) ||
                    anima_names_find(&model->param_aliases, curve->id);
    const char *name = is_known ? curve->id : curve->alias;
    return name ? anima_model_params(model, name) : (anima_slot_range){ANIMA_NO_SLOT, 0};
}

/* The most curves that the clip can become, since an alias gives one to each of its parameters. */
static anima_status count_bound_curves(const anima_model *model, const anima_clip *clip,
                                       size_t *count, anima_error *err)
{
    size_t added = 0;
    for (uint32_t i = 0; model->param_aliases.count > 0 && i < clip->curve_count; i++) {
        bool to_params = clip->curves[i].target == ANIMA_TARGET_PARAM;
        uint32_t params = to_params ? params_of(model, &clip->curves[i]).count : 0;
        added += params > 1 ? params - 1 : 0;
    }
    *count = clip->curve_count + added;
    if (added > ANIMA_MAX_PARAMS)
        return anima_fail(err, ANIMA_LIMIT,
                          "the shared names of its curves make %zu more, and the limit is %d",
                          added, ANIMA_MAX_PARAMS);
    return ANIMA_OK;
}

static void bind_to_params(curve_binder *b, const anima_curve *curve)
{
    anima_motion *motion = b->motion;
    anima_slot_range range = params_of(b->model, curve);
    if (range.count == 0) {
        motion->unbound[motion->unbound_count++] = curve->id;
        return;
    }
    motion->writes_params = true;
    motion->longest_fade_in = fmax(motion->longest_fade_in, curve->fade_in);
    motion->longest_fade_out = fmax(motion->longest_fade_out, curve->fade_out);
    for (uint32_t i = 0; i < range.count; i++)
        b->curves[motion->curve_count++] =
            (anima_bound_curve){.curve = curve, .slot = range.first + i};
}

static void bind_curve(curve_binder *b, const anima_curve *curve)
{
    anima_motion *motion = b->motion;
    uint32_t slot = ANIMA_NO_SLOT;
    switch (curve->target) {
    case ANIMA_TARGET_PARAM:
        bind_to_params(b, curve);
        break;
    case ANIMA_TARGET_PART:
        slot = selector_of(b->model, curve->id);
        break;
    case ANIMA_TARGET_OPACITY:
        slot = anima_opacity_slot(b->model);
        break;
    case ANIMA_TARGET_EYES:
        motion->eyes = curve;
        break;
    case ANIMA_TARGET_LIPS:
        motion->lips = curve;
        break;
    case ANIMA_TARGET_CHANNEL:
        add_channel(b, curve->id, curve, NULL);
        break;
    }
    if (slot != ANIMA_NO_SLOT)
        b->curves[motion->curve_count++] =
            (anima_bound_curve){.curve = curve, .slot = slot, .direct = true};
}

static void sort_unbound(anima_motion *motion)
{
    qsort(motion->unbound, motion->unbound_count, sizeof *motion->unbound, anima_compare_texts);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < motion->unbound_count; i++)
        if (kept == 0 || strcmp(motion->unbound[i], motion->unbound[kept - 1]) != 0)
            motion->unbound[kept++] = motion->unbound[i];
    motion->unbound_count = kept;
}

static anima_pack_source source_for(const anima_model *model, const anima_bound_curve *bound)
{
    double range = (double)model->high[bound->slot] - model->low[bound->slot];
    double size = range > 0 && range < ANIMA_MAX_VALUE ? range : 1;
    for (uint32_t i = 0; i < bound->curve->key_count; i++)
        size = fmax(size, fabs(bound->curve->keys[i].value));
    return (anima_pack_source){bound->curve, size * PACK_TOLERANCE, bound->direct};
}

/* `first` holds each slot's first curve. Curves that end up in no pack are removed from it. */
static anima_status bake_packs(curve_binder *b, const anima_bound_curve **first,
                               uint32_t *span_budget, anima_error *err)
{
    const anima_model *model = b->model;
    anima_motion *motion = b->motion;
    uint32_t most = model->row_size / ANIMA_PACK;
    anima_pack *packs =
        ANIMA_NEW(b->arena, anima_pack, most < motion->curve_count ? most : motion->curve_count);
    if (!packs)
        return anima_no_memory(err);
    motion->packs = packs;

    for (uint32_t base = 0; base < model->row_size; base += ANIMA_PACK) {
        anima_pack_source sources[ANIMA_PACK] = {0};
        bool any = false;
        for (uint32_t slot = base; slot < base + ANIMA_PACK; slot++) {
            if (!first[slot])
                continue;
            anima_pack_source source = source_for(model, first[slot]);
            bool wraps = slot < model->param_count && model->params[slot].repeats;
            if (wraps || source.curve->key_count > *span_budget ||
                !anima_pack_suits(&source, motion->lap)) {
                first[slot] = NULL;
                continue;
            }
            sources[slot - base] = source;
            any = true;
        }
        if (!any)
            continue;
        anima_pack *pack = &packs[motion->pack_count];
        anima_status status =
            anima_pack_bake(sources, motion->lap, b->arena, span_budget, pack, err);
        if (status == ANIMA_OK)
            packs[motion->pack_count++].first_slot = base;
        else if (status == ANIMA_LIMIT)
            memset(&first[base], 0, ANIMA_PACK * sizeof(const anima_bound_curve *));
        else
            return status;
    }
    return ANIMA_OK;
}

static int moving_first(const void *left, const void *right)
{
    const anima_pack *a = left, *b = right;
    int order = (a->span_count == 1) - (b->span_count == 1);
    return order != 0 ? order : (a->first_slot > b->first_slot) - (a->first_slot < b->first_slot);
}

static void sum_up_packs(anima_motion *motion)
{
    qsort((anima_pack *)motion->packs, motion->pack_count, sizeof *motion->packs, moving_first);
    for (uint32_t i = 0; i < motion->pack_count; i++)
        motion->moving_pack_count += motion->packs[i].span_count > 1;
    motion->only_packs =
        motion->packed_count == motion->curve_count && !motion->eyes && !motion->lips;
    for (uint32_t i = 0; i < motion->curve_count; i++)
        if (motion->curves[i].direct && !anima_curve_is_constant(motion->curves[i].curve))
            motion->only_packs = false;
}

static anima_status arrange_curves(curve_binder *b, const anima_bound_curve **first,
                                   uint32_t *span_budget, anima_error *err)
{
    anima_motion *motion = b->motion;
    uint8_t *named = ANIMA_NEW(b->arena, uint8_t, b->model->row_size / 8);
    anima_bound_curve *arranged = ANIMA_NEW(b->arena, anima_bound_curve, motion->curve_count);
    if (!named || !arranged)
        return anima_no_memory(err);
    for (uint32_t i = motion->curve_count; i-- > 0;) {
        anima_bound_curve *bound = &b->curves[i];
        bound->superseded = first[bound->slot] != NULL;
        first[bound->slot] = bound;
        named[bound->slot / 8] |= (uint8_t)(1U << bound->slot % 8);
    }
    ANIMA_TRY(bake_packs(b, first, span_budget, err));

    for (uint32_t slot = 0; slot < b->model->row_size; slot++)
        if (first[slot])
            arranged[motion->packed_count++] = *first[slot];
    for (uint32_t i = 0, next = motion->packed_count; i < motion->curve_count; i++)
        if (first[b->curves[i].slot] != &b->curves[i])
            arranged[next++] = b->curves[i];
    motion->curves = arranged;
    motion->named = named;
    sum_up_packs(motion);
    return ANIMA_OK;
}

static anima_status sum_marker_work(anima_motion *motion, anima_arena *arena, anima_error *err)
{
    enum { BYTES_PER_EVENT = 256 };
    const anima_clip *clip = motion->clip;
    uint32_t short_ones = 0;
    while (short_ones < clip->marker_count &&
           strlen(clip->markers[short_ones].value) < BYTES_PER_EVENT)
        short_ones++;
    if (short_ones == clip->marker_count)
        return ANIMA_OK;
    double *sums = ANIMA_NEW(arena, double, clip->marker_count + 1);
    if (!sums)
        return anima_no_memory(err);
    for (uint32_t i = 0; i < clip->marker_count; i++) {
        size_t events = 1 + strlen(clip->markers[i].value) / BYTES_PER_EVENT;
        sums[i + 1] = sums[i] + (double)events;
    }
    motion->marker_work = sums;
    return ANIMA_OK;
}

anima_status anima_motion_bind(const anima_model *model, const anima_clip *clip, anima_arena *arena,
                               uint32_t *span_budget, anima_motion *motion, anima_error *err)
{
    double lap = clip->duration + (clip->fps > 0 ? 1 / clip->fps : 0);
    *motion =
        (anima_motion){.clip = clip,
                       .duration = clip->duration,
                       .lap = lap >= ANIMA_SHORTEST_LAP ? fmin(lap, 2 * ANIMA_MAX_SECONDS) : 0,
                       .longest_fade_in = ANIMA_UNSET,
                       .longest_fade_out = ANIMA_UNSET};
    ANIMA_TRY(sum_marker_work(motion, arena, err));
    ANIMA_TRY(anima_rig_bind(&model->rig, clip, arena, &motion->joints, err));
    ANIMA_TRY(anima_joint_packs_bake(&model->rig, &motion->joints, arena, span_budget,
                                     &motion->joint_packs, err));

    size_t bound_count;
    ANIMA_TRY(count_bound_curves(model, clip, &bound_count, err));

    anima_arena scratch = {0};
    curve_binder b = {.model = model, .arena = arena, .motion = motion};
    b.curves = ANIMA_NEW(&scratch, anima_bound_curve, bound_count);
    b.channels = ANIMA_NEW(arena, anima_bound_channel, clip->curve_count + clip->track_count);
    motion->unbound =
        ANIMA_NEW(arena, const char *, clip->curve_count + motion->joints.unbound_count);
    const anima_bound_curve **first =
        ANIMA_NEW(&scratch, const anima_bound_curve *, model->row_size);
    if (!b.curves || !b.channels || !motion->unbound || !first) {
        anima_arena_free(&scratch);
        return anima_no_memory(err);
    }

    motion->channels = b.channels;
    for (uint32_t i = 0; i < clip->curve_count; i++)
        if (clip->curves[i].key_count > 0 || clip->curves[i].target == ANIMA_TARGET_CHANNEL)
            bind_curve(&b, &clip->curves[i]);
    for (uint32_t i = 0; i < clip->track_count; i++)
        if (clip->tracks[i].target == ANIMA_TRACK_CHANNEL)
            add_channel(&b, clip->tracks[i].id, NULL, &clip->tracks[i]);
    for (uint32_t i = 0; i < motion->joints.unbound_count; i++)
        motion->unbound[motion->unbound_count++] = motion->joints.unbound[i];
    sort_unbound(motion);
    anima_status status = arrange_curves(&b, first, span_budget, err);
    anima_arena_free(&scratch);
    return status;
}
