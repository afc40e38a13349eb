#include "probpath/gradient.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "cpu/cpu_backend.hpp"
#include "cuda/emulator.hpp"
#include "driver/device_backend.hpp"
#include "gradient/differentiator.hpp"
#include "probpath/error.hpp"
#include "support/compare.hpp"
#include "support/exact_cases.hpp"

namespace probpath {
namespace {

using oracle::Case;
using oracle::Expression;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;
using MakeBackend = std::function<std::unique_ptr<CircuitBackend>(const CircuitGraph&)>;

constexpr std::uint64_t kStream = 5;

std::vector<double> dense(const Graph& graph, const std::vector<EdgeGradient>& gradient) {
  std::vector<double> values(graph.edge_count());
  for (const auto& [edge, value] : gradient) values.at(edge) += value;
  EXPECT_EQ(gradient.size(), values.size() - std::ranges::count(values, 0.0));
  EXPECT_TRUE(std::ranges::is_sorted(gradient, {}, &EdgeGradient::edge));
  return values;
}

MakeBackend emulated(const gpu::EmulatorSettings& emulator = {}, const gpu::Tuning& tuning = {}) {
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
double weight_of(std::size_t question) { return static_cast<double>(question * 37 % 23) - 7; }

struct Setting {
  GradientOptions options;
  DifferentiatorSettings differentiator;
  Execution execution = {.device = "cpu"};
};

Answers answers(const Case& asked, Setting setting = {}) {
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

Answers oracle_answers(const Case& asked, const std::vector<std::string>& labels) {
  const std::size_t edges = asked.graph.edge_count();
  const double worlds = asked.options.worlds;
  Answers expected{{}, std::vector<double>(edges), std::vector<double>(edges)};
  for (const std::uint32_t hits : oracle::oracle_hits(asked, {.stream = kStream})) {
    const std::size_t question = expected.probabilities.size();
    expected.probabilities.push_back(hits / worlds);
    const auto pivots = oracle::exact_pivots(asked.graph, asked.patterns[question % asked.patterns.size()],
                                             asked.pairs[question / asked.patterns.size()], oracle::rules_of(asked),
                                             oracle::worlds_of(asked, kStream));
    for (std::size_t index = 0; index < edges; ++index) {
      const Edge edge = asked.graph.edge(index);
      if (!labels.empty() && std::ranges::count(labels, edge.label) == 0) continue;
      expected.by_probability[index] += weight_of(question) * (pivots[index].absent + pivots[index].present) / worlds;
      expected.by_logit[index] += weight_of(question) * pivots[index].absent * edge.probability / worlds;
    }
  }
  return expected;
}

// Flipping each edge makes the oracle slow, so it gets a few of the pairs.
Case few_pairs(std::uint64_t seed) {
  Case asked = oracle::random_case(seed);
  asked.pairs.resize(6);
  return asked;
}

// Its pairs have a path for the first pattern.
Case hub_case(const std::vector<std::string>& patterns, const QueryOptions& options, std::size_t pairs) {
  Case asked{.graph = oracle::random_hub_graph(3, 150), .options = options};
  for (const std::string& pattern : patterns) asked.patterns.push_back(Expression::parse(pattern));
  const std::vector<Pair> some = oracle::random_pairs(4, asked.graph, 4000);
  const std::vector<Estimate> estimates = query(asked.graph, Pattern(patterns[0]), some, options);
  for (std::size_t place = 0; asked.pairs.size() < pairs; ++place) {
    if (estimates.at(place).probability > 0) asked.pairs.push_back(some[place]);
  }
  return asked;
}

// One world more or less changes a sum by 4e-4 at least.
TEST(Pivotal, CountsAreThoseOfFlippingEachEdge) {
  const std::vector<std::vector<std::string>> label_sets = {{}, {"a"}, {}, {"b", "c"}};
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    const Case asked = few_pairs(seed);
    const std::vector<std::string>& labels = label_sets[seed % label_sets.size()];
    const Answers expected = oracle_answers(asked, labels);
    const Answers found = answers(asked, {{.labels = labels}, {.repeats = seed % 3 == 0 ? 2.0 : 1.0}});
    SCOPED_TRACE(::testing::Message() << "seed " << seed << ", " << oracle::describe(asked));
    ASSERT_EQ(found.probabilities, expected.probabilities);
    ASSERT_THAT(found.by_probability, Pointwise(DoubleNear(1e-9), expected.by_probability));
    ASSERT_THAT(found.by_logit, Pointwise(DoubleNear(1e-7), expected.by_logit));
  }
}

TEST(Pivotal, CountsOnAGraphWithHubs) {
  for (const Paths paths : {Paths::simple, Paths::walk}) {
    const Case asked = hub_case({"(a|b){1,3}", "c b{1,2}"}, {.paths = paths, .hide_direct = true}, 16);

    const Answers expected = oracle_answers(asked, {});
    ASSERT_GT(std::ranges::count_if(expected.by_probability, [](double value) { return value != 0; }), 30);
    EXPECT_THAT(answers(asked).by_probability, Pointwise(DoubleNear(1e-9), expected.by_probability));
  }
}

// Many pairs with few ends, so that they share circuits from the one side or the other.
Case crowded_case(std::uint64_t seed) {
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

TEST(Pivotal, SharedCircuitsCountTheSame) {
  std::array<Watcher::Seen, 2> seen;
  for (std::uint64_t seed = 0; seed < 160; ++seed) {
    Case asked = crowded_case(seed);
    asked.options.worlds = 128;
    const MakeBackend watched = [&](const CircuitGraph& graph) {
      return std::make_unique<Watcher>(graph, seen[seed % 2]);
    };
    const Answers expected = oracle_answers(asked, {});
    const Answers found = answers(asked, {{}, {.repeats = seed % 3 == 0 ? 2.0 : 1.0, .make_backends = {watched}}});
    SCOPED_TRACE(::testing::Message() << "seed " << seed << ", " << oracle::describe(asked));
    ASSERT_EQ(found.probabilities, expected.probabilities);
    ASSERT_THAT(found.by_probability, Pointwise(DoubleNear(1e-9), expected.by_probability));
    ASSERT_THAT(found.by_logit, Pointwise(DoubleNear(1e-6), expected.by_logit));
    ASSERT_EQ(answers(asked, {{}, {.make_backends = {emulated()}}}), found);
  }
  for (const Watcher::Seen& side : seen) {
    EXPECT_GT(side.shared, 1000);
    EXPECT_EQ(side.methods.size(), 3);
  }
}

// Long paths with loops beside them, where a world has many bridges and detours around some. The oracle is too
// slow for them, so queries try each edge both ways.
TEST(Pivotal, BridgesOfLongPaths) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    std::vector<std::string> names(40);
    for (std::size_t node = 0; node < names.size(); ++node) names[node] = std::to_string(node);
    std::vector<Edge> edges;
    for (std::size_t node = 0; node + 1 < names.size(); ++node) {
      edges.push_back({{names[node]}, "a", {names[node + 1]}, node % 7 == 0 ? 1 : 0.97, seed % 2 == 0});
      const std::size_t other = (node + 2 + (node * 7 + seed) % 3) % names.size();
      if ((node + seed) % 3 == 0) edges.push_back({{names[other]}, "a", {names[node]}, 0.5, seed % 2 == 0});
      if ((node + seed) % 3 == 1) edges.push_back({{names[node]}, "a", {names[other]}, 0.3, seed % 2 == 0});
    }
    Case asked{.graph = Graph::from_edges(edges),
               .patterns = {Expression::parse("a+")},
               .options = {.worlds = 256, .seed = seed, .paths = seed % 4 < 2 ? Paths::simple : Paths::walk}};
    asked.pairs = {{asked.graph.find("3"), asked.graph.find("30")}};
    Watcher::Seen seen;
    const MakeBackend watched = [&](const CircuitGraph& graph) { return std::make_unique<Watcher>(graph, seen); };
    const Answers found = answers(asked, {{}, {.make_backends = {watched}}});
    for (std::size_t edge = 0; edge < edges.size(); ++edge) {
      const auto given = [&](double probability) {
        std::vector<double> changed(asked.graph.probabilities().begin(), asked.graph.probabilities().end());
        changed[edge] = probability;
        Case other = asked;
        other.graph = asked.graph.with_probabilities(changed);
        return oracle::engine_hits(other, {.stream = kStream})[0] / 256.0;
      };
      ASSERT_EQ(found.by_probability[edge], weight_of(0) * (given(1) - given(0)))
          << "seed " << seed << ", edge " << edge;
    }
    EXPECT_GT(std::ranges::count_if(found.by_probability, [](double value) { return value != 0; }), 20);
    EXPECT_TRUE(seen.methods.contains(CircuitMethod::bridges));
    EXPECT_EQ(answers(asked, {{}, {.make_backends = {emulated()}}}), found);
  }
}

TEST(Pivotal, CountsForSetsOfSources) {
  std::size_t felt = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Case asked = few_pairs(seed);
    asked.options.worlds = 128;
    asked.hidden_labels.clear();
    const SourceSet set{{asked.pairs[0].source, asked.pairs[1].source, asked.pairs[2].target}, seed % 2 == 0};
    const Pair pair{kUnknownNode, asked.pairs[0].target};
    const std::vector<double> found =
        dense(asked.graph, gradient(asked.graph, Pattern(asked.patterns[0].text()), {&pair, 1}, {},
                                    {.query = asked.options, .sources = set}));
    for (std::size_t edge = 0; edge < found.size(); ++edge) {
      const auto given = [&](double probability) -> double {
        std::vector<double> changed(asked.graph.probabilities().begin(), asked.graph.probabilities().end());
        changed[edge] = probability;
        return oracle::exact_set_hits(asked.graph.with_probabilities(changed), asked.patterns[0], set, pair.target,
                                      oracle::rules_of(asked), oracle::worlds_of(asked, 0));
      };
      ASSERT_EQ(found[edge] * 128, given(1) - given(0)) << "seed " << seed << ", " << oracle::describe(asked);
      felt += set.all && found[edge] != 0 ? 1 : 0;
    }
  }
  EXPECT_GT(felt, 50);
}

std::vector<EdgeGradient> row_of(const Gradients& gradients, std::size_t row) {
  const auto entries = std::span(gradients.entries).first(gradients.starts.at(row + 1)).subspan(gradients.starts[row]);
  return {entries.begin(), entries.end()};
}

TEST(Gradients, RowsAreThoseOfEachPatternAndPairAlone) {
  std::size_t entries = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const Case asked = crowded_case(seed);
    const std::vector patterns{Pattern(asked.patterns[0].text()), Pattern(asked.patterns.back().text())};
    std::vector<double> weights(asked.pairs.size() * 2);
    for (std::size_t cell = 0; cell < weights.size(); ++cell)
      weights[cell] = weight_of(cell) * (cell % 5 == 0 ? 0x1p-20 : 1);
    const GradientOptions alone{asked.options, seed % 5 == 0 ? Estimator::difference : Estimator::pivotal};
    GradientOptions apart = alone;
    apart.by_pair = true;
    const Gradients by_pair = gradients(asked.graph, patterns, asked.pairs, weights, apart);
    const Gradients summed = gradients(asked.graph, patterns, asked.pairs, weights, alone);
    ASSERT_EQ(by_pair.starts.size(), weights.size() + 1);
    for (std::size_t pattern = 0; pattern < 2; ++pattern) {
      std::vector<double> sum(asked.graph.edge_count());
      for (std::size_t pair = 0; pair < asked.pairs.size(); ++pair) {
        const auto expected = dense(asked.graph, gradient(asked.graph, patterns[pattern], {&asked.pairs[pair], 1},
                                                          {&weights[2 * pair + pattern], 1}, alone));
        ASSERT_THAT(dense(asked.graph, row_of(by_pair, pattern * asked.pairs.size() + pair)),
                    Pointwise(DoubleNear(1e-12), expected))
            << seed;
        std::ranges::transform(sum, expected, sum.begin(), std::plus());
      }
      ASSERT_THAT(dense(asked.graph, row_of(summed, pattern)), Pointwise(DoubleNear(1e-9), sum)) << seed;
    }
    entries += by_pair.entries.size();
  }
  EXPECT_GT(entries, 1000);
}

