// A gradient in parts, for jobs that are spread over machines. The parts are integers, so their total is that of one
// call of `gradient` bit for bit, however the pairs were dealt out.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "probpath/gradient.hpp"

namespace probpath {

// Over the pairs of one band of weights and the worlds in which one edge decides their answers.
struct PartialSum {
  __int128 sum;
  std::uint64_t edge;
  std::int64_t exponent;  // The sum counts multiples of 2 to this power.
};

// Of some of a job's pairs, by the pivotal estimator. `largest_weight` is the whole job's, without its sign.
std::vector<PartialSum> partial_sums(const Graph& graph, const Pattern& pattern, std::span<const Pair> pairs,
                                     std::span<const double> weights, double largest_weight,
                                     const GradientOptions& options, const Execution& execution);

// Leaves one for each band and edge, the band of the largest weights first.
void merge(std::vector<PartialSum>& sums);

// The derivative by every edge.
std::vector<double> to_derivatives(std::vector<PartialSum> sums, const Graph& graph, std::uint32_t worlds);

// Throws InputError if it has overflowed.
void check_derivative(double value);

}  // namespace probpath
