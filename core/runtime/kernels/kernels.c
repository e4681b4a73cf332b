/* The one source of the kernels. The build compiles it once for each value of ANIMA_LANES. */
#include "core/runtime/kernels/joint_mixing.h"
#include "core/runtime/kernels/model_space.h"
#include "core/runtime/kernels/physics_step.h"
#include "core/runtime/kernels/sampling.h"

WIDE_INLINE void copy_row(float *to, const float *from, size_t count)
{
    if (count < ANIMA_LANES) {
        memcpy(to, from, count * sizeof *to);
        return;
    }
    for (size_t i = 0; i < count - ANIMA_LANES; i += ANIMA_LANES)
        store(&to[i], load(&from[i]));
    store(&to[count - ANIMA_LANES], load(&from[count - ANIMA_LANES]));
}

static void copy_rows(const anima_columns *to, const float *from, size_t count)
{
    for (unsigned left = to->lanes; left; left &= left - 1) {
        size_t row = (size_t)__builtin_ctz(left) * to->row_size;
        anima_prefetch_some(to->prefetcher);
        copy_row(&to->rows[row], &from[row], count);
    }
}

#if ANIMA_LANES == 1
float anima_wave_height(const anima_breath_wave *wave, int32_t phase)
{
    return wave_height(wave, &phase);
}
#endif

#define JOINED(name, lanes) name##lanes
#define FOR_WIDTH(name, lanes) JOINED(name, lanes)

const anima_kernels FOR_WIDTH(anima_kernels_, ANIMA_LANES) = {
    .lanes = ANIMA_LANES,
    .mix = mix_packs,
    .mix_moving = mix_moving_packs,
    .mix_lone = mix_lone_packs,
    .copy = copy_rows,
    .sample = sample_packs,
    .add = add_amounts,
    .look = add_look,
    .breathe = add_breath,
    .physics = step_physics,
    .sample_joints = sample_joints,
    .blend_joints = blend_joints,
    .subtract_joints = subtract_joints,
    .apply_joints = apply_joints,
    .resolve_joints = resolve_joints,
};
