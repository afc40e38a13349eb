#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "probpath/graph.hpp"
#include "probpath/output.hpp"
#include "probpath/pattern.hpp"
#include "probpath/query.hpp"

namespace probpath {

/// How a derivative is estimated. Both are unbiased.
enum class Estimator {
  pivotal,     ///< The share of worlds in which the edge decides the answer.
  difference,  ///< The share of successes with the edge, less the share without it: far noisier. It has no value for
               ///< an edge of probability 0 or 1, which gets the pivotal one.
};

struct GradientOptions {
  /// A tolerance is refused.
  QueryOptions query;
  Estimator estimator = Estimator::pivotal;
  /// Only the edges with these labels are differentiated, which is faster. Empty: all.
  std::vector<std::string> labels;
};

struct EdgeGradient {
  std::size_t edge = 0;  ///< As `Graph::edge` takes it.
  double value = 0;
};

/// The derivative, by each edge's probability, of the sum over the pairs of weight times path probability.
/// `weights` is empty, for all 1, or has a finite number for each pair. The result is in the order of the edges and
/// leaves out those whose estimate is 0. Throws as `query` does.
std::vector<EdgeGradient> gradient(const Graph& graph, const Pattern& pattern, std::span<const Pair> pairs,
                                   std::span<const double> weights = {}, const GradientOptions& options = {},
                                   const Execution& execution = {});

/// Writes a row for each of these edges, and commits the file.
void write_gradients(const Graph& graph, std::span<const EdgeGradient> gradients, OutputFile& file,
                     const Execution& execution = {});

}  // namespace probpath
