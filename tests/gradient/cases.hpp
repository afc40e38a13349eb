// What the tests of gradients ask, and the backends that they ask it of.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "cpu/cpu_backend.hpp"
#include "cuda/emulator.hpp"
#include "driver/device_backend.hpp"
#include "gradient/differentiator.hpp"
#include "support/compare.hpp"

namespace probpath::gradient_test {

using oracle::Case;
using oracle::Expression;
using MakeBackend = std::function<std::unique_ptr<CircuitBackend>(const CircuitGraph&)>;

inline constexpr std::uint64_t kStream = 5;

inline std::vector<double> dense(const Graph& graph, const std::vector<EdgeGradient>& gradient) {
  std::vector<double> values(graph.edge_count());
  for (const auto& [edge, value] : gradient) values.at(edge) += value;
  EXPECT_EQ(gradient.size(), values.size() - std::ranges::count(values, 0.0));
  EXPECT_TRUE(std::ranges::is_sorted(gradient, {}, &EdgeGradient::edge));
  return values;
}

inline MakeBackend emulated(const gpu::EmulatorSettings& emulator = {}, const gpu::Tuning& tuning = {}) {
  return
      [=](const CircuitGraph& graph) { return gpu::make_device_circuits(graph, gpu::make_emulator(emulator), tuning); };
}

struct Answers {
  std::vector<double> probabilities;
  std::vector<double> by_probability;
  std::vector<double> by_logit;

  bool operator==(const Answers&) const = default;
};

// Small integers of both signs, so that sums are exact and yet tell the questions apart.
inline double weight_of(std::size_t question) { return static_cast<double>(question * 37 % 23) - 7; }

struct Setting {
  GradientOptions options;
  DifferentiatorSettings differentiator;
  Execution execution = {.device = "cpu"};
};

inline Answers answers(const Case& asked, Setting setting = {}) {
  std::vector<Pattern> patterns;
  patterns.reserve(asked.patterns.size());
  for (const Expression& pattern : asked.patterns) patterns.emplace_back(pattern.text());
  std::vector<Question> questions;
  std::vector<double> weights;
  for (const Pair pair : asked.pairs) {
    for (std::uint32_t pattern = 0; pattern < patterns.size(); ++pattern) {
      weights.push_back(weight_of(questions.size()));
      questions.push_back({pair, pattern});
    }
  }
  std::vector<std::uint32_t> all(questions.size());
  std::iota(all.begin(), all.end(), 0);
  setting.options.query = asked.options;
  setting.differentiator.hidden_labels = asked.hidden_labels;
  Differentiator differentiator(asked.graph, patterns, questions, setting.options, setting.execution,
                                setting.differentiator);
  return {differentiator.probabilities(all, kStream),
          dense(asked.graph, differentiator.gradient(all, weights, By::probability, kStream).entries),
          dense(asked.graph, differentiator.gradient(all, weights, By::logit, kStream).entries)};
}

// Its pairs have a path for the first pattern.
inline Case hub_case(const std::vector<std::string>& patterns, const QueryOptions& options, std::size_t pairs) {
  Case asked{.graph = oracle::random_hub_graph(3, 150), .options = options};
  for (const std::string& pattern : patterns) asked.patterns.push_back(Expression::parse(pattern));
  const std::vector<Pair> some = oracle::random_pairs(4, asked.graph, 4000);
  const std::vector<Estimate> estimates = query(asked.graph, Pattern(patterns[0]), some, options);
  for (std::size_t place = 0; asked.pairs.size() < pairs; ++place) {
    if (estimates.at(place).probability > 0) asked.pairs.push_back(some[place]);
  }
  return asked;
}

// Many pairs with few ends, so that they share circuits from the one side or the other.
inline Case crowded_case(std::uint64_t seed) {
  Case asked = oracle::random_case(seed);
  const std::vector<Pair> ends = std::exchange(asked.pairs, {});
  for (std::size_t place = 0; place < 48; ++place) {
    const Pair few = ends[place % 2];
    const NodeId many{static_cast<std::uint32_t>(place / 2 % asked.graph.node_count())};
    asked.pairs.push_back(seed % 2 == 0 ? Pair{many, few.target} : Pair{few.source, many});
  }
  return asked;
}

// Counts the jobs whose circuit is not their own, and those of each method.
class Watcher : public CircuitBackend {
 public:
  struct Seen {
    std::size_t calls = 0;
    std::size_t shared = 0;
    std::map<CircuitMethod, std::size_t> methods;
  };

  Watcher(const CircuitGraph& graph, Seen& seen) : cpu_(make_cpu_circuits(graph, 0)), seen_(seen) {}
  std::string name() const override { return cpu_->name(); }
  CircuitCounts run(const CircuitCall& call) override {
    for (const CircuitJob& job : call.jobs) {
      seen_.shared += job.circuit().barred != kNoCircuitNode ? 1 : 0;
      ++seen_.methods[job.circuit().method()];
    }
    ++seen_.calls;
    return cpu_->run(call);
  }

 private:
  std::unique_ptr<CircuitBackend> cpu_;
  Seen& seen_;
};

}  // namespace probpath::gradient_test
