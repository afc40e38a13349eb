#include <algorithm>
#include <utility>

#include "classify/link_graph.hpp"
#include "classify/predictor.hpp"
#include "cli/command.hpp"
#include "cli/model_flags.hpp"
#include "cli/pair_source.hpp"
#include "io/result_writer.hpp"
#include "probpath/error.hpp"

namespace probpath::cli {
namespace {

void write_rows(ResultWriter& writer, const Recipe& recipe, const PairBatch& batch, const Predictions& predictions) {
  TextColumn chosen;
  for (const std::uint32_t index : predictions.classes) chosen.push_back(recipe.classes.names[index]);
  RowTexts texts{{&batch.sources, &batch.targets, &chosen}};
  if (classifies_nodes(recipe.layout)) texts.columns = {&batch.sources, &chosen};
  writer.write(texts, predictions.probabilities);
}

// The pairs with the highest expected class among those offered that are not training links.
class Ranking {
 public:
  Ranking(const Model& model, std::size_t size) : model_(model), size_(size) {}

  void offer(const PairBatch& batch, const Predictions& predictions) {
    const Classes& classes = model_.recipe.classes;
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (!links_between(model_.links, batch.pairs[row]).empty()) continue;
      const auto probabilities = std::span(predictions.probabilities).subspan(row * classes.size(), classes.size());
      best_.push_back({.expected = classes.expected_value(probabilities),
                       .pair = batch.pairs[row],
                       .source = std::string(batch.sources[row]),
                       .target = std::string(batch.targets[row]),
                       .chosen = predictions.classes[row],
                       .probabilities = {probabilities.begin(), probabilities.end()}});
    }
    // Nodes are numbered by name, so ties go by name.
    std::ranges::sort(best_, {}, [](const Entry& entry) { return std::pair(-entry.expected, entry.pair.target); });
    best_.resize(std::min(best_.size(), size_));
  }

  void write(ResultWriter& writer) const {
    PairBatch batch;
    Predictions predictions;
    for (const Entry& entry : best_) {
      batch.push_back(entry.pair, entry.source, entry.target);
      predictions.classes.push_back(entry.chosen);
      predictions.probabilities.insert(predictions.probabilities.end(), entry.probabilities.begin(),
                                       entry.probabilities.end());
    }
    write_rows(writer, model_.recipe, batch, predictions);
  }

 private:
  struct Entry {
    double expected = 0;
    Pair pair{};
    std::string source;
    std::string target;
    std::uint32_t chosen = 0;
    std::vector<double> probabilities;
  };

  const Model& model_;
  std::size_t size_;
  std::vector<Entry> best_;
};

class Predict : public Command {
  void declare(Flags& flags) override {
    model_flags_.declare(flags);
    pair_flags_.declare(flags);
    flags.text("--nodes", "FILE", "For a model of nodes: a table of them, in place of --pairs", nodes_);
    declare_result_output(flags, output_path_);
    declare_execution(flags, execution);
  }

  int run(Console& console) override {
    check_not_input(output_path_, {model_flags_.path(), pair_flags_.table, nodes_});
    const Classifier classifier = model_flags_.load();
    const Model& model = Model::of(classifier);
    const Classes& classes = model.recipe.classes;
    const bool of_nodes = classifies_nodes(model.recipe.layout);
    settle_pairs(of_nodes);
    const bool ranks = pair_flags_.top != 0;
    if (ranks && !classes.numeric()) {
      throw InputError(
          {.cause = "--top ranks by the expected class, and this model's classes are not numbers",
           .remedy = "list the candidates in a file for --pairs, and sort by the column of the class you want"});
    }
    OutputFile output(output_path_);
    check_result_file(output);
    ResultColumns columns{.texts = {"source", "target", "class"}, .numbers = classes.names};
    if (of_nodes) columns.texts = {"node", "class"};
    ResultWriter writer(output, std::move(columns));
    PairSource source(pair_flags_, model.graph, {.layout = model.recipe.layout, .on_note = execution.on_note},
                      of_nodes ? TableKind::nodes : TableKind::pairs);

    double share_done = 0;
    Execution batched = execution;
    batched.on_progress = [&](double share) {
      console.progress(share_done + share * (source.share_read() - share_done));
    };
    Predictor predictor(model, batched);
    Ranking ranking(model, pair_flags_.top);
    console.start("predicting");
    constexpr std::size_t kTextBytes = 128;
    for (PairBatch batch; source.read(batch, predictor.batch_size(kTextBytes)); share_done = source.share_read()) {
      const Predictions predictions = predictor.predict(batch.pairs);
      console.clear();
      if (ranks) {
        ranking.offer(batch, predictions);
      } else {
        write_rows(writer, model.recipe, batch, predictions);
      }
    }
    if (ranks) ranking.write(writer);
    writer.commit();
    return 0;
  }

  void settle_pairs(bool of_nodes) {
    if (!of_nodes) {
      if (!nodes_.empty())
        throw InputError({.cause = "this model classifies links, not nodes", .remedy = "give --pairs FILE"});
    } else if (!pair_flags_.table.empty() || !pair_flags_.to.empty() || pair_flags_.top != 0 ||
               nodes_.empty() == pair_flags_.from.empty()) {
      throw InputError(
          {.cause = "this model classifies nodes", .remedy = "give either --nodes FILE, or --from U alone"});
    } else {
      pair_flags_.table = nodes_;
      pair_flags_.to = pair_flags_.from;
    }
    pair_flags_.check();
  }

  ModelFlags model_flags_;
  std::string nodes_;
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
# A model that learn made from nodes and their classes
probpath predict pages.model --nodes new_pages.txt)"});

}  // namespace
}  // namespace probpath::cli
