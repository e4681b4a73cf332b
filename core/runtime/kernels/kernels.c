/* Built once for each value of ANIMA_LANES. */
#include "core/runtime/kernels/sampling.h"
#include "core/runtime/kernels/swinging.h"

static void take_sines(anima_lanes *angles, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (int lane = 0; lane < ANIMA_BLOCK; lane += ANIMA_LANES)
            store(&angles[i].of[lane], sine(load(&angles[i].of[lane])));
}

#define JOINED(name, lanes) name##lanes
#define FOR_WIDTH(name, lanes) JOINED(name, lanes)

const anima_kernels FOR_WIDTH(anima_kernels_, ANIMA_LANES) = {
    .lanes = ANIMA_LANES,
    .mix = mix_packs,
    .sample = sample_packs,
    .sines = take_sines,
    .physics = swing_block,
};
