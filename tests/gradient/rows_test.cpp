// Rows by pattern and pair, the top, and standard errors.
#include <cmath>

#include "gradient/cases.hpp"
#include "probpath/error.hpp"

namespace probpath::gradient_test {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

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

}  // namespace
}  // namespace probpath::gradient_test