TEST(Gradients, TopKeepsTheLargestOfEachRowWithTheirErrors) {
  const Case asked = hub_case({"c b{1,2}"}, {}, 40);
  const std::vector patterns{Pattern("c b{1,2}"), Pattern("(a|b){1,3}")};
  std::vector<double> weights(asked.pairs.size());
  for (std::size_t pair = 0; pair < weights.size(); ++pair) weights[pair] = weight_of(pair);
  const Gradients all = gradients(asked.graph, patterns, asked.pairs, weights, {.errors = true});
  const Gradients top = gradients(asked.graph, patterns, asked.pairs, weights, {.top = 9, .errors = true});
  ASSERT_EQ(top.starts, (std::vector<std::size_t>{0, 9, 18}));
  for (std::size_t row = 0; row < 2; ++row) {
    std::vector<std::size_t> order(all.starts[row + 1] - all.starts[row]);
    std::iota(order.begin(), order.end(), all.starts[row]);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t at) { return std::abs(all.entries[at].value); });
    for (std::size_t nth = 0; nth < 9; ++nth) {
      EXPECT_EQ(top.entries[9 * row + nth].edge, all.entries[order[nth]].edge);
      EXPECT_EQ(top.errors[9 * row + nth], all.errors[order[nth]]);
    }
  }
}

