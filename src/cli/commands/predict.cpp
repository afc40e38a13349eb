#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>

#include "classify/features/batch_progress.hpp"
#include "classify/features/predictor.hpp"
#include "classify/model/link_graph.hpp"
#include "classify/rank/ranker.hpp"
#include "cli/command.hpp"
#include "cli/options/model_flags.hpp"
#include "cli/pair_source.hpp"
#include "io/load/read_options.hpp"
#include "io/write/result_writer.hpp"
#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

constexpr std::size_t kTextBytes = 128;

// Where the classes are numbers, the expected class follows their probabilities.
ResultColumns result_columns(const Recipe& recipe) {
  ResultColumns columns{.texts = {"source", "target", "class"}, .numbers = recipe.classes.names};
  // In a large graph most links are less likely than one in a million.
  columns.digits = recipe.ranks ? Digits::rare_probability : Digits::probability;
  if (classifies_nodes(recipe.layout)) columns.texts = {"node", "class"};
  if (recipe.classes.numeric()) columns.numbers.emplace_back("expected");
  return columns;
}

void write_rows(ResultWriter& writer, const Recipe& recipe, const PairBatch& batch, const Predictions& predictions) {
  const Classes& classes = recipe.classes;
  TextColumn chosen;
  std::vector<double> numbers;
  for (std::size_t row = 0; row < batch.size(); ++row) {
    chosen.push_back(classes.names[predictions.classes[row]]);
    const auto probabilities = std::span(predictions.probabilities).subspan(row * classes.size(), classes.size());
    numbers.insert(numbers.end(), probabilities.begin(), probabilities.end());
    if (classes.numeric()) numbers.push_back(classes.expected_value(probabilities));
  }
  RowTexts texts{{&batch.sources, &batch.targets, &chosen}};
  if (classifies_nodes(recipe.layout)) texts.columns = {&batch.sources, &chosen};
  writer.write(texts, numbers);
}

// Predicts the pairs of `ranked`, in their order.
void write_ranked(ResultWriter& writer, const Model& model, Predictor& predictor, std::span<const RankedPair> ranked) {
  const std::size_t limit = predictor.batch_size(kTextBytes);
  for (std::size_t done = 0; done < ranked.size(); done += limit) {
    PairBatch batch;
    for (const auto& [pair, score] : ranked.subspan(done, std::min(limit, ranked.size() - done))) {
      batch.push_back(pair, model.graph.node(pair.source).name, model.graph.node(pair.target).name);
    }
    write_rows(writer, model.recipe, batch, predictor.predict(batch.pairs));
  }
}

// The ranker finds its own candidates, and needs only the sources.
PairFlags without_top(PairFlags flags) {
  flags.top = 0;
  return flags;
}

// Each known source once, so that a file of links can serve as the sources.
std::vector<NodeId> fresh_sources(const PairBatch& batch, std::set<NodeId>& seen) {
  std::vector<NodeId> sources;
  for (const Pair& pair : batch.pairs) {
    if (pair.source == kUnknownNode || seen.insert(pair.source).second) sources.push_back(pair.source);
  }
  return sources;
}

std::size_t count_without_rows(std::span<const NodeId> sources, std::span<const RankedPair> ranked) {
  std::set<NodeId> served;
  for (const RankedPair& row : ranked) served.insert(row.pair.source);
  return std::ranges::count_if(sources, [&](NodeId source) { return !served.contains(source); });
}

class Predict : public Command {
  void declare(Flags& flags) override {
    model_flags_.declare(flags);
    pair_flags_.declare(flags);
    pair_flags_.takes_new_nodes = true;
    flags.text("--sources", "FILE", "With --top: a table of sources, in place of --from", sources_);
    flags.text("--class", "NAME", "With --top: rank by the probability of this class", class_name_);
    flags.text("--new-links", "FILE", "Links that came after training, to be used as evidence too", new_links_);
    flags.text("--nodes", "FILE", "For a model of nodes: a table of them, in place of --pairs", nodes_);
    declare_result_output(flags, output_path_);
    declare_execution(flags, execution);
  }

