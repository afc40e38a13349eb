// The instruction sets that kernels are compiled for. It comes before any header of Highway.
#pragma once

// A mask is an array of vectors, which scalable vectors cannot form. SSSE3 would add build time for no processor in
// use.
#define PROBPATH_UNUSED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV | HWY_SSSE3)
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
// All targets share one source, and each takes long to instrument.
#define HWY_DISABLED_TARGETS (PROBPATH_UNUSED_TARGETS | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_DL)
#elif defined(PROBPATH_NATIVE_TARGET)
// Highway adds a scalar target of its own accord, so the program still runs on other processors.
#define HWY_DISABLED_TARGETS \
  (PROBPATH_UNUSED_TARGETS | ((HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_AVX3_DL) & ~PROBPATH_NATIVE_TARGET))
#else
#define HWY_DISABLED_TARGETS PROBPATH_UNUSED_TARGETS
#endif
#define HWY_WANT_AVX3_DL
