#include "probpath/query.hpp"

#include "engine/engine.hpp"

namespace probpath {
namespace {

std::vector<Estimate> estimate_all(Engine& engine, std::span<const Pair> pairs) {
  const Counts counts = engine.count(pairs);
  std::vector<Estimate> estimates(pairs.size());
  for (std::size_t cell = 0; cell < estimates.size(); ++cell) estimates[cell] = engine.estimate(counts, pairs, cell);
  return estimates;
}

}  // namespace

std::vector<Estimate> query(const Graph& graph, const Pattern& pattern, std::span<const Pair> pairs,
                            const QueryOptions& options, const Execution& execution) {
  Engine engine(graph, {&pattern, 1}, options, execution);
  return estimate_all(engine, pairs);
}

std::vector<Estimate> query(const Graph& graph, const Pattern& pattern, const SourceSet& sources,
                            std::span<const NodeId> targets, const QueryOptions& options, const Execution& execution) {
  Engine engine(graph, {&pattern, 1}, options, execution, {.sources = sources});
  std::vector<Pair> pairs;
  pairs.reserve(targets.size());
  for (const NodeId target : targets) pairs.push_back({kUnknownNode, target});
  return estimate_all(engine, pairs);
}

std::vector<float> features(const Graph& graph, std::span<const Pattern> patterns, std::span<const Pair> pairs,
                            const QueryOptions& options, const Execution& execution) {
  const Counts counts = Engine(graph, patterns, options, execution).count(pairs);
  std::vector<float> values(counts.hits.size());
  for (std::size_t cell = 0; cell < values.size(); ++cell) values[cell] = static_cast<float>(counts.probability(cell));
  return values;
}

}  // namespace probpath
