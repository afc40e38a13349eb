#include "probpath/gradient.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "gradient/differentiator.hpp"
#include "probpath/error.hpp"

namespace probpath {
namespace {

struct Asked {
  std::vector<Question> questions;
  std::vector<std::uint32_t> order;
  std::vector<double> weights;  // In that order.
};

Asked arrange(std::span<const Pair> pairs, std::span<const double> weights) {
  if (!weights.empty() && weights.size() != pairs.size()) {
    throw InputError({.cause = fmt::format("there are {} weights for {} pairs", weights.size(), pairs.size()),
                      .remedy = "give one for each pair, or none"});
  }
  if (pairs.size() > UINT32_MAX) throw LimitError(fmt::format("a gradient takes at most {} pairs", UINT32_MAX));
  std::vector<Question> questions(pairs.size());
  std::ranges::transform(pairs, questions.begin(), [](Pair pair) { return Question{pair}; });
  std::vector<std::uint32_t> all(pairs.size());
  std::iota(all.begin(), all.end(), 0);
  // Pairs with the same target cross many of the same edges, which then stay in the cache.
  std::ranges::sort(all, {}, [&](std::uint32_t place) { return std::pair(pairs[place].target, pairs[place].source); });
  std::vector<double> in_order(all.size(), 1);
  for (std::size_t place = 0; place < weights.size(); ++place) in_order[place] = weights[all[place]];
  return {std::move(questions), std::move(all), std::move(in_order)};
}

}  // namespace

std::vector<EdgeGradient> gradient(const Graph& graph, const Pattern& pattern, std::span<const Pair> pairs,
                                   std::span<const double> weights, const GradientOptions& options,
                                   const Execution& execution) {
  Asked asked = arrange(pairs, weights);
  return Differentiator(graph, {&pattern, 1}, std::move(asked.questions), options, execution)
      .gradient(asked.order, asked.weights, By::probability, 0);
}

std::vector<PartialSum> partial_sums(const Graph& graph, const Pattern& pattern, std::span<const Pair> pairs,
                                     std::span<const double> weights, double largest_weight,
                                     const GradientOptions& options, const Execution& execution) {
  Asked asked = arrange(pairs, weights);
  return Differentiator(graph, {&pattern, 1}, std::move(asked.questions), options, execution)
      .partial_sums(asked.order, asked.weights, largest_weight);
}

}  // namespace probpath
