// The tables of `evaluate` and `train --cv`, against counts made from what `predict` and `split` print.
#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "cli/program.hpp"
#include "support/text.hpp"

namespace probpath::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

using Row = std::vector<std::string>;
using Table = std::vector<Row>;

Table parse_table(const std::string& text) {
  Table table;
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> fields = split(line, '\t');
    if (!line.empty()) table.emplace_back(fields.begin(), fields.end());
  }
  return table;
}

class Experiment : public Program {
 protected:
  // Noisy ratings from 1 to 4. The held-out ones have no 4, and two of a 9 that training lacks.
  void SetUp() override {
    std::mt19937 random(5);
    std::string training;
    std::string held_out = "u0\tf0\t9\nstranger\tf1\t9\n";
    for (unsigned user = 0; user < 24; ++user) {
      for (unsigned film = 0; film < 16; ++film) {
        const auto stars = 1 + user % 2 + film % 2 + random() % 2;
        const std::string row = "u" + std::to_string(user) + "\tf" + std::to_string(film) + '\t';
        (random() % 3 == 0 && stars < 4 ? held_out : training) += row + std::to_string(stars) + '\n';
      }
    }
    scratch.write("train.tsv", training);
    scratch.write("test.tsv", held_out);
  }

  void train() const { output("probpath train train.tsv --bipartite --optimize mae -o m"); }

  // How often each true class, the first, was given each class.
  std::map<std::pair<int, int>, int> count_predictions() const {
    std::map<std::pair<int, int>, int> counts;
    for (const Row& row : parse_table(output("probpath predict m --pairs test.tsv | sed 1d | paste test.tsv -"))) {
      ++counts[{std::stoi(row[2]), std::stoi(row[5])}];
    }
    return counts;
  }

  void expect_folds_of_split(const std::string& links, const std::string& flags, const std::string& seed) const {
    const Table folds = parse_table(output("probpath train " + links + " --cv 3 " + flags + seed));
    ASSERT_EQ(folds.size(), 1U + 3 + 2);
    output("rm -rf folds; probpath split " + links + " --folds 3 -o folds" + seed);
    for (std::size_t fold = 1; fold <= 3; ++fold) {
      const std::string ending = std::to_string(fold) + ".* ";
      output(std::string("probpath train -o m folds/train-").append(ending).append(flags).append(seed));
      const Table alone = parse_table(output("probpath evaluate m folds/test-" + ending));
      ASSERT_EQ(folds[fold].size(), alone.size());
      for (std::size_t metric = 1; metric < alone.size(); ++metric) {
        EXPECT_THAT(alone[metric], ElementsAre(folds[0][metric], folds[fold][metric])) << links << ", fold " << fold;
      }
    }
  }
};

TEST_F(Experiment, TheConfusionMatrixCountsWhatPredictChooses) {
  train();
  auto counts = count_predictions();
  Table expected = {{"class", "1", "2", "3", "4"}};
  for (const int truth : {1, 2, 3, 4, 9}) {
    Row& row = expected.emplace_back(Row{std::to_string(truth)});
    for (const int given : {1, 2, 3, 4}) row.push_back(std::to_string(counts[{truth, given}]));
  }
  EXPECT_EQ(parse_table(output("probpath evaluate m test.tsv --table confusion")), expected);
}

TEST_F(Experiment, ScoresByClassFollowFromWhatPredictChooses) {
  train();
  auto counts = count_predictions();
  const auto share = [](double part, int whole) { return whole == 0 ? "nan" : std::to_string(part / whole); };
  Table expected = {{"class", "links", "predicted", "precision", "recall", "f1", "mae"}};
  for (const int own : {1, 2, 3, 4, 9}) {
    int links = 0;
    int predicted = 0;
    int error = 0;
    for (const int other : {1, 2, 3, 4, 9}) {
      links += counts[{own, other}];
      predicted += counts[{other, own}];
      error += counts[{own, other}] * std::abs(own - other);
    }
    const int right = counts[{own, own}];
    expected.push_back({std::to_string(own), std::to_string(links), std::to_string(predicted), share(right, predicted),
                        share(right, links), share(2 * right, links + predicted), share(error, links)});
  }
  EXPECT_EQ(parse_table(output("probpath evaluate m test.tsv --table classes")), expected);
}

// Each file has a node, and a class or an extreme value, that only one fold holds.
TEST_F(Experiment, CrossValidationEqualsSplitThenTrainThenEvaluate) {
  output(R"((echo item,rating,user; awk '{print $2 "," $3 "," $1}' train.tsv; echo f1,2.5,once) > ratings.csv
            (awk '{print $1, $2, $3 * 1000 + NR}' train.tsv; echo once f1 1e9; echo u1 f1 7) > plays
            (awk '{print $1, "is" $3, $2}' train.tsv; echo once rare f1) > triples)");
  expect_folds_of_split("ratings.csv", "--bipartite --optimize mae", "");
  expect_folds_of_split("plays", "--bipartite --bins 3", " --seed 7");
  expect_folds_of_split("triples", "", "");
}

TEST_F(Experiment, CrossValidationEndsWithTheMeanAndTheSampleDeviation) {
  const Table table = parse_table(output("probpath train train.tsv --bipartite --cv 2"));
  ASSERT_EQ(table.size(), 5U);
  EXPECT_THAT((Row{table[0][0], table[1][0], table[2][0], table[3][0], table[4][0]}),
              ElementsAre("fold", "1", "2", "mean", "sd"));
  for (std::size_t metric = 1; metric < table[0].size(); ++metric) {
    const auto value = [&](std::size_t row) { return std::stod(table[row][metric]); };
    EXPECT_NEAR(value(3), (value(1) + value(2)) / 2, 2e-6);
    EXPECT_NEAR(value(4), std::abs(value(1) - value(2)) / std::sqrt(2), 2e-6);
  }
}

TEST_F(Experiment, CrossValidationIgnoresRowOrderAndItsModelIsOfAllTheLinks) {
  train();
  EXPECT_EQ(output("probpath train train.tsv --bipartite --optimize mae --cv 2 -o all"),
            output("tac train.tsv | probpath train - --bipartite --optimize mae --cv 2 --threads 1"));
  EXPECT_TRUE(scratch.read("all") == scratch.read("m"));
}

TEST_F(Experiment, CrossValidationTakesFoldsWhoseEndsAreAllNew) {
  output(R"(seq 40 | awk '{print "u" $1, "f" $1, $1 % 2}' > once)");
  const Outcome outcome = run("probpath train once --cv 2");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("in 20 of 20 links, an end is unknown"));
}

TEST_F(Experiment, CrossValidationRefusesWhatItCannotDo) {
  scratch.write("few", "a x 1\nb x 1\nc x 2\n");
  const std::map<std::string, std::string> refusals = {{"train.tsv", "--cv K"},
                                                       {"train.tsv --cv 1", "--cv cannot be '1'"},
                                                       {"train.tsv --cv 2 -o -", "standard output"},
                                                       {"few --cv 4 -o m", "cannot make 4 folds from 3 distinct pairs"},
                                                       {"few --cv 3 -o m", "of few: all the links fall in one class"}};
  for (const auto& [arguments, message] : refusals) {
    const Outcome outcome = run("probpath train " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_THAT(output("ls"), Not(HasSubstr("\nm")));
}

}  // namespace
}  // namespace probpath::testing
