// Prints the best of Highway's targets that the compiler's flags allow.
#include <cstdio>

#include "cpu/kernels/targets.hpp"
// After the header that chooses the targets.
#include <hwy/detect_targets.h>

int main() { std::printf("%lldLL", HWY_STATIC_TARGET); }
