/* The breath stage and its commands. */
#include "core/runtime/serialize.h"
#include "core/runtime/slots.h"
#include "core/runtime/stages/breath_internal.h"
#include "core/runtime/stages/drives_internal.h"

#include <stdlib.h>

#define SWEEP_SECONDS 3.2

/* A wave's advance in one tick. Its phase is a whole number of ticks times this, wrapping at 2^64,
 * so the phase never loses precision. */
static uint64_t step_of(double period, double rate)
{
    double turns = 1 / (period * rate);
    return 2 * (uint64_t)((turns - floor(turns)) * 0x1p63);
}

static bool is_swept(const anima_vtube *vtube, uint32_t slot)
{
    for (uint32_t i = 0; i < vtube->mapping_count; i++)
        if (vtube->mappings[i].breathes && vtube->mappings[i].slot == slot)
            return true;
    return false;
}

/* Waves that a command has set replace the sweeps, as they replace the standard waves. */
static bool has_sweeps(const anima_avatar *avatar)
{
    return avatar->breath.enabled && !avatar->breath.own_waves;
}

bool anima_breath_sweeps(const anima_avatar *avatar, uint32_t slot)
{
    return has_sweeps(avatar) && is_swept(&avatar->model->vtube, slot);
}

float anima_breath_depth(const anima_avatar *avatar)
{
    double turns = anima_seconds_since(avatar, avatar->spawn_tick) / SWEEP_SECONDS;
    return anima_ease((float)(1 - fabs(2 * (turns - floor(turns)) - 1)));
}

void anima_breath_sweep(anima_step_context *step)
{
    const anima_vtube *vtube = &step->model->vtube;
    for (unsigned i = 0; vtube->breathes && i < step->count; i++) {
        anima_avatar *avatar = anima_visit(step, anima_lane_in(step, step->avatars[i]));
        if (!has_sweeps(avatar))
            continue;
        float depth = anima_breath_depth(avatar);
        for (uint32_t k = 0; k < vtube->mapping_count; k++) {
            const anima_vtube_mapping *mapping = &vtube->mappings[k];
            if (mapping->breathes)
                avatar->values[mapping->slot] = anima_fit(
                    step->model, mapping->slot, anima_mix(mapping->to[0], mapping->to[1], depth));
        }
        anima_stay_awake(step);
    }
}

uint32_t anima_standard_waves(const anima_model *model, double rate, anima_breath_wave *waves)
{
    static const struct {
        const char *id;
        float offset, amplitude;
        double period;
    } standard[ANIMA_STANDARD_WAVES] = {
        {"ParamAngleX", 0, 7.5F, 6.5345},    {"ParamAngleY", 0, 4, 3.5345},
        {"ParamAngleZ", 0, 5, 5.5345},       {"ParamBodyAngleX", 0, 2, 15.5345},
        {"ParamBreath", 0.5F, 0.5F, 3.2345},
    };
    uint32_t count = 0;
    for (size_t i = 0; i < ANIMA_COUNT(standard); i++) {
        uint32_t slot = anima_model_param(model, standard[i].id);
        if (slot != ANIMA_NO_SLOT && !is_swept(&model->vtube, slot))
            waves[count++] =
                (anima_breath_wave){slot, standard[i].offset, standard[i].amplitude,
                                    standard[i].period, step_of(standard[i].period, rate)};
    }
    return count;
}

static uint32_t live_waves(const anima_avatar *avatar)
{
    return avatar->breath.enabled ? avatar->breath.wave_count : 0;
}

static int32_t phase_of(uint64_t ticks, const anima_breath_wave *wave)
{
    return (int32_t)(ticks * wave->step >> 32);
}

static uint64_t ticks_alive(const anima_step_context *step, anima_tick spawn_tick)
{
    return (uint64_t)(step->tick - spawn_tick + 1);
}

static void sway(const anima_step_context *step, unsigned index)
{
    const anima_avatar *avatar = step->avatars[index];
    for (uint32_t i = 0; i < live_waves(avatar); i++) {
        const anima_breath_wave *wave = &avatar->breath.waves[i];
        float *value = &avatar->values[wave->slot];
        float amount =
            anima_wave_height(wave, phase_of(ticks_alive(step, avatar->spawn_tick), wave));
        *value = anima_fit(step->model, wave->slot,
                           *value + amount * anima_undriven_share(step, index, wave->slot));
    }
}

