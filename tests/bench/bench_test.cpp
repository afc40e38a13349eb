#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "bench/baseline.hpp"
#include "bench/equal_error.hpp"
#include "bench/generators.hpp"
#include "bench/measure.hpp"
#include "bench/verifier.hpp"
#include "probpath/error.hpp"
#include "probpath/tables.hpp"
#include "support/compare.hpp"

namespace probpath::bench {
namespace {

oracle::Case case_with_nothing_hidden(std::uint64_t seed) {
  oracle::Case made = oracle::random_case(seed);
  made.options.hide_direct = false;
  made.hidden_labels.clear();
  return made;
}

Workload small_workload() {
  const Graph graph = power_law_graph(2000);
  return {"small", graph, {Pattern("a{1,3}", "near"), Pattern("a+", "any")}, uniform_pairs(graph, 40)};
}

TEST(Verifier, CountsWhatTheOracleCounts) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    oracle::Case asked = case_with_nothing_hidden(seed);
    asked.options.worlds = seed % 25 == 0 ? 1100 : 70;
    const std::vector<std::uint32_t> expected = oracle::oracle_hits(asked);
    for (std::size_t cell = 0; cell < expected.size(); ++cell) {
      const Pattern pattern(asked.patterns[cell % asked.patterns.size()].text());
      ASSERT_EQ(recount(asked.graph, pattern, asked.pairs[cell / asked.patterns.size()], asked.options), expected[cell])
          << "seed " << seed << ", " << pattern.text();
    }
  }
}

// With every probability 0 or 1 there is one world, so the baseline's own coins do not matter.
TEST(Baseline, FindsWhatTheOracleFindsInCertainGraphs) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    oracle::Case asked = case_with_nothing_hidden(seed);
    std::vector<double> rounded(asked.graph.probabilities().begin(), asked.graph.probabilities().end());
    for (double& probability : rounded) probability = probability > 0.3 ? 1 : 0;
    asked.graph = asked.graph.with_probabilities(rounded);
    asked.options.worlds = 2;
    std::vector<Pattern> patterns;
    patterns.reserve(asked.patterns.size());
    for (const oracle::Expression& pattern : asked.patterns) patterns.emplace_back(pattern.text());
    Baseline baseline(asked.graph, patterns, asked.options.paths);
    std::vector<std::uint32_t> hits;
    for (const Pair pair : asked.pairs) std::ranges::copy(baseline.hits(pair, 2, seed), std::back_inserter(hits));
    ASSERT_EQ(hits, oracle::oracle_hits(asked)) << "seed " << seed;
  }
}

TEST(Baseline, TossesEachCoinOnceAWorld) {
  constexpr std::uint32_t kWorlds = 100'000;
  const std::vector<Edge> edges{{{"s"}, "a", {"m"}, 0.5}, {{"m"}, "b", {"t"}, 0.5}, {{"m"}, "c", {"t"}, 0.5}};
  const Graph graph = Graph::from_edges(edges);
  const std::vector<Pattern> patterns{Pattern("a b | a c")};
  const double hits = Baseline(graph, patterns, Paths::simple).hits({graph.find("s"), graph.find("t")}, kWorlds, 1)[0];
  EXPECT_NEAR(hits / kWorlds, 0.375, 5 * std::sqrt(0.375 * 0.625 / kWorlds));
}

TEST(Measure, RefusesWrongAnswers) {
  const Workload workload = small_workload();
  std::vector<std::uint32_t> hits = count_hits(workload, {}, {.device = "cpu"});
  EXPECT_GT(verify(workload, hits, {}), 8U);
  for (std::uint32_t& count : hits) count += count > 0 ? 1 : 0;
  EXPECT_THAT([&] { verify(workload, hits, {}); }, testing::ThrowsMessage<Error>(testing::HasSubstr("wrong answer")));
}

TEST(Measure, ARaceEndsAtEqualError) {
  const Race race = race_to_equal_error(small_workload(), {.worlds = 256}, {.device = "cpu"});
  EXPECT_GT(race.baseline.worlds, race.engine.worlds);
  EXPECT_NEAR(race.baseline.error / race.engine.error, 1, 0.5);
}

TEST(Workloads, AreChosenByNameOrItsBeginning) {
  EXPECT_EQ(choose_recipes(std::vector<std::string>{"10m-hops4", "ratings"}).size(), 3U);
  EXPECT_EQ(choose_recipes(std::vector<std::string>{"ratings"}).at(0).patterns.size(), 35U);
  EXPECT_THROW(choose_recipes(std::vector<std::string>{"10"}), InputError);
  for (const Recipe& recipe : choose_recipes({})) EXPECT_FALSE(recipe.name.starts_with("10"));
}

TEST(Workloads, GiveTheSameAnswersFromTheirFiles) {
  const Workload made = small_workload();
  const std::string folder = testing::TempDir() + "probpath-workload-" + std::to_string(getpid());
  write_workload(made, folder);
  const Graph graph = read_graph(folder + "/small.graph.tsv");
  const Workload read{"read", graph, read_patterns(folder + "/small.patterns"),
                      read_pairs(folder + "/small.pairs.tsv", graph)};
  std::filesystem::remove_all(folder);
  EXPECT_EQ(count_hits(read, {}, {.device = "cpu"}), count_hits(made, {}, {.device = "cpu"}));
}

}  // namespace
}  // namespace probpath::bench
