#include "gradient/differentiator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/refusals.hpp"
#include "gradient/circuit_store.hpp"
#include "gradient/devices.hpp"
#include "gradient/totals.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

constexpr std::size_t kProgramBytes = std::size_t{24} << 20;

// The questions whose weights are not 0, with those as multiples of 2^exponent.
struct Weighted {
  std::vector<std::uint32_t> asked;
  std::vector<std::int64_t> weights;
  int exponent = 0;
};

Weighted to_fixed_point(std::span<const std::uint32_t> asked, std::span<const double> weights) {
  double largest = 0;
  for (std::size_t place = 0; place < weights.size(); ++place) {
    if (!std::isfinite(weights[place])) {
      throw InputError({.cause = fmt::format("pair {} has the weight {}", asked[place], weights[place]),
                        .remedy = "give finite weights"});
    }
    largest = std::max(largest, std::abs(weights[place]));
  }
  Weighted weighted{.exponent = largest == 0 ? 0 : std::ilogb(largest) + 1 - kWeightBits};
  for (std::size_t place = 0; place < weights.size(); ++place) {
    if (const std::int64_t weight = std::llround(std::ldexp(weights[place], -weighted.exponent)); weight != 0) {
      weighted.asked.push_back(asked[place]);
      weighted.weights.push_back(weight);
    }
  }
  return weighted;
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
        graph(std::move(given), patterns,
              {options.paths == Paths::simple, options.hide_direct, settings.hidden_labels, gradient_options.labels},
              budget),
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

  std::size_t held() const { return graph.bytes() + store.bytes() + std::min(kProgramBytes, budget / 4); }
  std::size_t room() const { return budget - std::min(budget, held()); }

  // Runs `work` on the threads allowed. The share of the memory that it lacks becomes a budget that would have done.
  void guarded(const std::function<void()>& work) const {
    try {
      with_threads(execution.threads, work);
    } catch (const MemoryShortfall& shortfall) {
      const std::size_t shares = shortfall.budget >= room() / 2 ? 3 : 8;
      throw MemoryShortfall(std::max(2 * budget, held() + shares * shortfall.needed + kRoomForCircuits), budget);
    }
  }

  // Searches the circuits of the questions asked. `take` hears the counts of each call, for `jobs`.
  void search(std::span<const std::uint32_t> asked, std::span<const std::int64_t> weights, CoinTally tally,
              std::uint64_t stream, const std::function<void(const CircuitCounts&)>& take) {
    constexpr std::size_t kArcsBetweenReports = std::size_t{1} << 28;
    const Worlds all{options.seed, stream, 0, options.worlds, options.sampling == Sampling::stratified};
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
      for (Worlds some = all; some.first_block < all.block_count(); some.first_block += step) {
        some.count = std::min(all.count - some.first_block * kBlockWorlds, step * kBlockWorlds);
        try {
          if (!jobs.empty()) take(devices.run({jobs, tally, some, room() / 2}));
        } catch (const OutOfSteps& refused) {
          const Question& question = store.questions()[asked[refused.place]];
          throw too_many_steps(*graph.data().topology, question.pair, graph.pattern(question.pattern).compiled.name,
                               options.max_steps);
        }
        progress.add((end - first) * some.block_count());
      }
    }
  }

  // `value` turns a slot's weighted share of the worlds, and its coin's probability, into a part of the derivative.
  template <class Value>
  std::vector<EdgeGradient> estimate(const Weighted& weighted, CoinTally tally, std::uint64_t stream,
                                     const Value& value) {
    Totals totals;
    guarded([&] {
      search(weighted.asked, weighted.weights, tally, stream,
             [&](const CircuitCounts& counts) { totals.add(counts.sums); });
    });
    std::vector<EdgeGradient> gradient;
    const std::span<const Totals::Total> listed = totals.list();
    gradient.reserve(listed.size());
    const double unit = std::ldexp(1, weighted.exponent);
    for (const auto& [slot, sum] : listed) {
      const std::uint32_t coin = slot / sums_per_coin(tally);
      const std::size_t edge = graph.edge_of(coin);
      if (gradient.empty() || gradient.back().edge != edge) gradient.push_back({edge, 0});
      gradient.back().value +=
          value(slot, static_cast<double>(sum) / options.worlds * unit, probability_of(graph.thresholds()[coin]));
    }
    if (!std::ranges::all_of(gradient, [](const EdgeGradient& entry) { return std::isfinite(entry.value); })) {
      throw InputError(
          {.cause = "the gradient is too large for a number", .remedy = "divide the weights by a constant"});
    }
    std::erase_if(gradient, [](const EdgeGradient& entry) { return entry.value == 0; });
    return gradient;
  }

  std::vector<EdgeGradient> by_difference(const Weighted& weighted, By by, std::uint64_t stream) {
    const auto is_fixed = [](double p) { return p == 0 || p == 1; };
    std::vector<EdgeGradient> gradient =
        estimate(weighted, CoinTally::successes, stream, [&](std::uint32_t slot, double share, double p) {
          if (is_fixed(p)) return 0.0;
          return (slot % 2 == 0 ? share / p : -share / (1 - p)) * (by == By::logit ? p * (1 - p) : 1);
        });
    if (by == By::logit ||
        std::ranges::none_of(graph.thresholds().first(graph.wanted_coins()), is_fixed, probability_of))
      return gradient;
    const std::vector<EdgeGradient> fixed =
        estimate(weighted, CoinTally::pivotal, stream,
                 [&](std::uint32_t, double share, double p) { return is_fixed(p) ? share : 0; });
    gradient.insert(gradient.end(), fixed.begin(), fixed.end());
    std::ranges::sort(gradient, {}, &EdgeGradient::edge);
    return gradient;
  }
};

Differentiator::Differentiator(Graph graph, std::span<const Pattern> patterns, std::vector<Question> questions,
                               const GradientOptions& options, Execution execution,
                               const DifferentiatorSettings& settings) {
  check_options(options.query);
  if (options.query.tolerance != 0) {
    throw InputError({.cause = "a gradient cannot be sampled to a tolerance", .remedy = "give more --worlds instead"});
  }
  for (std::size_t place = 0; place < questions.size(); ++place)
    check_pair(questions[place].pair, place, graph.node_count());
  with_threads(execution.threads, [&] {
    state_ = std::make_unique<State>(std::move(graph), patterns, std::move(questions), options, std::move(execution),
                                     settings);
  });
  State& state = *state_;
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
    state.search(asked, {}, CoinTally::nothing, stream, [&](const CircuitCounts& counts) {
      for (std::size_t job = 0; job < counts.hits.size(); ++job)
        probabilities[state.jobs[job].place] += counts.hits[job];
    });
  });
  for (double& hits : probabilities) hits /= state.options.worlds;
  return probabilities;
}

std::vector<EdgeGradient> Differentiator::gradient(std::span<const std::uint32_t> asked,
                                                   std::span<const double> weights, By by, std::uint64_t stream) {
  const Weighted weighted = to_fixed_point(asked, weights);
  if (state_->estimator == Estimator::difference) return state_->by_difference(weighted, by, stream);
  // A coin is absent in the share 1 - p of the worlds where it is pivotal, and dp/dw = p (1 - p).
  return state_->estimate(weighted, by == By::logit ? CoinTally::would_succeed : CoinTally::pivotal, stream,
                          [&](std::uint32_t, double share, double p) { return by == By::logit ? share * p : share; });
}

}  // namespace probpath
