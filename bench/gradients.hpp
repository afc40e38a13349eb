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
  bool from_half = false;  // Every uncertain edge has probability 0.5, as when learning starts.
  double query_seconds = 0;
  double all_labels_seconds = 0;
  double step_seconds = 0;  // One step of learning: by logit, on circuits that are already compiled.
  EstimatorRun pivotal;
  EstimatorRun difference;
  EstimatorRun as_published;  // The difference, in independent worlds.

  double advantage_over(EstimatorRun other) const {
    return other.variance * other.seconds / (pivotal.variance * pivotal.seconds);
  }
};

// `r4 simF{1,2}` on the ratings graph.
Workload gradient_workload();

// For a mini-batch of the pairs, also from 0.5, and for all. Throws Error if a derivative differs from what queries
// give.
std::vector<GradientRace> race_gradients(const Workload& workload, const QueryOptions& options,
                                         const Execution& execution);

}  // namespace probpath::bench
