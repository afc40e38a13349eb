#include "bench/gradients.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bench/generators.hpp"
#include "bench/machine.hpp"
#include "bench/measure.hpp"
#include "gradient/differentiator.hpp"
#include "probpath/error.hpp"

namespace probpath::bench {
namespace {

constexpr std::uint32_t kGradientSeeds = 8;
constexpr std::size_t kMiniBatch = 2048;

std::vector<std::string> uncertain_labels(const Graph& graph) {
  const GraphData& data = GraphData::of(graph);
  std::vector<std::string> labels;
  for (std::size_t layer = 0; layer < data.uncertain_edges.size(); ++layer) {
    if (data.uncertain_edges[layer] != 0) labels.push_back(graph.labels()[data.topology->layers[layer].label]);
  }
  return labels;
}

// In the same worlds, an edge's pivotal count is exactly the successes with it less those without it.
void verify(const Workload& workload, std::span<const EdgeGradient> found, const QueryOptions& options,
            const Execution& execution) {
  constexpr std::size_t kChecked = 4;
  for (std::size_t place = 0; place < found.size(); place += found.size() / kChecked + 1) {
    const auto [edge, value] = found[place];
    const auto hits_given = [&, edge = edge](double probability) {
      std::vector<double> changed(workload.graph.probabilities().begin(), workload.graph.probabilities().end());
      changed[edge] = probability;
      const Workload other{{}, workload.graph.with_probabilities(changed), workload.patterns, workload.pairs};
      const std::vector<std::uint32_t> hits = count_hits(other, options, execution);
      return std::accumulate(hits.begin(), hits.end(), 0.0);
    };
    const double expected = hits_given(1) - hits_given(0);
    if (std::round(value * options.worlds) == expected) continue;
    throw Error(
        fmt::format("wrong derivative of edge {}: {}, where queries give {}", edge, value, expected / options.worlds));
  }
}

// The mean time of `work(seed)`, after a run that warms the caches and builds the adjacency lists.
double mean_seconds(std::uint64_t first_seed, const std::function<void(std::uint64_t)>& work) {
  work(first_seed + kGradientSeeds);
  const Stopwatch watch;
  for (std::uint64_t seed = first_seed; seed != first_seed + kGradientSeeds; ++seed) work(seed);
  return watch.seconds() / kGradientSeeds;
}

EstimatorRun run_estimator(const Workload& workload, GradientOptions options, const Execution& execution) {
  std::vector<std::vector<EdgeGradient>> samples;
  EstimatorRun run{.seconds = mean_seconds(options.query.seed, [&](std::uint64_t seed) {
                     options.query.seed = seed;
                     samples.push_back(
                         gradient(workload.graph, workload.patterns[0], workload.pairs, {}, options, execution));
                   })};
  if (options.estimator == Estimator::pivotal) verify(workload, samples.back(), options.query, execution);
  const auto count = static_cast<double>(samples.size());
  std::vector<double> sums(workload.graph.edge_count());
  for (const std::vector<EdgeGradient>& sample : samples) {
    for (const auto& [edge, value] : sample) {
      sums[edge] += value;
      run.variance += value * value / (count - 1);
    }
  }
  for (const double sum : sums) run.variance -= sum * sum / count / (count - 1);
  return run;
}

double step_seconds(const Workload& workload, const GradientOptions& options, const Execution& execution) {
  std::vector<Question> questions;
  questions.reserve(workload.pairs.size());
  for (const Pair pair : workload.pairs) questions.push_back({pair});
  std::vector<std::uint32_t> all(questions.size());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<double> ones(all.size(), 1);
  Differentiator differentiator(workload.graph, workload.patterns, questions, options, execution,
                                {.repeats = kGradientSeeds});
  return mean_seconds(0, [&](std::uint64_t stream) { differentiator.gradient(all, ones, By::logit, stream); });
}

GradientRace race(const Workload& workload, QueryOptions options, const Execution& execution) {
  const GradientOptions uncertain{.query = options, .labels = uncertain_labels(workload.graph)};
  GradientOptions published{options, Estimator::difference, uncertain.labels};
  published.query.sampling = Sampling::independent;
  return {.pairs = workload.pairs.size(),
          .query_seconds = mean_seconds(options.seed,
                                        [&](std::uint64_t seed) {
                                          options.seed = seed;
                                          count_hits(workload, options, execution);
                                        }),
          .all_labels_seconds = run_estimator(workload, {.query = uncertain.query}, execution).seconds,
          .step_seconds = step_seconds(workload, uncertain, execution),
          .pivotal = run_estimator(workload, uncertain, execution),
          .difference = run_estimator(workload, {uncertain.query, Estimator::difference, uncertain.labels}, execution),
          .as_published = run_estimator(workload, published, execution)};
}

}  // namespace

Workload gradient_workload() {
  const Graph graph = ratings_graph();
  return {"gradient", graph, {Pattern("r4 simF{1,2}")}, all_linked_pairs(graph, "r")};
}

std::vector<GradientRace> race_gradients(const Workload& workload, const QueryOptions& options,
                                         const Execution& execution) {
  if (workload.pairs.empty()) throw InputError({.cause = "there are no pairs to time"});
  const Execution quiet{.device = execution.device, .threads = execution.threads, .memory = execution.memory};
  std::vector<GradientRace> races;
  Workload some = workload;
  some.pairs.resize(std::min(kMiniBatch, some.pairs.size()));
  races.push_back(race(some, options, quiet));
  if (workload.pairs.size() > kMiniBatch) races.push_back(race(workload, options, quiet));
  std::vector<double> halves(workload.graph.probabilities().begin(), workload.graph.probabilities().end());
  std::ranges::replace_if(halves, [](double probability) { return probability < 1; }, 0.5);
  some.graph = workload.graph.with_probabilities(halves);
  races.emplace_back(race(some, options, quiet)).from_half = true;
  return races;
}

}  // namespace probpath::bench
