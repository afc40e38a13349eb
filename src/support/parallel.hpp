#pragma once

#include <cstddef>
#include <functional>

#include "probpath/execution.hpp"

namespace probpath {

// How many threads a parallel loop started here can use.
unsigned thread_count();

// Calls `body(begin, end)` on ranges of `grain` indices that tile [0, count); the ranges do not depend on the number
// of threads. Loops may nest. The first exception stops the loop and is rethrown.
void parallel_for(std::size_t count, std::size_t grain, const std::function<void(std::size_t, std::size_t)>& body);

// Calls `body(worker, index)` for each index in [0, count), handed out in order. No two calls with the same `worker`,
// which is below `workers`, overlap, so it can index scratch memory.
void parallel_workers(unsigned workers, std::size_t count, const std::function<void(unsigned, std::size_t)>& body);

}  // namespace probpath
