#include "base/isa.h"

#include "base/error.h"

#include <stdlib.h>
#include <strings.h>

#define NAME(unused, isa) #isa,

const char *dx_isa_name(dx_isa isa)
{
    static const char *const names[] = {DX_EACH_ISA(NAME, )};
    return names[isa];
}

/* These tests mirror the compiler flags in cmake/Kernels.cmake. */
bool dx_isa_supported(dx_isa isa)
{
#if defined(__x86_64__)
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                __builtin_cpu_supports("popcnt") && __builtin_cpu_supports("pclmul");
    if (isa == dx_isa_avx2)
        return avx2;
    if (isa == dx_isa_avx512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#endif
    return isa < DX_ISA_COUNT;
}

dx_status dx_isa_choose(dx_isa *isa, dx_error *error)
{
    const char *wanted = getenv("DENDRIX_ISA");
    for (int candidate = DX_ISA_COUNT - 1; candidate >= 0; candidate--) {
        *isa = (dx_isa)candidate;
        if (dx_isa_supported(*isa) &&
            (!wanted || !*wanted || strcasecmp(wanted, dx_isa_name(*isa)) == 0))
            return DX_OK;
    }
    return dx_fail(error, DX_BAD_USAGE,
                   "DENDRIX_ISA is '%s', which this processor does not run; unset it, or choose a "
                   "supported one of avx512, avx2, neon and scalar",
                   wanted);
}
