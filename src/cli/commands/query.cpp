#include "cli/path_command.hpp"
#include "support/memory.hpp"
#include "support/parallel.hpp"

namespace probpath::cli {
namespace {

class QueryCommand : public PathCommand {
  void declare_patterns(Flags& flags) override {
    flags.text("--pattern", "P", "The labels that a path must spell, such as 'knows{1,3} likes'", pattern_).required();
  }

  bool takes_sets() const override { return true; }

  std::vector<Pattern> load_patterns() const override { return {Pattern(pattern_)}; }

  ResultColumns columns(std::span<const Pattern> /*patterns*/) const override {
    return {.numbers = {"probability", "low", "high"}, .digits = Digits::interval};
  }

  void write(ResultWriter& writer, const RowTexts& ends, const Answers& answers) const override {
    LargeVector<double> numbers(3 * answers.pairs.size());
    parallel_for(answers.pairs.size(), 4096, [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) {
        const Estimate estimate = answers.engine.estimate(answers.counts, answers.pairs, row);
        numbers[3 * row] = estimate.probability;
        numbers[3 * row + 1] = estimate.low;
        numbers[3 * row + 2] = estimate.high;
      }
    });
    writer.write(ends, numbers);
  }

  std::string pattern_;
};

const Registration<QueryCommand> kQuery({
    .name = "query",
    .rank = 20,
    .summary = "The probability of a path that matches a pattern, with its 95% interval",
    .examples = R"(
# One pair, a file of pairs, and the likeliest targets of one source
probpath query examples/graph.tsv --pattern 'knows{1,3}' --from ann --to eve
probpath query examples/graph.tsv --pattern 'knows+ likes' --pairs examples/pairs.tsv -o out.csv
probpath query examples/graph.tsv --pattern 'knows+' --from ann --top 3

# Does either of two people reach eve? Do both?
probpath query examples/graph.tsv --pattern 'knows+' --from-any bob,cy --to eve
probpath query examples/graph.tsv --pattern 'knows+' --from-all bob,cy --to eve

# Protein interactions with scores up to 1000, and no labels
probpath query links.txt.gz,scale=1000,undirected --pattern 'edge{1,4}' --from P1 --top 20
)",
});

}  // namespace
}  // namespace probpath::cli
