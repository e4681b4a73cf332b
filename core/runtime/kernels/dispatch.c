/* Chooses the kernels for a vector width that this processor supports. */
#include "core/runtime/kernels/kernels.h"

const anima_kernels *anima_kernels_for(unsigned lanes)
{
#if defined(__x86_64__)
    if ((lanes == 0 || lanes == 16) && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512dq"))
        return &anima_kernels_16;
    if ((lanes == 0 || lanes == 8) && __builtin_cpu_supports("avx2"))
        return &anima_kernels_8;
#endif
    if (lanes == 0 || lanes == 4)
        return &anima_kernels_4;
    return lanes == 1 ? &anima_kernels_1 : NULL;
}
