#include "cli/commands/selftest_checks.hpp"

#include <array>
#include <random>

namespace probpath::cli {
namespace {

// Label `a` is uncertain, `b` has every kind of probability, and `c` is certain. Low node numbers are hubs.
Graph skewed_graph(std::uint32_t nodes, std::uint32_t edges, bool undirected) {
  std::mt19937_64 random(nodes);
  const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  const auto node = [&] {
    const double place = uniform();
    return static_cast<std::uint32_t>(place * place * nodes);
  };
  std::vector<std::uint32_t> sources;
  std::vector<std::uint32_t> targets;
  std::vector<std::uint32_t> labels;
  std::vector<double> probabilities;
  for (std::uint32_t edge = 0; edge < edges; ++edge) {
    const std::array<double, 8> choices{uniform(), uniform(), uniform(), uniform() / 8, uniform(), 0, 1, 1};
    constexpr std::array<std::uint32_t, 8> kLabels{0, 0, 0, 0, 1, 1, 1, 2};
    sources.push_back(node());
    targets.push_back(node());
    labels.push_back(kLabels[edge % 8]);
    probabilities.push_back(choices[edge % 8]);
  }
  const std::array<std::string, 3> names{"a", "b", "c"};
  return Graph::from_arrays({sources, targets, probabilities, labels, names, undirected}, Duplicates::max);
}

// Half are uniform, and half are the ends of an edge.
std::vector<Pair> some_pairs(const Graph& graph, std::uint32_t count) {
  std::mt19937_64 random(count);
  const auto node = [&] { return static_cast<NodeId>(random() % graph.node_count()); };
  std::vector<Pair> pairs;
  for (std::uint32_t pair = 0; pair < count; ++pair) {
    const Edge edge = graph.edge(random() % graph.edge_count());
    pairs.push_back(pair % 2 == 0 ? Pair{node(), node()}
                                  : Pair{graph.find(edge.source.name), graph.find(edge.target.name)});
  }
  return pairs;
}

Workload workload(std::string name, const Graph& graph, std::initializer_list<const char*> patterns,
                  std::uint32_t pairs, const QueryOptions& options, std::optional<Strategy> strategy) {
  return {std::move(name), graph, {patterns.begin(), patterns.end()}, some_pairs(graph, pairs), options, strategy};
}

}  // namespace

std::vector<std::uint32_t> Workload::count(const MakeBackend& make_backend, const Execution& execution) const {
  const Counts counts =
      Engine(graph, patterns, options, execution, {.strategy = strategy, .make_backend = make_backend}).count(pairs);
  return {counts.hits.begin(), counts.hits.end()};
}

std::vector<double> Workload::gradients(const MakeCircuits& make_circuits, const Execution& execution) const {
  constexpr std::size_t kMostPairs = 16;
  std::vector<Question> questions;
  std::vector<std::uint32_t> all;
  std::vector<double> weights;
  for (const Pair pair : std::span(pairs).first(std::min(kMostPairs, pairs.size()))) {
    for (std::uint32_t pattern = 0; pattern < patterns.size(); ++pattern) {
      all.push_back(static_cast<std::uint32_t>(all.size()));
      weights.push_back(all.back() % 5 - 1.3);
      questions.push_back({pair, pattern});
    }
  }
  std::vector<double> values;
  for (const auto& [estimator, by] : {std::pair(Estimator::pivotal, By::probability),
                                      {Estimator::pivotal, By::logit},
                                      {Estimator::difference, By::logit}}) {
    Differentiator differentiator(graph, patterns, questions, {options, estimator}, execution,
                                  {.repeats = 2, .make_backends = {make_circuits}});
    const std::size_t first = values.size();
    values.resize(first + graph.edge_count());
    for (const auto& [edge, value] : differentiator.gradient(all, weights, by, 0).entries) values[first + edge] = value;
  }
  return values;
}

std::vector<Workload> selftest_workloads(std::uint32_t scale) {
  const Graph dense = skewed_graph(40 + 4 * scale, 900 + 200 * scale, true);
  const Graph sparse = skewed_graph(200 * scale, 1200 * scale, false);
  const Graph tiny = skewed_graph(8, 40, false);
  const std::uint32_t pairs = 20 + 4 * scale;
  return {
      workload("shared sweeps", dense, {"a{1,3} c", "c a{1,3}", "a b | b ^a a", "(a|b)?"}, pairs, {.hide_direct = true},
               std::nullopt),
      workload("meeting in the middle", sparse, {"a{1,4}", "(a|b|^b) . ^a"}, 2 * pairs, {.worlds = 1100},
               Strategy::meet),
      workload("closures by a hub", sparse, {"a+", "(a|c)*"}, pairs, {}, Strategy::hub),
      workload("closures of walks", dense, {"(a b)+ c"}, pairs / 2,
               {.worlds = 700, .paths = Paths::walk, .sampling = Sampling::independent}, Strategy::from_target),
      workload("short patterns", dense, {"a b c", "^a? b", "(a|b){1,2} | c a"}, pairs,
               {.worlds = 1100, .hide_direct = true}, std::nullopt),
      workload("many worlds", tiny, {"a+", "a b | c", ".{4}"}, 12, {.worlds = 5000 * scale}, std::nullopt),
      workload("many pairs", tiny, {"a b", "a | b c"}, 300 * scale, {}, Strategy::from_source),
  };
}

std::vector<GpuSetting> selftest_settings(const Graph& graph) {
  using gpu::Choice;
  // The graph, and a few dense frontiers of one task.
  const std::size_t little = 96 * graph.edge_count() + 1536 * graph.node_count() + (std::size_t{64} << 10);
  return {
      {"as usual", {}},
      {"pushed",
       {.pull = Choice::never,
        .mask_table = Choice::never,
        .keys_first = Choice::always,
        .direct = Choice::never,
        .piece = 40,
        .max_unfiltered = 0}},
      {"pulled",
       {.pull = Choice::always,
        .mask_table = Choice::always,
        .keys_first = Choice::never,
        .direct = Choice::never,
        .piece = 40}},
      {"in little memory", {.max_sorted = static_cast<std::uint32_t>(graph.edge_count() / 16)}, little},
  };
}

}  // namespace probpath::cli
