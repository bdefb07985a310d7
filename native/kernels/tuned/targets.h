#pragma once

// Include before Highway. Arrays of vectors rule out the scalable targets, and the others left
// out are no faster here than the next one down.
#define HWY_DISABLED_TARGETS \
  (HWY_ALL_SVE | HWY_RVV | HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_SPR | HWY_AVX10_2)