  int run(Console& console) override {
    check_not_input(output_path_, {model_flags_.path(), pair_flags_.table, nodes_, sources_, new_links_});
    Classifier classifier = model_flags_.load();
    const bool of_nodes = classifies_nodes(classifier.layout());
    const bool ranks = pair_flags_.top != 0;
    settle_pairs(of_nodes);
    const auto wanted = ranks ? class_to_rank_by(Model::of(classifier), class_name_) : std::nullopt;
    OutputFile output(output_path_);
    check_result_file(output);
    if (ranks) check_ranking_file(output);
    const ReadOptions reading = reading_within(execution, classifier.layout());
    if (!new_links_.empty()) classifier = classifier.with_links(read_links(new_links_, reading), execution);
    const Model& model = Model::of(classifier);
    ResultWriter writer(output, result_columns(model.recipe));
    PairSource source(without_top(pair_flags_), model.graph, reading,
                      of_nodes || ranks ? TableKind::nodes : TableKind::pairs);

    double share_done = 0;
    const OnProgress progress = [&](double share) {
      console.progress(share_done + share * (source.share_read() - share_done));
    };
    Execution batched = without_repeated_notes(execution);
    batched.on_progress = ranks ? nullptr : progress;
    Predictor predictor(model, batched);
    std::optional<Ranker> ranker;
    if (ranks) ranker.emplace(model, wanted, End::target, batched);
    const std::size_t limit =
        std::max<std::size_t>(1, predictor.batch_size(kTextBytes) / (ranks ? pair_flags_.top : 1));
    std::set<NodeId> seen;
    std::size_t sources_without_rows = 0;
    console.start("predicting");
    for (PairBatch batch; source.read(batch, limit); share_done = source.share_read()) {
      if (ranker) {
        const std::vector<NodeId> sources = fresh_sources(batch, seen);
        const std::vector<RankedPair> ranked = ranker->top(sources, pair_flags_.top, progress);
        sources_without_rows += count_without_rows(sources, ranked);
        console.clear();
        write_ranked(writer, model, predictor, ranked);
      } else {
        const Predictions predictions = predictor.predict(batch.pairs);
        console.clear();
        write_rows(writer, model.recipe, batch, predictions);
      }
    }
    if (sources_without_rows != 0) {
      console.note(fmt::format("warning: {} no rows, since no pattern reaches a new target; --new-links can add paths",
                               counted(sources_without_rows, "source has", "sources have")));
    }
    writer.commit();
    return 0;
  }

  // Leaves a file of nodes or of sources where PairSource looks for one.
  void settle_pairs(bool of_nodes) {
    if (pair_flags_.top == 0 && !(sources_.empty() && class_name_.empty())) {
      throw InputError({.cause = "--sources and --class speak of a ranking", .remedy = "add --top K"});
    }
    if (!new_links_.empty() && table_path(new_links_) == "-" &&
        std::ranges::any_of(std::array{pair_flags_.table, sources_},
                            [](const std::string& table) { return table_path(table) == "-"; })) {
      throw InputError({.cause = "standard input can hold only one table", .remedy = "put the new links in a file"});
    }
    if (of_nodes) {
      if (!pair_flags_.table.empty() || !pair_flags_.to.empty() || pair_flags_.top != 0 ||
          nodes_.empty() == pair_flags_.from.empty()) {
        throw InputError(
            {.cause = "this model classifies nodes", .remedy = "give either --nodes FILE, or --from U alone"});
      }
      pair_flags_.table = nodes_;
      pair_flags_.to = pair_flags_.from;
    } else if (!nodes_.empty()) {
      throw InputError({.cause = "this model classifies links, not nodes",
                        .remedy = "give --pairs FILE, or --sources FILE --top K"});
    }
    if (pair_flags_.top != 0 && pair_flags_.to_type) {
      throw InputError({.cause = "--top ranks the nodes of the type that the model's targets have",
                        .remedy = "leave out --to-type"});
    }
    if (sources_.empty()) return pair_flags_.check();
    if (!pair_flags_.table.empty() || !pair_flags_.from.empty() || !pair_flags_.to.empty()) {
      throw InputError(
          {.cause = "cannot tell which pairs are meant", .remedy = "give --sources FILE with --top K alone"});
    }
    pair_flags_.table = sources_;
    without_top(pair_flags_).check();
  }

  ModelFlags model_flags_;
  std::string nodes_;
  std::string sources_;
  std::string class_name_;
  std::string new_links_;
  PairFlags pair_flags_;
  std::string output_path_;
};

const Registration<Predict> kPredict({.name = "predict",
                                      .rank = 50,
                                      .summary = "Predict the class of each pair, and the probability of every class",
                                      .examples = R"(probpath predict films.model --pairs wanted.tsv -o predictions.csv
probpath predict films.model --from 196 --to 302
# The ten films, not yet rated, that user 196 should rate highest
probpath predict films.model --from 196 --top 10
# The same for users who came after training, from their first few ratings
probpath predict films.model --new-links first_ratings.csv --sources newcomers.txt --top 10
# A model that learn made from nodes and their classes
probpath predict pages.model --nodes new_pages.txt)"});

}  // namespace
}  // namespace probpath::cli