// The pairs are repeated, so an error that took them for independent would be far too small.
TEST(Gradients, AnErrorIsTheSpreadOverSeeds) {
  constexpr int kSeeds = 200;
  Case asked = hub_case({"(a|b){1,3}"}, {}, 10);
  for (std::size_t place = 0; place < 90; ++place) asked.pairs.push_back(Pair(asked.pairs[place]));
  const Pattern pattern("(a|b){1,3}");
  for (GradientOptions options : {GradientOptions{.query = {.worlds = 1200, .sampling = Sampling::independent}},
                                  GradientOptions{.query = {.worlds = 200, .sampling = Sampling::independent},
                                                  .estimator = Estimator::difference},
                                  GradientOptions{}}) {
    std::vector<double> sums(asked.graph.edge_count());
    double variance = 0;
    double claimed = 0;
    for (options.errors = true; options.query.seed < kSeeds; ++options.query.seed) {
      const Gradients found = gradients(asked.graph, {&pattern, 1}, asked.pairs, {}, options);
      for (const auto [edge, value] : found.entries) {
        sums[edge] += value;
        variance += value * value / (kSeeds - 1);
      }
      for (const double error : found.errors) claimed += error * error / kSeeds;
    }
    for (const double sum : sums) variance -= sum * sum / kSeeds / (kSeeds - 1);
    const double ratio = std::sqrt(claimed / variance);
    EXPECT_GT(ratio, 0.9);
    EXPECT_LT(ratio, options.query.sampling == Sampling::independent ? 1.1 : 1.5);
  }
}

