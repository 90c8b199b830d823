/* XXH3, whose values are the same on every processor and in every release since 0.8. */
#ifndef DX_BASE_HASH_H
#define DX_BASE_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t dx_hash(const void *bytes, size_t size) { return XXH3_64bits(bytes, size); }

#endif
