#include "support/oracle.hpp"

#include <gtest/gtest.h>

#include "support/exact_cases.hpp"
#include "support/random_case.hpp"

namespace probpath::oracle {
namespace {

TEST(Oracle, GivesTheExactCases) {
  for (const ExactCase& known : read_exact_cases()) {
    for (const Paths paths : {Paths::simple, Paths::walk}) {
      EXPECT_NEAR(exact_probability(known.graph, Expression::parse(known.pattern), known.pair, {.paths = paths}),
                  known.probability(paths), 1e-9)
          << known.name;
    }
  }
}

TEST(Oracle, HidesOnlyEdgesFromTheSourceToTheTarget) {
  const std::vector<Edge> edges{{{"u"}, "a", {"v"}, 0.5}, {{"v"}, "a", {"u"}, 0.2}, {{"v"}, "b", {"u"}, 0.25, true}};
  const Graph graph = Graph::from_edges(edges);
  const auto answer = [&](const Rules& rules) {
    return exact_probability(graph, Expression::parse(".|^."), {graph.find("u"), graph.find("v")}, rules);
  };
  EXPECT_DOUBLE_EQ(answer({}), 1 - 0.5 * 0.8 * 0.75);
  EXPECT_DOUBLE_EQ(answer({.hidden_labels = {"a"}}), 1 - 0.8 * 0.75);
  EXPECT_DOUBLE_EQ(answer({.hide_direct = true}), 0.2);
}

TEST(Oracle, RandomCasesAreOftenUncertainAndOftenTellPathsFromWalks) {
  std::size_t cells = 0;
  std::size_t uncertain = 0;
  std::size_t differing = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Case made = random_case(seed);
    const auto simple = exact_hits(made.graph, made.patterns, made.pairs, {.paths = Paths::simple}, {});
    const auto walk = exact_hits(made.graph, made.patterns, made.pairs, {.paths = Paths::walk}, {});
    for (std::size_t cell = 0; cell < simple.size(); ++cell, ++cells) {
      ASSERT_LE(simple[cell], walk[cell]) << "seed " << seed;
      uncertain += simple[cell] % kBlockWorlds != 0 ? 1 : 0;
      differing += simple[cell] != walk[cell] ? 1 : 0;
    }
  }
  EXPECT_GT(uncertain, cells / 5);
  EXPECT_GT(differing, cells / 10);
}

}  // namespace
}  // namespace probpath::oracle
