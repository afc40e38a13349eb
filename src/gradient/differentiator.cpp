#include "gradient/differentiator.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/refusals.hpp"
#include "gradient/circuit_store.hpp"
#include "gradient/devices.hpp"
#include "gradient/totals.hpp"
#include "support/memory_budget.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

// Both are in the order of the edges.
void add(std::vector<EdgeGradient>& sum, std::vector<EdgeGradient> part) {
  if (sum.empty()) return sum.swap(part);
  const auto middle = sum.insert(sum.end(), part.begin(), part.end());
  std::ranges::inplace_merge(sum, middle, {}, &EdgeGradient::edge);
  for (std::size_t place = 1; place < sum.size(); ++place) {
    if (sum[place].edge == sum[place - 1].edge) sum[place].value += std::exchange(sum[place - 1].value, 0);
  }
  std::erase_if(sum, [](const EdgeGradient& entry) { return entry.value == 0; });
}

double probability_of(std::uint32_t threshold) { return threshold == kCertain ? 1 : threshold * 0x1p-32; }

}  // namespace

struct Differentiator::State {
  State(Graph given, std::span<const Pattern> patterns, std::vector<Question> questions,
        const GradientOptions& gradient_options, Execution how, const DifferentiatorSettings& settings)
      : options(gradient_options.query),
        estimator(gradient_options.estimator),
        execution(std::move(how)),
        repeats(settings.repeats),
        budget(memory_budget(execution.memory)),
        graph(std::move(given), patterns, {options.paths == Paths::simple, options.hide_direct, settings.hidden_labels},
              gradient_options.labels, budget),
        store(graph, std::move(questions)),
        devices(graph, options.max_steps, execution, settings) {}

  QueryOptions options;
  Estimator estimator;
  Execution execution;
  double repeats;
  std::size_t budget;
  CircuitGraph graph;
  CircuitStore store;  // Before the devices, which may hold copies of its packs.
  Devices devices;
  std::vector<CircuitJob> jobs;
  Totals totals;
  std::vector<EdgeGradient> result;

  std::size_t held() const {
    const std::size_t results = totals.bytes() + (totals.slots() + 3 * result.size()) * sizeof(EdgeGradient);
    return graph.bytes() + store.bytes() + results + program_bytes(budget);
  }
  std::size_t room() const { return bytes_left(budget, held()); }

  // Runs `work` on the threads allowed. If one part runs out of memory, it asks for a budget for the whole job.
  void guarded(const std::function<void()>& work) const {
    try {
      with_threads(execution.threads, work);
    } catch (const MemoryShortfall& shortfall) {
      const std::size_t quarters = shortfall.budget >= room() / 2 ? 9 : 22;
      throw MemoryShortfall(std::max(budget + budget / 2, held() + shortfall.needed / 4 * quarters + kRoomForCircuits),
                            budget);
    }
  }

  // Searches the circuits of the questions asked. `take` hears the counts of each call, for `jobs`.
  void search(std::span<const std::uint32_t> asked, std::span<const std::int64_t> weights, CoinStatistic statistic,
              std::uint64_t stream, const std::function<void(const CircuitCounts&)>& take) {
    constexpr std::size_t kArcsBetweenReports = std::size_t{1} << 28;
    const Worlds all = sampled_worlds(options, stream);
    ProgressCounter progress(execution.on_progress, asked.size() * all.block_count());
    for (std::size_t first = 0, end = 0; first < asked.size(); first = end) {
      end = store.list(asked, first, room() / 4, jobs);
      std::size_t arcs = 0;
      for (CircuitJob& job : jobs) {
        arcs += job.circuit.arcs;
        if (!weights.empty()) job.weight = weights[job.place];
      }
      devices.expect(static_cast<double>(arcs * store.questions().size()) / static_cast<double>(end - first),
                     repeats * all.block_count());
      const auto step = static_cast<std::uint32_t>(std::clamp<std::size_t>(
          kArcsBetweenReports / (arcs + 1), 1, kMostSearches / std::max<std::size_t>(jobs.size(), 1)));
      std::optional<std::uint32_t> refused;
      for (Worlds some = all; some.first_block < all.block_count(); some.first_block += step) {
        some.count = std::min(all.count - some.first_block * kBlockWorlds, step * kBlockWorlds);
        try {
          if (!jobs.empty()) take(devices.run({jobs, statistic, some, room() / 2}));
        } catch (const OutOfSteps& out_of_steps) {
          refused = out_of_steps.place;  // An earlier one may yet fail in a later block.
          std::erase_if(jobs, [&](const CircuitJob& job) { return job.place >= out_of_steps.place; });
        }
        progress.add((end - first) * some.block_count());
      }
      if (!refused) continue;
      const Question& question = store.questions()[asked[*refused]];
      throw too_many_steps(*graph.data().topology, question.pair, graph.pattern(question.pattern).compiled.name,
                           options.max_steps);
    }
  }

  void add_up(const WeightBand& band, CoinStatistic statistic, std::uint64_t stream) {
    totals.clear();
    search(band.asked, band.weights, statistic, stream, [&](const CircuitCounts& counts) { totals.add(counts.sums); });
  }

