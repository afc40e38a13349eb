// Closures on graphs with no hub, and spreads, against the oracle.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "cpu/cpu_backend.hpp"
#include "plan/closure_planner.hpp"
#include "support/closure_checks.hpp"
#include "support/compare.hpp"

namespace probpath::oracle {
namespace {

class Closures : public ::testing::TestWithParam<Shape> {};

INSTANTIATE_TEST_SUITE_P(Shapes, Closures, ::testing::ValuesIn(closure_shapes()), ::testing::PrintToStringParamName());

TEST_P(Closures, MatchTheOracleWithACoreAndWithout) {
  Case asked = closure_case(GetParam(), 200, 24, 0);
  // The CPU takes few worlds in narrow slices, and more in wide ones.
  for (const auto& [sampling, worlds] :
       {std::pair(Sampling::stratified, 100U), {Sampling::stratified, 300U}, {Sampling::independent, 150U}}) {
    asked.options.sampling = sampling;
    asked.options.worlds = worlds;
    const std::vector<std::uint32_t> expected = oracle_hits(asked);
    ASSERT_GT(
        std::ranges::count_if(expected, [&](std::uint32_t hits) { return 0 < hits && hits < asked.options.worlds; }),
        5);
    expect_hits(asked, expected, {.strategy = Strategy::meet});
    for (const std::string& target : vector_targets()) {
      SCOPED_TRACE(target);
      const auto make = [&](const Graph& graph) { return make_cpu_backend(graph, target); };
      expect_hits(asked, expected, {.strategy = Strategy::hub, .make_backend = make});
    }
  }
}

// The pairs' ends are then most of the graph, so a core that must keep away from them is found group by group.
TEST_P(Closures, OfManyPairsAgreeOnEveryRoute) {
  const Case asked = closure_case(GetParam(), 500, 600, 70);
  const std::vector<std::uint32_t> met = engine_hits(asked, {.strategy = Strategy::meet});
  expect_hits(asked, met, {.strategy = Strategy::hub}, {.device = "cpu", .threads = 3});
  expect_hits(asked, met, {}, {.device = "cpu", .threads = 1});
}

// A sweep then stops before it is whole, unless there is another giant.
TEST_P(Closures, OfFewPairsAgreeOnEveryRoute) {
  const Case asked = closure_case(GetParam(), 3000, 12, 300);
  expect_hits(asked, engine_hits(asked, {.strategy = Strategy::meet}), {.strategy = Strategy::hub},
              {.device = "cpu", .threads = 1});
}

// Each node has ten edges to the next layer, and the last layer's may lead back to the first.
double giant_share_of_layers(bool is_ring) {
  constexpr std::uint32_t kLayers = 20;
  constexpr std::uint32_t kWidth = 100;
  std::minstd_rand random;
  std::vector<std::uint32_t> sources;
  std::vector<std::uint32_t> targets;
  for (std::uint32_t edge = 0; edge < 10 * kWidth * (is_ring ? kLayers : kLayers - 1); ++edge) {
    sources.push_back(edge / 10);
    targets.push_back((edge / 10 / kWidth + 1) % kLayers * kWidth + random() % kWidth);
  }
  const std::vector<double> probabilities(sources.size(), 0.3);
  const Graph graph = Graph::from_arrays({sources, targets, probabilities}, Duplicates::max);
  const auto any_node = [&] { return static_cast<NodeId>(random() % graph.node_count()); };
  std::vector<Pair> pairs(500);
  for (Pair& pair : pairs) pair = {any_node(), any_node()};
  const GraphData& data = GraphData::of(graph);
  const CompiledPattern pattern = compile_pattern(Pattern(".+"), *data.topology, true);
  return plan_closure(data, pattern, pairs, true, false).costs.giant_share;
}

TEST(ClosurePlans, FindNoGiantWhereThereAreNoCycles) {
  EXPECT_EQ(giant_share_of_layers(false), 0);
  EXPECT_GT(giant_share_of_layers(true), 0.5);
}

TEST(Spreads, MatchTheOracleOnEveryVectorTarget) {
  for (const std::string& target : vector_targets()) {
    SCOPED_TRACE(target);
    expect_right_spreads([&](const Graph& graph) { return make_cpu_backend(graph, target); });
  }
}

}  // namespace
}  // namespace probpath::oracle