// Five standard errors of independent worlds. The difference has the larger variance of its two shares.
void expect_estimates(const Graph& graph, const Pattern& pattern, Pair pair, QueryOptions query,
                      const std::vector<double>& exact) {
  query.worlds = 1 << 15;
  for (const Estimator estimator : {Estimator::pivotal, Estimator::difference}) {
    const std::vector<double> found = dense(graph, gradient(graph, pattern, {&pair, 1}, {}, {query, estimator}));
    for (std::size_t edge = 0; edge < exact.size(); ++edge) {
      const double p = graph.probabilities()[edge];
      const bool pivotal = estimator == Estimator::pivotal || p == 0 || p == 1;
      const double variance = pivotal ? std::max(0.0, exact[edge] * (1 - exact[edge])) : 1 / (p * (1 - p));
      const double rare = pivotal && variance > 1e-12 ? 4.0 / query.worlds : 1e-9;
      EXPECT_NEAR(found[edge], exact[edge], 5 * std::sqrt(variance / query.worlds) + rare)
          << "edge " << edge << (pivotal ? ", pivotal" : ", difference");
    }
  }
}

TEST(Gradient, ExactCases) {
  for (const oracle::ExactCase& exact : oracle::read_exact_cases()) {
    for (const Paths paths : {Paths::simple, Paths::walk}) {
      SCOPED_TRACE(exact.name + (paths == Paths::simple ? ", simple" : ", walk"));
      expect_estimates(exact.graph, Pattern(exact.pattern), exact.pair, {.paths = paths}, exact.gradient(paths));
    }
  }
}

