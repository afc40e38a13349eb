#include "bench/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "bench/baseline.hpp"
#include "bench/verifier.hpp"
#include "engine/engine.hpp"
#include "graph/identity.hpp"
#include "probpath/error.hpp"
#include "support/parallel.hpp"

namespace probpath::bench {
namespace {

constexpr std::size_t kSampledAnswers = 16;
constexpr double kBaselineSeconds = 1;
constexpr double kBaselinePairs = 200;  // Pairs differ in cost far more than worlds do.

void for_each_batch(const Engine& engine, std::span<const Pair> pairs,
                    const std::function<void(std::span<const Pair>)>& body) {
  const std::size_t size = engine.batch_size();
  for (std::size_t first = 0; first < pairs.size(); first += size) {
    body(pairs.subspan(first, std::min(size, pairs.size() - first)));
  }
}

Execution quietly_on(const std::string& device, const Execution& execution) {
  return {.device = device, .threads = execution.threads, .memory = execution.memory};
}

double estimate_crossings(const Workload& workload, const QueryOptions& options, const Execution& execution) {
  const Engine engine(workload.graph, workload.patterns, options, quietly_on("cpu", execution));
  double arcs = 0;
  for_each_batch(engine, workload.pairs,
                 [&](std::span<const Pair> batch) { arcs += engine.expected_crossings(batch); });
  return arcs * options.worlds;
}

// Keeps a device's start-up, and the graph's adjacencies, out of the time.
void warm_up(const Workload& workload, const QueryOptions& options, const Execution& execution) {
  Engine(workload.graph, workload.patterns, options, execution).count(std::span(workload.pairs).first(1));
}

BaselineTime time_baseline(Baseline& baseline, std::span<const Pair> pairs, std::uint32_t worlds, double seconds) {
  const Stopwatch watch;
  std::size_t done = 0;
  for (; done < pairs.size() && watch.seconds() < seconds; ++done) baseline.hits(pairs[done], worlds, done);
  return {watch.seconds(), done, worlds};
}

// The pairs of a generated workload are in a random order, so the first are a fair sample.
BaselineTime sample_baseline(const Workload& workload, const QueryOptions& options) {
  Baseline baseline(workload.graph, workload.patterns, options.paths);
  const auto seconds_a_search = [](const BaselineTime& time) {
    return time.seconds / static_cast<double>(time.sampled_pairs * time.sampled_worlds);
  };
  const double rough = seconds_a_search(time_baseline(baseline, workload.pairs, 4, kBaselineSeconds / 10));
  const double worlds = std::clamp<double>(kBaselineSeconds / kBaselinePairs / rough, 1, options.worlds);
  BaselineTime time = time_baseline(baseline, workload.pairs, static_cast<std::uint32_t>(worlds), kBaselineSeconds);
  time.seconds = seconds_a_search(time) * static_cast<double>(workload.pairs.size()) * options.worlds;
  return time;
}

std::vector<std::size_t> sample_cells(std::span<const std::uint32_t> hits) {
  std::set<std::size_t> cells;
  for (std::size_t nth = 0; nth < kSampledAnswers; ++nth) {
    std::size_t cell = mix_bits(nth + 1) % hits.size();
    while (nth % 2 == 0 && hits[cell] == 0 && cell + 1 < hits.size()) ++cell;
    cells.insert(cell);
  }
  return {cells.begin(), cells.end()};
}

}  // namespace

std::vector<std::uint32_t> count_hits(const Workload& workload, const QueryOptions& options,
                                      const Execution& execution) {
  Engine engine(workload.graph, workload.patterns, options, execution);
  std::vector<std::uint32_t> hits;
  hits.reserve(workload.pairs.size() * workload.patterns.size());
  for_each_batch(engine, workload.pairs, [&](std::span<const Pair> batch) {
    const Counts counts = engine.count(batch);
    hits.insert(hits.end(), counts.hits.begin(), counts.hits.end());
  });
  return hits;
}

std::size_t verify(const Workload& workload, std::span<const std::uint32_t> hits, const QueryOptions& options) {
  const std::vector<std::size_t> cells = sample_cells(hits);
  parallel_for(cells.size(), 1, [&](std::size_t nth, std::size_t) {
    const std::size_t row = cells[nth] / workload.patterns.size();
    const Pattern& pattern = workload.patterns[cells[nth] % workload.patterns.size()];
    const std::uint32_t expected = recount(workload.graph, pattern, workload.pairs[row], options);
    if (hits[cells[nth]] == expected) return;
    throw Error(fmt::format("wrong answer in {}: for pair {} and {}, {} worlds have a path, not {}", workload.name,
                            row + 1, pattern.text(), expected, hits[cells[nth]]));
  });
  return cells.size();
}

std::vector<Measurement> measure(const Workload& workload, std::span<const std::string> devices,
                                 const QueryOptions& options, const Execution& execution, const Machine& machine) {
  const double crossings = estimate_crossings(workload, options, execution);
  std::vector<Measurement> measurements;
  std::vector<std::uint32_t> agreed;
  for (const std::string& device : devices) {
    Execution timed = quietly_on(device, execution);
    warm_up(workload, options, timed);
    timed.on_progress = execution.on_progress;
    reset_peak_memory();
    const Stopwatch watch;
    std::vector<std::uint32_t> hits = count_hits(workload, options, timed);
    const double seconds = watch.seconds();
    measurements.push_back({workload.name, device, workload.graph.edge_count(), workload.pairs.size(),
                            workload.patterns.size(), seconds, crossings, peak_memory()});
    // A crossing needs one bit of the edge's mask.
    if (device == "cpu") measurements.back().bandwidth_share = crossings / 8 / seconds / machine.bytes_a_second;
    if (!agreed.empty() && hits != agreed) {
      throw Error(fmt::format("wrong answer in {}: {} and {} differ", workload.name, devices.front(), device));
    }
    agreed = std::move(hits);
  }
  const std::size_t verified = verify(workload, agreed, options);
  const BaselineTime baseline = sample_baseline(workload, options);
  for (Measurement& measurement : measurements) {
    measurement.verified_answers = verified;
    measurement.baseline = baseline;
  }
  return measurements;
}

}  // namespace probpath::bench
