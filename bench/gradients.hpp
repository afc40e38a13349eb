// What a gradient costs beside its query, and how the two estimators compare at equal time.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "bench/workloads.hpp"
#include "probpath/query.hpp"

namespace probpath::bench {

// Seconds are means over several seeds, and variances are summed over the edges.
struct EstimatorRun {
  double seconds = 0;
  double variance = 0;
};

// Only the labels that have uncertain edges are differentiated, except for `all_labels_seconds`.
struct GradientRace {
  std::size_t pairs = 0;
  double query_seconds = 0;
  double all_labels_seconds = 0;
  double step_seconds = 0;  // One step of learning: by logit, on circuits that are already compiled.
  EstimatorRun pivotal;
  EstimatorRun difference;

  double advantage() const { return difference.variance * difference.seconds / (pivotal.variance * pivotal.seconds); }
};

// `r4 simF{1,2}` on the ratings graph.
Workload gradient_workload();

// For a mini-batch of the pairs, and for all. Throws Error if a derivative differs from what queries give.
std::vector<GradientRace> race_gradients(const Workload& workload, const QueryOptions& options,
                                         const Execution& execution);

}  // namespace probpath::bench