TEST(Gradient, AgreesWithExactConditioning) {
  std::multiset<double> felt;  // The probabilities of the edges that matter.
  for (std::uint64_t seed = 1000; seed < 1400; ++seed) {
    const Case asked = oracle::random_case(seed);
    const Graph& graph = asked.graph;
    if (graph.edge_count() > 12) continue;
    for (const Pair pair : std::span(asked.pairs).first(4)) {
      std::vector<double> exact;
      for (std::size_t edge = 0; edge < graph.edge_count(); ++edge) {
        const auto given = [&](double probability) {
          std::vector<double> changed(graph.probabilities().begin(), graph.probabilities().end());
          changed[edge] = probability;
          return oracle::exact_probability(graph.with_probabilities(changed), asked.patterns[0], pair,
                                           {asked.options.paths, asked.options.hide_direct});
        };
        exact.push_back(given(1) - given(0));
        if (exact.back() > 0.01) felt.insert(graph.probabilities()[edge]);
      }
      SCOPED_TRACE(oracle::describe(asked));
      expect_estimates(graph, Pattern(asked.patterns[0].text()), pair, asked.options, exact);
    }
  }
  EXPECT_GT(felt.count(0), 5);
  EXPECT_GT(felt.count(1), 5);
}

TEST(Gradient, SameForAnyThreadsMemoryAndInstructionSet) {
  const Case asked = hub_case({"c b{1,2}", "a+", "a ^a a ^a"}, {.worlds = 1500}, 60);
  const Answers expected = answers(asked);
  EXPECT_EQ(answers(asked, {.execution = {.device = "cpu", .threads = 1}}), expected);
  for (const double repeats : {1, 2}) {
    EXPECT_EQ(answers(asked, {{}, {.repeats = repeats}, {.device = "cpu", .memory = 3 << 19}}), expected);
  }
  for (const std::string& target : vector_targets()) {
    const MakeBackend on_target = [&](const CircuitGraph& graph) { return make_cpu_circuits(graph, 0, target); };
    EXPECT_EQ(answers(asked, {.differentiator = {.make_backends = {on_target}}}), expected) << target;
  }
}

