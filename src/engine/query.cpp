#include "probpath/query.hpp"

#include "engine/engine.hpp"

namespace probpath {

std::vector<Estimate> query(const Graph& graph, const Pattern& pattern, std::span<const Pair> pairs,
                            const QueryOptions& options, const Execution& execution) {
  Engine engine(graph, {&pattern, 1}, options, execution);
  const Counts counts = engine.count(pairs);
  std::vector<Estimate> estimates(pairs.size());
  for (std::size_t cell = 0; cell < estimates.size(); ++cell) estimates[cell] = engine.estimate(counts, pairs, cell);
  return estimates;
}

std::vector<float> features(const Graph& graph, std::span<const Pattern> patterns, std::span<const Pair> pairs,
                            const QueryOptions& options, const Execution& execution) {
  const Counts counts = Engine(graph, patterns, options, execution).count(pairs);
  std::vector<float> values(counts.hits.size());
  for (std::size_t cell = 0; cell < values.size(); ++cell) values[cell] = static_cast<float>(counts.probability(cell));
  return values;
}

}  // namespace probpath
