// Similarities, classes and metrics, each against its definition.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "classify/evaluate/metrics.hpp"
#include "classify/model/classes.hpp"
#include "classify/model/shortlists.hpp"
#include "classify/model/similarity.hpp"
#include "probpath/error.hpp"

namespace probpath {
namespace {

using ::testing::ElementsAre;

constexpr std::uint32_t kRandomNodes = 40;

Classes four_numbers() { return {.names = {"1", "2", "4", "9"}, .values = {1, 2, 4, 9}}; }

// Each node's classes by neighbour.
using Profiles = std::vector<std::map<std::uint32_t, std::uint32_t>>;

double correlation(const std::vector<double>& first, const std::vector<double>& second) {
  const auto dot = [](const auto& a, const auto& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); };
  const double scale = std::sqrt(dot(first, first) * dot(second, second));
  return scale == 0 ? 0 : dot(first, second) / scale;
}

double defined_similarity(const Profiles& profiles, std::array<std::uint32_t, 2> nodes, Similarity measure) {
  const std::vector<double> values = four_numbers().values;
  std::array<std::vector<double>, 2> deviations;
  std::array<std::vector<double>, 2> histograms;
  double agreeing = 0;
  for (const int side : {0, 1}) {
    const auto& own = profiles[nodes[side]];
    const auto& other = profiles[nodes[1 - side]];
    const auto size = static_cast<double>(own.size());
    double sum = 0;
    for (const auto& [neighbour, index] : own) sum += values[index];
    histograms[side].assign(4, -size / 4);
    for (const auto& [neighbour, index] : own) {
      ++histograms[side][index];
      if (!other.contains(neighbour)) continue;
      deviations[side].push_back(values[index] - sum / size);
      agreeing += other.at(neighbour) == index ? 0.5 : 0;
    }
  }
  const auto common = static_cast<double>(deviations[0].size());
  if (common == 0) return 0;
  const double jaccard = common / (static_cast<double>(profiles[nodes[0]].size() + profiles[nodes[1]].size()) - common);
  if (measure == Similarity::pearson) return jaccard * correlation(deviations[0], deviations[1]);
  if (measure == Similarity::histogram) return jaccard * correlation(histograms[0], histograms[1]);
  return measure == Similarity::agreement ? jaccard * agreeing / common : jaccard;
}

using EdgeMap = std::map<std::pair<std::uint32_t, std::uint32_t>, double>;

EdgeMap all_pairs_edges(const std::vector<Observation>& links, const SimilarityOptions& options) {
  Profiles profiles(kRandomNodes);
  for (const auto& [source, target, index, level] : links) {
    (options.end == End::source ? profiles[source][target] : profiles[target][source]) = index;
  }
  EdgeMap edges;
  for (std::uint32_t node = 0; node < kRandomNodes; ++node) {
    std::vector<std::pair<double, std::uint32_t>> ranked;
    for (std::uint32_t peer = 0; peer < kRandomNodes; ++peer) {
      const double value = defined_similarity(profiles, {node, peer}, options.measure);
      if (peer != node && value > 1e-7) ranked.emplace_back(-std::round(value * 1e12) / 1e12, peer);
    }
    std::ranges::sort(ranked);
    ranked.resize(std::min<std::size_t>(ranked.size(), options.neighbours));
    for (const auto& [negated, peer] : ranked) edges[std::minmax(node, peer)] = -negated;
  }
  return edges;
}

TEST(Similarity, EveryMeasureMatchesAnAllPairsComputation) {
  std::mt19937 random(3);
  std::vector<Observation> links;
  for (std::uint32_t cell = 0; cell < kRandomNodes * kRandomNodes; ++cell) {
    if (random() % 3 == 0)
      links.push_back({cell / kRandomNodes, cell % kRandomNodes, static_cast<std::uint32_t>(random() % 4)});
  }
  for (const End end : {End::source, End::target}) {
    for (const auto measure :
         {Similarity::pearson, Similarity::histogram, Similarity::agreement, Similarity::jaccard}) {
      SCOPED_TRACE(::testing::Message() << "end " << static_cast<int>(end) << ", measure "
                                        << static_cast<int>(measure));
      const SimilarityOptions options{.end = end, .measure = measure, .neighbours = 4};
      const EdgeMap expected = all_pairs_edges(links, options);
      const std::vector<NumberedEdge> edges = similarity_edges(links, kRandomNodes, four_numbers(), options);
      ASSERT_GE(expected.size(), kRandomNodes * 2);
      ASSERT_EQ(edges.size(), expected.size());
      for (const NumberedEdge& edge : edges)
        EXPECT_NEAR(edge.probability, expected.at({edge.source, edge.target}), 1e-6);
    }
  }
}

TEST(Similarity, RepeatedLinksCountAsTheirMean) {
  // Node 0 gives 1, 1 and 4 where node 1 gives 2.
  const std::vector<Observation> links = {{0, 2, 0}, {0, 2, 0}, {0, 2, 2}, {0, 3, 3},
                                          {0, 4, 0}, {1, 2, 1}, {1, 3, 3}, {1, 4, 0}};
  const std::vector<NumberedEdge> edges = similarity_edges(links, 5, four_numbers(), {});
  ASSERT_EQ(edges.size(), 1U);
  EXPECT_NEAR(edges[0].probability, 1, 1e-6);
}

TEST(Similarity, APopularNeighbourJoinsOnlyNodesWithinReach) {
  std::vector<Observation> star(100);
  for (std::uint32_t node = 0; node < star.size(); ++node) star[node] = {node, 100, 0};
  const auto edges = similarity_edges(star, 101, four_numbers(), {.measure = Similarity::jaccard, .reach = 2});
  EXPECT_EQ(edges.size(), 99U + 98U);
  for (const NumberedEdge& edge : edges) EXPECT_LE(edge.target - edge.source, 2U);
}

// The scores are spread out, or tied, or too close for single precision.
TEST(Shortlists, KeepWhatASortPutsFirstAndNeverBarIt) {
  constexpr std::size_t kLength = 9;
  std::mt19937 random(4);
  for (const auto& [levels, step] : {std::pair(1000, 5e-4), std::pair(7, 0.05), std::pair(1000, 1e-10)}) {
    std::vector<ScoredNode> nodes(300);
    for (std::uint32_t node = 0; node < nodes.size(); ++node) {
      nodes[node] = {0.3 + step * static_cast<double>(random() % levels), node};
    }
    std::shuffle(nodes.begin(), nodes.end(), random);
    Shortlists lists(1, kLength, 1e-7);
    for (const ScoredNode& node : nodes) lists.offer(0, {&node, 1});
    std::vector<ScoredNode> best(lists.best(0).begin(), lists.best(0).end());
    ASSERT_EQ(best.size(), kLength);
    for (auto* const list : {&nodes, &best}) {
      std::ranges::sort(*list, {}, [](const ScoredNode& one) { return std::pair(-one.score, one.node); });
    }
    for (std::size_t nth = 0; nth < kLength; ++nth) EXPECT_EQ(best[nth].node, nodes[nth].node) << step;
    EXPECT_LT(lists.bar(0), best.back().score * best.back().score);
    EXPECT_GT(lists.bar(0), 0.99 * nodes[kLength].score * nodes[kLength].score);
  }
}

Links links_with_values(const std::vector<int>& values) {
  Links links{.names = {"a"}};
  const std::set<int> distinct(values.begin(), values.end());
  for (const int value : distinct) {
    links.classes.push_back(std::to_string(value));
    links.class_values.push_back(value);
  }
  for (const int value : values) {
    links.rows.push_back({0, 0, static_cast<std::uint32_t>(std::distance(distinct.begin(), distinct.find(value)))});
  }
  return links;
}

TEST(Bins, HaveEqualCountsAndTakeInNewValues) {
  const Classes bins = make_classes(links_with_values({900, 1, 2, 3, 40, 50, 60, 700, 800}), 3);
  EXPECT_THAT(bins.names, ElementsAre("1", "2", "3"));
  EXPECT_THAT(bins.cuts, ElementsAre(3, 60));
  EXPECT_THAT(match_classes(bins, links_with_values({-5, 3, 4, 60, 9999})), ElementsAre(0, 0, 1, 1, 2));
}

TEST(Bins, KeepTiesTogether) {
  EXPECT_THAT(make_classes(links_with_values({1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 4, 5}), 3).cuts, ElementsAre(1, 3));
  EXPECT_THAT(make_classes(links_with_values({1, 5, 5, 5, 5, 5}), 4).cuts, ElementsAre(1));
  EXPECT_THROW(make_classes(links_with_values({5, 5, 5}), 2), InputError);
}

TEST(Rules, ChooseTheModeTheMedianAndTheReweighedMedian) {
  const std::vector probabilities = {0.35, 0.2, 0.25, 0.2};
  const std::vector priors = {0.5, 0.3, 0.15, 0.05};
  EXPECT_EQ(choose_class(Optimize::accuracy, probabilities, priors), 0U);
  EXPECT_EQ(choose_class(Optimize::mae, probabilities, priors), 1U);
  EXPECT_EQ(choose_class(Optimize::macro_mae, probabilities, priors), 3U);
}

TEST(Metrics, MatchHandComputedValuesWithAClassThatTrainingNeverSaw) {
  const Classes classes{.names = {"1", "2", "3"}, .values = {1, 2, 3}};
  const Predictions predictions{.classes = {0, 1, 1, 2},
                                .probabilities = {1, 0, 0, .25, .5, .25, .25, .5, .25, 0, 0, 1}};
  const Scores scores = score(classes, links_with_values({1, 1, 2, 7}), predictions);
  EXPECT_EQ(scores.mae, (0 + 1 + 0 + 4) / 4.0);
  EXPECT_EQ(scores.macro_mae, (0.5 + 0 + 4) / 3);
  EXPECT_EQ(scores.rmse, std::sqrt((0 + 1 + 0 + 16) / 4.0));
  EXPECT_DOUBLE_EQ(scores.accuracy, 0.5);
  EXPECT_DOUBLE_EQ(scores.macro_recall, (0.5 + 1 + 0) / 3);
  EXPECT_DOUBLE_EQ(scores.macro_f1, (2.0 / 3 + 2.0 / 3 + 0) / 3);
  EXPECT_DOUBLE_EQ(scores.log_loss, -std::log(1 * 0.25 * 0.5 * 1e-15) / 4);
  // True classes got 1, 0.5, 0.25 and 0. False ones got 1 and 0.5 once, 0.25 three times and 0 four times.
  EXPECT_DOUBLE_EQ(scores.auc_roc, (8.5 + 7.5 + 5.5 + 2) / (4 * 9));
  EXPECT_DOUBLE_EQ(scores.auc_pr, (1.0 / 2 + 2.0 / 4 + 3.0 / 8 + 4.0 / 13) / 4);
}

}  // namespace
}  // namespace probpath
