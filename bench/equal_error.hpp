// Stratified worlds err less than the baseline's independent ones, so a fair race gives the baseline more of them.
#pragma once

#include <cstdint>

#include "bench/workloads.hpp"
#include "probpath/query.hpp"

namespace probpath::bench {

struct Contender {
  std::uint32_t worlds = 0;
  double seconds = 0;
  double error = 0;  // Root mean square, against the reference.
};

struct Race {
  std::uint32_t reference_worlds = 0;
  Contender engine;  // The mean of several seeds.
  Contender baseline;
  double expected_baseline_error = 0;
};

// Throws Error if the two disagree by more than sampling explains.
Race race_to_equal_error(const Workload& workload, const QueryOptions& options, const Execution& execution);

}  // namespace probpath::bench
