#include "probpath/gradient.hpp"
#include "cli/command.hpp"
#include "cli/options/shared_flags.hpp"

namespace probpath::cli {
namespace {

class GradientCommand : public Command {
  void declare(Flags& flags) override {
    flags.text("--pattern", "P", "The labels that a path must spell, such as 'knows{1,3} likes'", pattern_)->required();
    declare_pairs(flags, pairs_);
    flags.texts("--label", "L", "Only the edges with this label; may be given many times", options_.labels);
    flags.choice("--estimator", "Both are unbiased; difference is far noisier", options_.estimator,
                 {"pivotal", "difference"});
    declare_output(flags, "Write here, not to standard output; .csv chooses that format", output_);
    graph_.declare_with_first(flags);
    declare_query_options(flags, options_.query);
    flags.toggle("--hide-direct", "Hide every edge from a pair's source to its target", options_.query.hide_direct);
    declare_execution(flags, execution);
  }

  int run(const Flags& /*flags*/) override {
    pairs_.check();
    const Pattern pattern(pattern_);
    OutputFile file = open(output_, Content::named_table);
    console.start("reading");
    const Graph graph = graph_.read(execution);
    const ValuedPairs pairs = choose_pairs(graph, pattern);
    console.start("searching");
    write_gradients(graph, gradient(graph, pattern, pairs.pairs, pairs.values, options_, execution), file, execution);
    return 0;
  }

  // Only a file gives weights.
  ValuedPairs choose_pairs(const Graph& graph, const Pattern& pattern) {
    if (!pairs_.table.empty()) return read_weighted_pairs(pairs_.table, graph, reading_within(execution), pairs_.shard);
    ValuedPairs chosen;
    if (pairs_.top == 0) {
      chosen.pairs = {find_pair(graph, pairs_)};
      return chosen;
    }
    console.start("ranking");
    Execution silent = execution;
    silent.on_note = nullptr;  // The gradient names its device.
    for (const RankedEstimate& one : top_targets(graph, pattern, pairs_, options_.query, silent))
      chosen.pairs.push_back(one.pair);
    return chosen;
  }

  std::string pattern_;
  std::string output_;
  GraphFlags graph_;
  PairSelection pairs_;
  GradientOptions options_;
};

const Registration<GradientCommand> kGradient({
    .name = "gradient",
    .rank = 70,
    .summary = "How a path probability changes with each edge's probability, summed over the pairs",
    .examples = R"(
probpath gradient examples/graph.tsv --pattern 'knows{1,2}' --from ann --to cy

# Many pairs, each times its column weight if the file has one, and only some edges
probpath gradient examples/graph.tsv --pattern 'knows+ likes' --pairs examples/pairs.tsv --label likes
)",
});

}  // namespace
}  // namespace probpath::cli
