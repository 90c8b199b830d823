#ifndef DX_BASE_SIMD_LANES_H
#define DX_BASE_SIMD_LANES_H

#include <stddef.h>

/* The floats in a vector, on every instruction set. */
#define DX_LANES ((size_t)16)

#endif
