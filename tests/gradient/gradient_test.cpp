#include <cmath>
#include <set>

#include "gradient/cases.hpp"
#include "probpath/error.hpp"
#include "support/exact_cases.hpp"

namespace probpath::gradient_test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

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

}  // namespace
}  // namespace probpath::gradient_test
