#include <array>
#include <cmath>
#include <set>

#include "relational/fixture.hpp"
#include "relational/learners/learners.hpp"
#include "relational/model.hpp"

namespace probpath::relational {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;
using Learners = Relational;

constexpr GibbsOptions kKnownOnly{.sweeps = 0};

std::vector<std::string> pairs_of(const Network& network) {
  const NetworkModel& model = NetworkModel::of(network);
  return pair_names(model.conditionals[0], model.schema);
}

TEST_F(Learners, FirstOrderEqualsTheTablesWorkedOutByHand) {
  const Data data = data_of("id,colour,kind\na,red,x\nb,red,x\nc,blue,x\nd,blue,y\nq,red,\nr,green,\n",
                            "a cites b\na cites c\nb cites d\nd cites a\nq cites a\nq cites b\nq cites d\n");
  const Network network =
      Network::train(data, {.targets = {"kind"}, .neighbours = {"cites@kind"}, .learner = Learner::rbc});
  const Inference inference = network.infer(data);
  // The prior is 4:2. Red is 3/5 in x and 1/3 in y. Those of x cite x, x and y; that of y cites x.
  EXPECT_THAT(row_of(inference, "q"), in_proportion({4 * 0.6 * (0.6 * 0.6 * 0.4), 2 / 3.0 * (2 / 3.0 * 2 / 3.0 / 3)}));
  // No example is green, and r has no neighbours.
  EXPECT_THAT(row_of(inference, "r"), in_proportion({4, 2}));
}

TEST_F(Learners, SecondOrderEqualsTheTablesWorkedOutByHand) {
  const Data data = data_of("id,colour,kind\na,red,x\nb,red,x\nc,blue,x\nd,blue,y\nq,red,\nr,red,\n",
                            "a cites b\na cites c\nb cites d\nd cites a\nq cites a\nq cites b\nq cites d\n");
  const Network network = Network::train(
      data, {.targets = {"kind"}, .neighbours = {"cites@kind"}, .learner = Learner::rbc2, .cover = Cover::paper});
  ASSERT_THAT(pairs_of(network), ElementsAre("colour x cites@kind"));
  // Class x drew (red, x) twice and (red, y) once; y drew (blue, x). Four more draws follow the first-order tables.
  const double x_red_x = (2 + 4 * 0.6 * 0.6) / 7;
  const double x_red_y = (1 + 4 * 0.6 * 0.4) / 7;
  const double y_red_x = 4 * (1 / 3.0 * 2 / 3.0) / 5;
  const double y_red_y = 4 * (1 / 3.0 / 3.0) / 5;
  const Inference inference = network.infer(data);
  EXPECT_THAT(row_of(inference, "q"),
              in_proportion({4 * x_red_x * x_red_x * x_red_y, 2 * y_red_x * y_red_x * y_red_y}));
  // With an empty cross product, the colour counts alone.
  EXPECT_THAT(row_of(inference, "r"), in_proportion({4 * 0.6, 2 / 3.0}));
}

TEST_F(Learners, AValueWeighsAsMuchAsThePathsToItAreLikely) {
  const std::string nodes = "id,kind\na,x\nb,x\nc,y\nd,y\n";
  const std::string edges = "w wrote a 1\nw wrote b 1\nv wrote c 1\nv wrote d 1\n";
  const Network network = Network::train(
      data_of(nodes, edges),
      {.targets = {"kind"}, .neighbours = {"(^wrote wrote)@kind"}, .learner = Learner::rbc, .worlds = 1 << 16});
  // Each class draws its own with 3/4. Two paths of 1/4 lead to a, which is reached with 7/16, and one of 1/8 to c.
  const Data data = data_of(nodes + "q,\n", "s wrote q .5\ns wrote a .5\nt wrote q .5\nt wrote a .5\nt wrote c .25\n");
  EXPECT_THAT(row_of(network.infer(data), "q"), in_proportion({std::pow(3, 7 / 16.0 - 1 / 8.0), 1}, 0.003));
}

double best_matching(std::span<const ScoredPair> pairs, std::uint32_t taken) {
  if (pairs.empty()) return 0;
  const std::uint32_t ends = 1U << pairs[0].first | 1U << pairs[0].second;
  const double without = best_matching(pairs.subspan(1), taken);
  return (taken & ends) != 0 ? without
                             : std::max(without, pairs[0].score + best_matching(pairs.subspan(1), taken | ends));
}

double disjoint_total(const std::vector<ScoredPair>& cover) {
  std::set<std::uint32_t> features;
  double total = 0;
  for (const ScoredPair& pair : cover) {
    features.insert({pair.first, pair.second});
    total += pair.score;
  }
  EXPECT_EQ(features.size(), 2 * cover.size());
  return total;
}

std::vector<ScoredPair> random_pairs(Dice& dice, std::uint32_t features, unsigned percent) {
  std::vector<ScoredPair> pairs;
  for (std::uint32_t first = 0; first < features; ++first) {
    for (std::uint32_t second = first + 1; second < features; ++second) {
      if (dice.below(100) < percent) pairs.push_back({first, second, 1.0 + dice.below(50)});
    }
  }
  return pairs;
}

TEST(PairCover, TheExactOneEqualsBruteForce) {
  Dice dice(1);
  int greedy_losses = 0;
  for (int round = 0; round < 200; ++round) {
    const std::vector<ScoredPair> pairs = random_pairs(dice, 1 + round % 9, 20 + round % 80);
    const double best = best_matching(pairs, 0);
    EXPECT_EQ(disjoint_total(exact_cover(pairs)), best) << "round " << round;
    greedy_losses += disjoint_total(greedy_cover(pairs)) < best ? 1 : 0;
  }
  EXPECT_GT(greedy_losses, 10);
}

TEST(PairCover, InAGroupTooLargeTheExactOneStillBeatsTheGreedy) {
  Dice dice(2);
  const std::vector<ScoredPair> pairs = random_pairs(dice, 64, 30);
  EXPECT_GT(disjoint_total(exact_cover(pairs)), disjoint_total(greedy_cover(pairs)));
}

// The class shows in a and in c, and b either repeats a or shows the class by itself.
std::string three_attributes(unsigned seed, int rows, bool correlated) {
  Dice dice(seed);
  std::string table = "id,a,b,c,kind\n";
  for (int row = 0; row < rows; ++row) {
    const unsigned kind = dice.below(2);
    const unsigned a = dice.blur(kind, 72);
    const unsigned b = correlated ? dice.blur(a, 97) : dice.blur(kind, 72);
    table += fmt::format("n{},{},{},{},{}\n", row, a, b, dice.blur(kind, 80), kind);
  }
  return table;
}

TEST_F(Learners, SecondOrderWinsWithCorrelationAndLosesNothingWithout) {
  for (const bool correlated : {true, false}) {
    const Data training = data_of(three_attributes(1, 2000, correlated));
    const Data test = data_of(three_attributes(2, 4000, correlated));
    const Network paired = Network::train(training, {.targets = {"kind"}, .learner = Learner::rbc2});
    const Scores second = paired.evaluate(test, {}, {}, kKnownOnly);
    const Scores first =
        Network::train(training, {.targets = {"kind"}, .learner = Learner::rbc}).evaluate(test, {}, {}, kKnownOnly);
    EXPECT_GE(second.accuracy, first.accuracy + (correlated ? 0.04 : 0));
    EXPECT_LE(second.log_loss, first.log_loss - (correlated ? 0.02 : 0));
    EXPECT_EQ(pairs_of(paired), correlated ? std::vector<std::string>{"a x b"} : std::vector<std::string>{});
  }
}

TEST_F(Learners, TwinsAreFoundAmongTwoThousandAttributes) {
  Dice dice(3);
  std::string table = "id,kind,one,twin";
  for (int column = 0; column < 2000; ++column) table += fmt::format(",noise{}", column);
  for (int row = 0; row < 200; ++row) {
    const unsigned one = dice.blur(row % 2, 80);
    table += fmt::format("\nn{},{},{},{}", row, row % 2, one, one);
    for (int column = 0; column < 2000; ++column) table += dice.below(2) == 0 ? ",0" : ",1";
  }
  std::string notes;
  const Network network = Network::train(data_of(table), {.targets = {"kind"}, .learner = Learner::rbc2},
                                         {.on_note = [&](std::string_view note) { notes += note; }});
  EXPECT_THAT(pairs_of(network), ::testing::Contains("one x twin"));
  EXPECT_THAT(notes, ::testing::HasSubstr("only the 64 features that predict best"));
}

TEST_F(Learners, ValidationFindsTheOneModelThatCanLearnAParity) {
  Dice dice(4);
  const auto rows_from = [&](int first) {
    std::string table = "id,a,b,kind\n";
    for (int row = first; row < first + 400; ++row)
      table += fmt::format("n{},{},{},{}\n", row, row % 2, row / 2 % 2, dice.blur((row + row / 2) % 2, 95));
    return data_of(table);
  };
  const Network network = Network::train(rows_from(0), {.targets = {"kind"}});
  EXPECT_THAT(pairs_of(network), ElementsAre("a x b"));
  EXPECT_GT(network.evaluate(rows_from(400), {}).accuracy, 0.9);
}

TEST_F(Learners, ATreeAsksOneQuestionOfItsNeighboursAndSmoothsItsLeaves) {
  // A node is x just if it points at two red nodes or more. The size is noise.
  std::string nodes = "id,size,colour,kind\nr0,,red,\nr1,,red,\nr2,,red,\nb0,,blue,\nb1,,blue,\nb2,,blue,\n";
  std::string edges;
  for (int row = 0; row < 40; ++row) {
    nodes += fmt::format("n{},{},,{}\n", row, row / 4 % 3, row % 4 >= 2 ? "x" : "y");
    for (int end = 0; end < 3; ++end) edges += fmt::format("n{} {}{}\n", row, end < row % 4 ? 'r' : 'b', end);
  }
  const Data data = data_of(nodes + "q,1,,\n", edges + "q r0\nq r2\nq b1\n");
  const Network network = Network::train(data, {.targets = {"kind"}, .learner = Learner::rpt});
  EXPECT_EQ(NetworkModel::of(network).conditionals[0].terms[0].splits.size(), 1U);
  EXPECT_THAT(row_of(network.infer(data), "q"), in_proportion({20 + 4 * 0.5, 4 * 0.5}));
}

TEST_F(Learners, ATreeDoesNotSplitOnNoise) {
  Dice dice(5);
  std::string table = "id,a,b,c,kind\n";
  for (int row = 0; row < 300; ++row)
    table += fmt::format("n{},{},{},{},{}\n", row, dice.below(5), dice.below(2), dice.below(900), dice.below(3));
  const Network network = Network::train(data_of(table), {.targets = {"kind"}, .learner = Learner::rpt});
  EXPECT_THAT(NetworkModel::of(network).conditionals[0].terms[0].splits, IsEmpty());
}

TEST_F(Learners, TheRegressionEqualsPlainGradientDescent) {
  // With so few rows the cost is 1. A row is its colour and its class.
  const std::vector<std::pair<int, int>> rows = {{0, 0}, {0, 0}, {0, 1}, {1, 1}, {1, 2}, {1, 1}, {0, 0}};
  std::string table = "id,colour,kind\nq0,c0,\nq1,c1,\n";
  for (std::size_t row = 0; row < rows.size(); ++row)
    table += fmt::format("n{},c{},k{}\n", row, rows[row].first, rows[row].second);
  using Weights = std::array<std::array<double, 3>, 3>;  // Of both colours, and then the bias.
  Weights weights{};
  const auto odds = [&](int colour) {
    std::vector<double> shares = {4, 4, 2};
    for (int own = 0; own < 3; ++own) shares[own] *= std::exp(weights[colour][own] + weights[2][own]);
    return shares;
  };
  for (int step = 0; step < 500; ++step) {
    Weights next = weights;
    for (int own = 0; own < 3; ++own) {
      for (int column = 0; column < 3; ++column) next[column][own] -= 0.1 * weights[column][own];
      for (const auto& [colour, truth] : rows) {
        const std::vector<double> shares = odds(colour);
        const double error = shares[own] / (shares[0] + shares[1] + shares[2]) - (own == truth ? 1 : 0);
        for (const int column : {colour, 2}) next[column][own] -= 0.1 * error;
      }
    }
    weights = next;
  }
  const Data data = data_of(table);
  const Inference inference = Network::train(data, {.targets = {"kind"}, .learner = Learner::logistic}).infer(data);
  EXPECT_THAT(row_of(inference, "q0"), in_proportion(odds(0), 1e-4));
  EXPECT_THAT(row_of(inference, "q1"), in_proportion(odds(1), 1e-4));
}

TEST_F(Learners, NumbersFallIntoBinsWithEqualCounts) {
  std::string table = "id,age,kind\nlow,-5,\nedge,4.0,\nhigh,4.5,\n";
  for (int row = 1; row <= 9; ++row) table += fmt::format("n{},{},{}\n", row, row, row <= 4 ? "x" : "y");
  const Data data = data_of(table);
  const Inference inference =
      Network::train(data, {.targets = {"kind"}, .learner = Learner::rbc, .attribute_bins = 2}).infer(data);
  EXPECT_THAT(row_of(inference, "low"), in_proportion({5 * 5 / 6.0, 6 / 7.0}));
  EXPECT_EQ(row_of(inference, "edge"), row_of(inference, "low"));
  EXPECT_THAT(row_of(inference, "high"), in_proportion({5 / 6.0, 6 * 6 / 7.0}));
}

TEST_F(Learners, WithNoTargetNamedEveryColumnOfFewValuesIsOne) {
  std::string table = "id,title,a,b\n";
  for (int row = 0; row < 150; ++row) table += fmt::format("n{},t{},{},{}\n", row, row, row % 2, row * 7 % 50);
  EXPECT_THAT(Network::train(data_of(table), {.learner = Learner::rbc}).targets(), UnorderedElementsAre("a", "b"));
}

}  // namespace
}  // namespace probpath::relational
