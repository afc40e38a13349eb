#include "probpath/gradient.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "cli/command.hpp"
#include "cli/options/shared_flags.hpp"
#include "cli/pair_source.hpp"
#include "io/load/read_options.hpp"
#include "io/write/result_writer.hpp"
#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

void check_keeps_texts(const OutputFile& file) {
  check_result_file(file);
  check_holds_names(file, "which edge each belongs to");
}

void write_gradients(OutputFile& file, const Graph& graph, std::span<const EdgeGradient> gradients) {
  constexpr std::size_t kRowsAtOnce = 65536;
  ResultWriter writer(
      file, {.texts = {"source", "label", "target"}, .numbers = {"gradient"}, .digits = Digits::six_significant});
  for (std::size_t first = 0; first < gradients.size(); first += kRowsAtOnce) {
    TextColumn sources;
    TextColumn labels;
    TextColumn targets;
    std::vector<double> values;
    for (const EdgeGradient& row : gradients.subspan(first, std::min(kRowsAtOnce, gradients.size() - first))) {
      const Edge edge = graph.edge(row.edge);
      sources.push_back(edge.source.name);
      labels.push_back(edge.label);
      targets.push_back(edge.target.name);
      values.push_back(row.value);
    }
    writer.write({{&sources, &labels, &targets}}, values);
  }
  writer.commit();
}

class GradientCommand : public Command {
  void declare(Flags& flags) override {
    flags.positional("GRAPH", "A table of edges, with any options after commas, or a packed graph", graph_table_);
    flags.text("--pattern", "P", "The labels that a path must spell, such as 'knows{1,3} likes'", pattern_).required();
    pairs_.declare(flags);
    flags.texts("--label", "L", "Only the edges with this label; may be given many times", options_.labels);
    flags.choice("--estimator", "Both are unbiased; difference is far noisier", options_.estimator,
                 {{"pivotal", Estimator::pivotal}, {"difference", Estimator::difference}});
    flags.text("-o,--output", "FILE", "Write here, not to standard output; .csv chooses that format", output_);
    graph_.declare(flags);
    declare_query_options(flags, options_.query);
    flags.toggle("--hide-direct", "Hide every edge from a pair's source to its target", options_.query.hide_direct);
    declare_execution(flags, execution);
  }

  int run(Console& console) override {
    pairs_.check();
    check_not_input(output_, graph_.tables);
    check_not_input(output_, {graph_table_, pairs_.table});
    const Pattern pattern(pattern_);
    OutputFile file(output_);
    check_keeps_texts(file);

    console.start("reading");
    const Graph graph = graph_.read(graph_table_, execution);
    const ValuedPairs pairs = load_pairs(graph);
    if (pairs_.top != 0) console.start("ranking");
    const std::vector<Pair> chosen = pairs_.top != 0 ? likeliest(graph, pattern, pairs) : pairs.pairs;
    console.start("searching");
    const std::vector<EdgeGradient> gradients = gradient(graph, pattern, chosen, pairs.values, options_, execution);
    console.clear();
    write_gradients(file, graph, gradients);
    console.note(fmt::format("{} a gradient other than 0", counted(gradients.size(), "edge has", "edges have")));
    return 0;
  }

  // Only a file gives weights. For --top these are the candidates.
  ValuedPairs load_pairs(const Graph& graph) const {
    const ReadOptions options = reading_within(execution);
    if (!pairs_.table.empty()) return read_weighted_pairs(pairs_.table, graph, options, pairs_.shard);
    ValuedPairs pairs;
    PairSource(pairs_, graph, options).read(pairs, SIZE_MAX);
    return pairs;
  }

  // The pairs that `query --top` lists.
  std::vector<Pair> likeliest(const Graph& graph, const Pattern& pattern, const PairBatch& candidates) const {
    Execution silent = execution;
    silent.on_note = nullptr;  // The gradient names its device.
    const std::vector<Estimate> estimates = query(graph, pattern, candidates.pairs, options_.query, silent);
    const auto rank = [&](std::size_t row) {
      return std::tuple(-estimates[row].probability, candidates.targets[row], candidates.pairs[row].target);
    };
    std::vector<std::size_t> rows(candidates.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(rows, {}, rank);
    rows.resize(std::min(pairs_.top, rows.size()));
    std::vector<Pair> best;
    best.reserve(rows.size());
    for (const std::size_t row : rows) best.push_back(candidates.pairs[row]);
    return best;
  }

  std::string graph_table_;
  std::string pattern_;
  std::string output_;
  GraphFlags graph_;
  PairFlags pairs_;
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
