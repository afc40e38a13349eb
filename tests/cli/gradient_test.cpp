#include <map>
#include <string>

#include "cli/program.hpp"
#include "support/text.hpp"

namespace probpath::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::StartsWith;

class GradientCommand : public Program {
 protected:
  // P(s, t) = 1 - (1 - 0.5 * 0.8)(1 - 0.25) by 'a b | c', and P(s, u) = 0.5 * 0.1.
  GradientCommand() { scratch.write("g", "s a m 0.5\nm b t 0.8\ns c t 0.25\nm b u 0.1\nx a y 0.5\n"); }

  // By "source label target".
  std::map<std::string, double> gradients(const std::string& arguments) const {
    const std::string table = output("probpath gradient g --pattern 'a b | c' --worlds 65536 " + arguments);
    EXPECT_THAT(table, StartsWith("source\tlabel\ttarget\tgradient\n"));
    std::map<std::string, double> found;
    for (const std::string_view line : split(std::string_view(table).substr(table.find('\n') + 1), '\n')) {
      const std::vector<std::string_view> fields = split(line, '\t');
      if (line.empty()) continue;
      found[join(std::vector<std::string>(fields.begin(), fields.end() - 1), " ")] = number_or_nan(fields.back());
    }
    return found;
  }
};

// A share of 65,536 worlds has a standard error of at most 0.002.
auto edge(const std::string& name, double value, double error = 0.01) {
  return ::testing::Pair(name, DoubleNear(value, error));
}

TEST_F(GradientCommand, GivesTheDerivativesWorkedOutByHand) {
  EXPECT_THAT(gradients("--from s --to t"), ElementsAre(edge("m b t", 0.375), edge("s a m", 0.6), edge("s c t", 0.6)));
  EXPECT_THAT(gradients("--from s --to t --hide-direct"), ElementsAre(edge("m b t", 0.5), edge("s a m", 0.8)));
  EXPECT_THAT(gradients("--from s --to t --label b --label c"), ElementsAre(Key("m b t"), Key("s c t")));
  EXPECT_THAT(gradients("--from t --to s"), ElementsAre());

  const auto noisy = gradients("--from s --to t --estimator difference");
  EXPECT_NEAR(noisy.at("s a m"), 0.6, 0.025);
  EXPECT_NE(noisy, gradients("--from s --to t"));
}

TEST_F(GradientCommand, SumsOverThePairsTimesTheirWeights) {
  scratch.write("weighted", "source target weight\ns t 2\ns u -1\n");
  EXPECT_THAT(gradients("--pairs weighted"), ElementsAre(edge("m b t", 0.75, 0.02), edge("m b u", -0.5),
                                                         edge("s a m", 1.1, 0.03), edge("s c t", 1.2, 0.02)));
  EXPECT_THAT(gradients("--pairs weighted --shard 2/2"), ElementsAre(edge("m b u", -0.5), edge("s a m", -0.1)));
  EXPECT_EQ(gradients("--pairs weighted --threads 1"), gradients("--pairs weighted --threads 3"));

  scratch.write("rated", "s t 5\ns u 4\n");
  expect_refusal("probpath gradient g --pattern a --pairs rated", "columns=source:target:weight");
  EXPECT_NEAR(gradients("--pairs rated,columns=source:target").at("s a m"), 0.7, 0.02);
  EXPECT_NEAR(gradients("--pairs rated,columns=source:target:weight").at("s a m"), 3.4, 0.09);
  EXPECT_EQ(gradients("--from s --top 1"), gradients("--from s --to t"));
  EXPECT_EQ(gradients("--from s --top 2"), gradients("--pairs rated,columns=source:target"));
}

TEST_F(GradientCommand, SmallValuesKeepSixDigits) {
  scratch.write("one", "\"a,1\"\tb\t0.5\n");
  scratch.write("p", "source\ttarget\tweight\na,1\tb\t-1.23456789e-12\n");
  output("probpath gradient one --pattern edge --pairs p -o out.csv");
  EXPECT_EQ(scratch.read("out.csv"), "source,label,target,gradient\n\"a,1\",edge,b,-1.23457e-12\n");
}

TEST_F(GradientCommand, RefusesWrongCallsAndLeavesTheOutputAlone) {
  scratch.write("p", "source target weight\ns t 1\ns u inf\n");
  scratch.write("out", "old");
  for (const auto& [arguments, message] : std::map<std::string, std::string>{
           {"-o out", "no pairs"},
           {"-o out --pairs p", "p:3: the weight 'inf'"},
           {"-o out --from s --to t --label d", "no label d"},
           {"-o out --from s --to t --tolerance 0.1", "no option '--tolerance'"},
           {"-o out --from s --to t --estimator exact", "pivotal, difference"},
           {"-o out.npy --from s --to t", "use .csv or .tsv"},
           {"-o g --from s --to t", "would replace an input"},
       }) {
    const Outcome outcome = run("probpath gradient g --pattern 'a b' " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << arguments;
  }
  EXPECT_EQ(scratch.read("out"), "old");
  EXPECT_THAT(scratch.names(), ElementsAre("examples", "g", "out", "p"));
}

}  // namespace
}  // namespace probpath::testing