  // Adds to the result. `value` turns a slot's weighted share of the worlds, and its coin's probability, into a part of
  // the derivative.
  template <class Value>
  void estimate(const WeightBand& band, CoinStatistic statistic, std::uint64_t stream, const Value& value) {
    add_up(band, statistic, stream);
    std::vector<EdgeGradient> part;
    part.reserve(totals.slots() / sums_per_coin(statistic));
    const double unit = std::ldexp(1, band.exponent);
    totals.each([&](std::uint32_t slot, __int128 sum) {
      const std::uint32_t coin = slot / sums_per_coin(statistic);
      const std::size_t edge = graph.edge_of(coin);
      if (part.empty() || part.back().edge != edge) part.push_back({edge, 0});
      part.back().value += value(slot, share_of(sum, options.worlds, unit), probability_of(graph.thresholds()[coin]));
    });
    std::erase_if(part, [](const EdgeGradient& entry) { return entry.value == 0; });
    add(result, std::move(part));
  }

  // A coin is absent in the share 1 - p of the worlds where it is pivotal, and dp/dw = p (1 - p).
  void by_pivots(const WeightBand& band, By by, std::uint64_t stream) {
    estimate(band, by == By::logit ? CoinStatistic::would_succeed : CoinStatistic::pivotal, stream,
             [&](std::uint32_t, double share, double p) { return by == By::logit ? share * p : share; });
  }

  void by_difference(const WeightBand& band, By by, std::uint64_t stream) {
    const auto is_fixed = [](double p) { return p == 0 || p == 1; };
    estimate(band, CoinStatistic::successes, stream, [&](std::uint32_t slot, double share, double p) {
      if (is_fixed(p)) return 0.0;
      return (slot % 2 == 0 ? share / p : -share / (1 - p)) * (by == By::logit ? p * (1 - p) : 1);
    });
    if (by == By::logit ||
        std::ranges::none_of(graph.thresholds().first(graph.wanted_coins()), is_fixed, probability_of))
      return;
    estimate(band, CoinStatistic::pivotal, stream,
             [&](std::uint32_t, double share, double p) { return is_fixed(p) ? share : 0; });
  }
};

Differentiator::Differentiator(Graph graph, std::span<const Pattern> patterns, std::vector<Question> questions,
                               const GradientOptions& options, Execution execution,
                               const DifferentiatorSettings& settings) {
  check_options(options.query);
  if (options.query.tolerance != 0) {
    throw InputError({.cause = "a gradient cannot be sampled to a tolerance", .remedy = "give more `worlds` instead"});
  }
  for (std::size_t place = 0; place < questions.size(); ++place)
    check_pair(questions[place].pair, place, graph.node_count());
  with_threads(execution.threads, [&] {
    state_ = std::make_unique<State>(std::move(graph), patterns, std::move(questions), options, std::move(execution),
                                     settings);
  });
  State& state = *state_;
  if (state.graph.wanted_coins() == 0 && state.execution.on_note) {
    state.execution.on_note("warning: the pattern crosses no edge of the labels to differentiate");
  }
  if (state.repeats > 1) state.guarded([&] { state.store.keep(state.room(), state.execution.on_progress); });
}

Differentiator::~Differentiator() = default;

void Differentiator::set_probability(std::size_t edge, double probability) {
  state_->graph.set_probability(edge, probability);
}

std::vector<double> Differentiator::probabilities(std::span<const std::uint32_t> asked, std::uint64_t stream) {
  State& state = *state_;
  std::vector<double> probabilities(asked.size());
  state.guarded([&] {
    state.search(asked, {}, CoinStatistic::nothing, stream, [&](const CircuitCounts& counts) {
      for (std::size_t job = 0; job < counts.hits.size(); ++job)
        probabilities[state.jobs[job].place] += counts.hits[job];
    });
  });
  for (double& hits : probabilities) hits /= state.options.worlds;
  return probabilities;
}

std::vector<EdgeGradient> Differentiator::gradient(std::span<const std::uint32_t> asked,
                                                   std::span<const double> weights, By by, std::uint64_t stream) {
  State& state = *state_;
  state.result.clear();
  state.guarded([&] {
    for (const WeightBand& band : to_fixed_point(asked, weights)) {
      if (state.estimator == Estimator::pivotal) {
        state.by_pivots(band, by, stream);
      } else {
        state.by_difference(band, by, stream);
      }
    }
  });
  for (const EdgeGradient& entry : state.result) check_derivative(entry.value);
  return std::exchange(state.result, {});
}

std::vector<PartialSum> Differentiator::partial_sums(std::span<const std::uint32_t> asked,
                                                     std::span<const double> weights, double largest_weight) {
  State& state = *state_;
  std::vector<PartialSum> sums;
  state.guarded([&] {
    for (const WeightBand& band : to_fixed_point(asked, weights, largest_weight)) {
      state.add_up(band, CoinStatistic::pivotal, 0);
      state.totals.each(
          [&](std::uint32_t coin, __int128 sum) { sums.push_back({sum, state.graph.edge_of(coin), band.exponent}); });
    }
  });
  return sums;
}

}  // namespace probpath
