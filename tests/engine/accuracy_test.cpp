// The public answers against exact probabilities. Seeds are fixed, and each bound is five standard deviations of
// independent sampling.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "probpath/error.hpp"
#include "probpath/query.hpp"
#include "support/exact_cases.hpp"
#include "support/oracle.hpp"

namespace probpath::oracle {
namespace {

double five_deviations(double probability, double trials) {
  return 5 * std::sqrt(probability * (1 - probability) / trials);
}

Estimate ask(const Graph& graph, const Pattern& pattern, Pair pair, const QueryOptions& options) {
  return query(graph, pattern, {&pair, 1}, options, {.device = "cpu", .threads = 1}).at(0);
}

// Five edges that no series or parallel rule reduces.
Graph bridge(double scale) {
  const std::vector<Edge> edges{{{"s"}, "a", {"l"}, 0.85 * scale, true},
                                {{"s"}, "a", {"r"}, 0.45, true},
                                {{"l"}, "a", {"r"}, 0.35, true},
                                {{"l"}, "a", {"t"}, 0.25 * scale, true},
                                {{"r"}, "a", {"t"}, 0.95 * scale, true}};
  return Graph::from_edges(edges);
}

class EitherSampling : public ::testing::TestWithParam<Sampling> {};

TEST_P(EitherSampling, GivesEveryExactCase) {
  constexpr std::uint32_t kWorlds = 1 << 16;
  for (const ExactCase& known : read_exact_cases()) {
    for (const Paths paths : {Paths::simple, Paths::walk}) {
      const double exact = known.probability(paths);
      const Estimate estimate = ask(known.graph, Pattern(known.pattern), known.pair,
                                    {.worlds = kWorlds, .paths = paths, .sampling = GetParam()});
      EXPECT_NEAR(estimate.probability, exact, five_deviations(exact, kWorlds)) << known.name;
    }
  }
}

TEST_P(EitherSampling, IsUnbiasedAndItsIntervalsCover) {
  constexpr std::uint32_t kSeeds = 600;
  const Pattern pattern("a+");
  for (const double scale : {0.01, 1.0}) {
    const Graph graph = bridge(scale);
    const Pair pair{graph.find("s"), graph.find("t")};
    const double exact = exact_probability(graph, Expression::parse("a+"), pair, {});
    for (const std::uint32_t worlds : {1, 20, 1024, 1500}) {
      SCOPED_TRACE(::testing::Message() << worlds << " worlds, exactly " << exact);
      double sum = 0;
      double covered = 0;
      for (std::uint32_t seed = 0; seed < kSeeds; ++seed) {
        const Estimate got = ask(graph, pattern, pair, {.worlds = worlds, .seed = seed, .sampling = GetParam()});
        ASSERT_TRUE(0 <= got.low && got.low <= got.probability && got.probability <= got.high && got.high <= 1);
        sum += got.probability;
        covered += got.low <= exact && exact <= got.high ? 1 : 0;
      }
      EXPECT_NEAR(sum / kSeeds, exact, five_deviations(exact, kSeeds * worlds));
      EXPECT_GT(covered / kSeeds, 0.95 - five_deviations(0.95, kSeeds));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Accuracy, EitherSampling, ::testing::Values(Sampling::stratified, Sampling::independent),
                         [](const ::testing::TestParamInfo<Sampling>& sampling) {
                           return sampling.param == Sampling::stratified ? "Stratified" : "Independent";
                         });

TEST(Accuracy, IntervalsAreNoWiderThanTheyNeedBe) {
  const Graph graph = bridge(1);
  const Estimate got = ask(graph, Pattern("a+"), {graph.find("s"), graph.find("t")}, {});
  EXPECT_LT(got.high - got.low, 1.1 * 2 * 1.96 * std::sqrt(got.probability * (1 - got.probability) / 1024));
}

TEST(Accuracy, StratifiedWorldsErrLess) {
  const Graph graph = bridge(1);
  const Pair pair{graph.find("s"), graph.find("t")};
  const double exact = exact_probability(graph, Expression::parse("a+"), pair, {});
  const auto squared_error = [&](Sampling sampling) {
    double sum = 0;
    for (std::uint32_t seed = 0; seed < 500; ++seed) {
      sum += std::pow(ask(graph, Pattern("a+"), pair, {.seed = seed, .sampling = sampling}).probability - exact, 2);
    }
    return sum;
  };
  EXPECT_LT(squared_error(Sampling::stratified), 0.75 * squared_error(Sampling::independent));
}

TEST_P(EitherSampling, AToleranceGivesNarrowIntervalsThatCover) {
  constexpr std::uint32_t kSeeds = 200;
  constexpr double kTolerance = 0.02;
  for (const double scale : {0.1, 1.0}) {
    const Graph graph = bridge(scale);
    const Pair pair{graph.find("s"), graph.find("t")};
    const double exact = exact_probability(graph, Expression::parse("a+"), pair, {});
    double covered = 0;
    for (std::uint32_t seed = 0; seed < kSeeds; ++seed) {
      const Estimate got =
          ask(graph, Pattern("a+"), pair, {.seed = seed, .sampling = GetParam(), .tolerance = kTolerance});
      ASSERT_LE(got.high - got.low, kTolerance);
      ASSERT_GT(got.high - got.low, kTolerance / 2);  // It stops once it is there.
      covered += got.low <= exact && exact <= got.high ? 1 : 0;
    }
    EXPECT_GT(covered / kSeeds, 0.95 - five_deviations(0.95, kSeeds));
  }
}

TEST(Accuracy, WhereOneAnswerStopsDependsOnNoOther) {
  const Graph graph = bridge(0.2);
  const std::vector<Pattern> patterns{Pattern("a"), Pattern("a{4}"), Pattern("a*")};
  const std::vector<Pair> pairs{
      {graph.find("s"), graph.find("t")}, {kUnknownNode, graph.find("t")}, {graph.find("l"), graph.find("r")}};
  const QueryOptions options{.tolerance = 0.01};
  const std::vector<float> table = features(graph, patterns, pairs, options, {.device = "cpu"});
  for (std::size_t cell = 0; cell < table.size(); ++cell) {
    EXPECT_EQ(table[cell], static_cast<float>(ask(graph, patterns[cell % 3], pairs[cell / 3], options).probability))
        << cell;
  }
  EXPECT_THROW(ask(graph, patterns[0], pairs[0], {.tolerance = 1e-9}), InputError);
}

TEST(Accuracy, FeaturesAreTheQueriesRowByRow) {
  const Graph graph = bridge(1);
  const std::vector<Pattern> patterns{Pattern("a"), Pattern("a a"), Pattern("a*")};
  const std::vector<Pair> pairs{{graph.find("s"), graph.find("t")}, {graph.find("l"), graph.find("r")}};
  const std::vector<float> table = features(graph, patterns, pairs, {}, {.device = "cpu"});
  ASSERT_EQ(table.size(), 6U);
  for (std::size_t cell = 0; cell < table.size(); ++cell) {
    EXPECT_EQ(table[cell], ask(graph, patterns[cell % 3], pairs[cell / 3], {}).probability) << cell;
  }
}

}  // namespace
}  // namespace probpath::oracle
