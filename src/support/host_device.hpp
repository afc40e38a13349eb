#pragma once

// Marks code that both the host and CUDA kernels call.
#ifdef __CUDACC__
#define PROBPATH_HD __host__ __device__
#else
#define PROBPATH_HD
#endif