// The target's sweep has 20,000 arcs. It fills a pack in the one memory, and does not fit the other.
TEST(Gradient, ALargeSharedCircuitIsCompiledOnceOrGivesWay) {
  std::vector<std::string> names(20'000);
  std::vector<Edge> edges{{{"middle"}, "c", {"t"}, 0.5}};
  for (std::size_t node = 0; node < names.size(); ++node) {
    names[node] = std::to_string(node);
    edges.push_back({{names[node]}, "b", {"middle"}, 0.5});
  }
  for (std::size_t node = 0; node < 64; ++node) {
    for (std::size_t nth = 0; nth < 300; ++nth)
      edges.push_back({{names[node], "s"}, "a", {names[node * 300 + nth]}, 0.01});
  }
  Case asked{.graph = Graph::from_edges(edges), .patterns = {Expression::parse("a b c")}};
  for (std::size_t node = 0; node < 64; ++node)
    asked.pairs.push_back({asked.graph.find(names[node], "s"), asked.graph.find("t")});
  const auto watch = [&](std::size_t memory, Watcher::Seen& seen) {
    const MakeBackend watched = [&](const CircuitGraph& graph) { return std::make_unique<Watcher>(graph, seen); };
    return answers(asked, {{}, {.make_backends = {watched}}, {.device = "cpu", .threads = 1, .memory = memory}});
  };
  Watcher::Seen ample;
  Watcher::Seen tight;
  EXPECT_EQ(watch(42 << 20, ample), watch(12 << 20, tight));
  EXPECT_GT(ample.shared, 3 * 60);
  EXPECT_EQ(ample.calls, 3);
  EXPECT_EQ(tight.shared, 0);
}

TEST(Gradient, FollowsChangedProbabilities) {
  const Case asked = hub_case({"c b{1,2}"}, {}, 80);
  const Pattern pattern("c b{1,2}");
  std::vector<Question> questions;
  std::vector<std::uint32_t> all;
  for (const Pair pair : asked.pairs) {
    all.push_back(static_cast<std::uint32_t>(questions.size()));
    questions.push_back({pair});
  }
  const std::vector<double> ones(all.size(), 1);
  const GradientOptions options{.labels = {"a", "b"}};
  for (const std::vector<MakeBackend>& backends : {std::vector<MakeBackend>{}, {emulated()}}) {
    Differentiator differentiator(asked.graph, {&pattern, 1}, questions, options, {.device = "cpu"},
                                  {.repeats = 2, .make_backends = backends});
    std::vector<double> probabilities(asked.graph.probabilities().begin(), asked.graph.probabilities().end());
    // A few changes are sent one by one, and many all at once.
    for (const auto& [scale, stride] : {std::pair(1.0, 1), {0.5, 1}, {0.3, 5}, {0.5, 7}, {0.0, 1}}) {
      for (std::size_t edge = 0; edge < probabilities.size(); edge += stride) {
        if (asked.graph.edge(edge).label != "c") differentiator.set_probability(edge, probabilities[edge] *= scale);
      }
      const Graph changed = asked.graph.with_probabilities(probabilities);
      EXPECT_EQ(dense(changed, differentiator.gradient(all, ones, By::probability, 0).entries),
                dense(changed, gradient(changed, pattern, asked.pairs, {}, options)));
    }
  }
}

TEST(Gradient, SmallWeightsCountBesideLargeOnes) {
  const Graph graph = Graph::from_edges(std::vector<Edge>{{{"a"}, "k", {"b"}, 0.5}, {{"c"}, "k", {"d"}, 0.5}});
  const Pair first{graph.find("a"), graph.find("b")};
  const Pair second{graph.find("c"), graph.find("d")};
  const std::vector<double> found =
      dense(graph, gradient(graph, Pattern("k"), std::vector{first, second, second}, std::vector{1e12, 1e-3, -3e-8}));
  EXPECT_NEAR(found[0], 1e12, 1e6);
  EXPECT_NEAR(found[1], 1e-3 - 3e-8, 1e-9);
}

TEST(Gradient, Refusals) {
  const Case asked = hub_case({"b+"}, {}, 50);
  const auto call = [&](const char* pattern, const std::vector<double>& weights, const GradientOptions& options,
                        std::size_t memory = 0) {
    return [=] { gradient(asked.graph, Pattern(pattern), asked.pairs, weights, options, {.memory = memory}); };
  };
  EXPECT_THAT(call("a", {1, 2}, {}), ThrowsMessage<InputError>(HasSubstr("2 weights for 50 pairs")));
  EXPECT_THAT(call("a", std::vector<double>(50, NAN), {}), ThrowsMessage<InputError>(HasSubstr("finite")));
  EXPECT_THAT(call("b+", std::vector<double>(50, 1e308), {}), ThrowsMessage<InputError>(HasSubstr("too large")));
  EXPECT_THAT(call("a", {}, {.labels = {"B"}}), ThrowsMessage<InputError>(HasSubstr("did you mean b?")));
  EXPECT_THAT(call("a", {}, {.query = {.tolerance = 0.1}}), ThrowsMessage<InputError>(HasSubstr("tolerance")));
  EXPECT_THAT(call("b{6}", {}, {.query = {.max_steps = 20}}), ThrowsMessage<LimitError>(HasSubstr("`paths=walk")));
  try {
    call("b+", {}, {}, 100'000)();
    FAIL() << "no refusal";
  } catch (const MemoryShortfall& shortfall) {
    EXPECT_NO_THROW(call("b+", {}, {}, shortfall.needed)());
  }
}

TEST(EmulatedGradient, GivesTheCpusBits) {
  for (std::uint64_t seed = 0; seed < 80; ++seed) {
    const Case asked = oracle::random_case(seed);
    const GradientOptions options{.estimator = seed % 4 == 0 ? Estimator::difference : Estimator::pivotal,
                                  .labels = seed % 3 == 0 ? std::vector<std::string>{"a"} : std::vector<std::string>{}};
    const gpu::Tuning tuning{.mask_table = seed % 2 == 0 ? gpu::Choice::always : gpu::Choice::never};
    ASSERT_EQ(answers(asked, {options, {.make_backends = {emulated({}, tuning)}}}), answers(asked, {options}))
        << oracle::describe(asked);
  }
}

TEST(EmulatedGradient, GivesTheCpusErrorsAndRows) {
  const Case asked = crowded_case(7);
  const Pattern pattern(".{1,3}");
  std::vector<Question> questions(asked.pairs.size());
  std::ranges::transform(asked.pairs, questions.begin(), [](Pair pair) { return Question{pair}; });
  std::vector<std::uint32_t> all(questions.size());
  std::iota(all.begin(), all.end(), 0);
  const auto on = [&](const DifferentiatorSettings& settings) {
    return Differentiator(asked.graph, {&pattern, 1}, questions, {.errors = true, .by_pair = true}, {.device = "cpu"},
                          settings)
        .gradient(all, std::vector(all.size(), -1.5), By::probability, 0);
  };
  const Gradients expected = on({});
  const Gradients found = on({.make_backends = {emulated(), emulated()}});
  EXPECT_GT(std::ranges::count_if(expected.errors, [](double error) { return error > 0; }), 10);
  EXPECT_EQ(found.starts, expected.starts);
  EXPECT_EQ(found.errors, expected.errors);
}

TEST(EmulatedGradient, SplitsWhatDoesNotFitAndSharesAmongDevices) {
  const Case asked = hub_case({"c b{1,2}", "a+", "a ^a a ^a"}, {.worlds = 2100}, 8);
  const Answers expected = answers(asked);
  std::set<gpu::Route> routes;
  const gpu::Tuning tuning{.on_route = [&](gpu::Route route) { routes.insert(route); }};
  EXPECT_EQ(answers(asked, {{}, {.repeats = 2, .make_backends = {emulated({.budget = 300'000}, tuning)}}}), expected);
  EXPECT_TRUE(routes.contains(gpu::Route::split_batch));
  EXPECT_EQ(answers(asked, {{}, {.make_backends = {emulated(), emulated()}}}), expected);
  EXPECT_THAT([&] { answers(asked, {{}, {.make_backends = {emulated({.budget = 30'000})}}}); },
              ThrowsMessage<LimitError>(HasSubstr("`device=cpu")));
}

TEST(EmulatedGradient, AFaultIsNeverAWrongNumber) {
  const Case asked = hub_case({"c b{1,2}"}, {}, 20);
  const Answers expected = answers(asked);
  for (int fault = 0; fault < 24; ++fault) {
    int calls = 0;
    const auto fails = [&] { return calls++ == fault; };
    EXPECT_EQ(answers(asked, {{}, {.make_backends = {emulated({.refuses_allocation = fails})}}}), expected);
    EXPECT_GT(std::exchange(calls, 0), fault);
    EXPECT_THROW(answers(asked, {{}, {.make_backends = {emulated({.fails_call = fails})}}}), Error);
  }
}

}  // namespace
}  // namespace probpath
