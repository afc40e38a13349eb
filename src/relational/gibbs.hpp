// Collective inference. A sweep draws each unknown cell from its conditional model, target by target and in the order
// of the nodes' names. The answer is the mean of those conditional distributions, which varies less than that of the
// draws. A draw's random number depends only on the seed, the chain, the sweep and the names of node and attribute.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "relational/data/multisets.hpp"
#include "relational/learners/conditional.hpp"
#include "support/progress.hpp"

namespace probpath::relational {

// One target in the rows that lack it.
struct Marginals {
  std::vector<std::uint32_t> nodes;   // Ascending.
  std::vector<double> probabilities;  // A row a node.
  std::size_t chains = 0;
  double r_hat = 1;  // Of the chains that were asked for.
  // The share of the rows by which sampling has moved the classes' totals.
  double drift = 0;

  // Empty if the node is not among them.
  std::span<const double> of(std::uint32_t node) const;
};

// Samples the targets of all `conditionals`, and reports on the one at the place `wanted`.
Marginals sample_marginals(View& view, std::span<const Conditional> conditionals, std::size_t wanted,
                           const GibbsOptions& options, const OnProgress& on_progress = {});

}  // namespace probpath::relational