static void run(anima_step_context *step)
{
    for (unsigned i = 0; i < step->special_count; i++) {
        if (live_waves(step->avatars[i]) > 0) {
            sway(step, i);
            anima_stay_awake(step);
        }
    }
    anima_block *block = step->block;
    for (unsigned stale = step->stale; stale;) {
        unsigned lane = anima_next_lane(&stale);
        block->hot.spawn_tick[lane] = block->avatars[lane].spawn_tick;
        anima_mark_lane(&block->breathing, lane, block->avatars[lane].breath.enabled);
    }
    const anima_avatar_pool *pool = block->pool;
    unsigned lanes = block->breathing & step->plain;
    if (lanes == 0 || pool->wave_count == 0)
        return;
    anima_phases phases[ANIMA_STANDARD_WAVES];
    for (unsigned lane = 0; lane < ANIMA_BLOCK; lane++) {
        uint64_t ticks = ticks_alive(step, block->hot.spawn_tick[lane]);
#pragma GCC unroll 8
        for (int k = 0; k < ANIMA_STANDARD_WAVES; k++)
            phases[k].of[lane] = phase_of(ticks, &pool->waves[k]);
    }
    anima_stay_awake(step);
    anima_columns plain = anima_columns_of(step, lanes);
    plain.held = anima_held_shares(step);
    step->kernels->breathe(&plain, pool->waves, pool->wave_count, phases);
}

static void release(anima_avatar *avatar)
{
    if (avatar->breath.own_waves)
        free((anima_breath_wave *)avatar->breath.waves);
}

/* Gives the avatar its own copy of the waves, with slots translated through `map` unless it is
 * NULL. */
static anima_status own_waves(anima_avatar *avatar, const anima_breath_wave *waves, uint32_t count,
                              const uint32_t *map, anima_error *err)
{
    if (count > ANIMA_MAX_BREATH_WAVES)
        return anima_fail(err, ANIMA_LIMIT, "too many waves: the limit is %d",
                          ANIMA_MAX_BREATH_WAVES);
    anima_breath_wave *copy = calloc((size_t)count + 1, sizeof *copy);
    if (!copy)
        return anima_no_memory(err);
    uint32_t kept = anima_remap(copy, waves, count, sizeof *copy, map);
    for (uint32_t i = 0; i < kept; i++)
        copy[i].step = step_of(copy[i].period, avatar->world->config.rate);
    release(avatar);
    avatar->breath = (anima_breath){copy, kept, avatar->breath.enabled, .own_waves = true};
    return ANIMA_OK;
}

anima_status anima_breath_set(anima_avatar *avatar, bool enabled, const anima_breath_wave *waves,
                              uint32_t count, anima_error *err)
{
    if (waves)
        ANIMA_TRY(own_waves(avatar, waves, count, NULL, err));
    avatar->breath.enabled = enabled;
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

static void use_standard_waves(anima_avatar *avatar, bool enabled)
{
    const anima_avatar_pool *pool = avatar->block->pool;
    avatar->breath = (anima_breath){pool->waves, pool->wave_count, enabled};
}

static anima_status start(anima_avatar *avatar, const anima_spawn *spawn, anima_error *err)
{
    (void)err;
    use_standard_waves(avatar, spawn->breath);
    return ANIMA_OK;
}

static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
{
    const anima_breath *old = &rebind->from->breath;
    use_standard_waves(rebind->to, old->enabled);
    return old->own_waves
               ? own_waves(rebind->to, old->waves, old->wave_count, rebind->slot_map, err)
               : ANIMA_OK;
}

ANIMA_ASSERT_SERIALIZED(anima_breath, 16);
ANIMA_ASSERT_SERIALIZED(anima_breath_wave, 32);
static void serialize(anima_archive *archive, anima_avatar *avatar)
{
    anima_breath *breath = &avatar->breath;
    ANIMA_ARCHIVE(archive, breath->enabled);
    ANIMA_ARCHIVE(archive, breath->own_waves);
    if (breath->own_waves)
        ANIMA_ARCHIVE_ARRAY(archive, breath->waves, breath->wave_count);
    else if (archive->reading)
        use_standard_waves(avatar, breath->enabled);
    for (uint32_t i = 0; breath->own_waves && i < breath->wave_count; i++) {
        anima_breath_wave *wave = (anima_breath_wave *)&breath->waves[i];
        ANIMA_ARCHIVE_BELOW(archive, wave->slot, avatar->model->row_size);
        ANIMA_ARCHIVE(archive, wave->offset);
        ANIMA_ARCHIVE(archive, wave->amplitude);
        ANIMA_ARCHIVE(archive, wave->period);
        ANIMA_ARCHIVE(archive, wave->step);
    }
}

static void writers(const anima_avatar *avatar, uint32_t slot, anima_writers *found)
{
    for (uint32_t i = 0; i < live_waves(avatar); i++) {
        if (avatar->breath.waves[i].slot == slot) {
            anima_note_writer(found, "breath", 0);
            return;
        }
    }
}

static bool is_special(const anima_avatar *avatar)
{
    return avatar->breath.own_waves;
}

const anima_stage anima_breath_stage = {.name = "breath",
                                        .run = run,
                                        .is_special = is_special,
                                        .start = start,
                                        .rebind = rebind_state,
                                        .serialize = serialize,
                                        .release = release,
                                        .writers = writers};
