#include "cli/path_command.hpp"

namespace probpath::cli {
namespace {

class FeaturesCommand : public PathCommand {
  void declare_patterns(Flags& flags) override {
    flags.text("--patterns", "FILE", "Lines of name = pattern; each becomes a column", patterns_).required();
  }

  std::vector<Pattern> load_patterns() const override {
    check_not_input(output_path(), {patterns_});
    return read_patterns(patterns_);
  }

  ResultColumns columns(std::span<const Pattern> patterns) const override {
    ResultColumns table{.digits = Digits::probability};
    for (const Pattern& pattern : patterns) table.numbers.push_back(pattern.name());
    return table;
  }

  void write(ResultWriter& writer, const RowTexts& ends, const Answers& answers) const override {
    const Counts& counts = answers.counts;
    if (counts.own_worlds.empty()) return writer.write_shares(ends, counts.hits, counts.worlds);
    LargeVector<double> shares(counts.hits.size());
    for (std::size_t cell = 0; cell < shares.size(); ++cell) shares[cell] = counts.probability(cell);
    writer.write(ends, shares);
  }

  std::string patterns_;
};

const Registration<FeaturesCommand> kFeatures({
    .name = "features",
    .rank = 30,
    .summary = "Path probabilities of many patterns at once, a column each",
    .examples = R"(
probpath features examples/graph.tsv --patterns examples/patterns.txt --pairs examples/pairs.tsv

# The second quarter of a long job, as a NumPy array, going on after any interruption
probpath features big.pack --patterns patterns.txt --pairs pairs.gz --shard 2/4 -o 2.npy --resume

# The features of a trained model; this form has its own --help
probpath features --model films.model --pairs ratings.csv -o features.npy
)",
});

}  // namespace
}  // namespace probpath::cli
