#include <optional>
#include <utility>

#include "cli/command.hpp"
#include "cli/options/relational_flags.hpp"
#include "cli/score_tables.hpp"
#include "io/write/file_endings.hpp"
#include "io/write/result_writer.hpp"
#include "relational/model.hpp"

namespace probpath::cli {
namespace {

using relational::Data;
using relational::Network;
using relational::NetworkModel;

void write_inference(const relational::Inference& inference, OutputFile& output) {
  TextColumn ids;
  TextColumn targets;
  TextColumn classes;
  for (std::size_t row = 0; row < inference.ids.size(); ++row) {
    ids.push_back(inference.ids[row]);
    if (inference.targets) targets.push_back((*inference.targets)[row]);
    classes.push_back(inference.classes[inference.predictions.classes[row]]);
  }
  ResultColumns columns{.texts = {"node", "class"}, .numbers = inference.classes, .digits = Digits::probability};
  RowTexts texts{{&ids, &classes}};
  if (inference.targets) {
    columns.texts = {"source", "target", "class"};
    texts.columns = {&ids, &targets, &classes};
  }
  ResultWriter writer(output, std::move(columns));
  writer.write(texts, inference.predictions.probabilities);
  writer.commit();
}

std::vector<std::string> column_names(const Network& network) {
  std::vector<std::string> names;
  for (const relational::Attribute& attribute : NetworkModel::of(network).schema.attributes) {
    if (!attribute.is_set()) names.push_back(attribute.name);
  }
  return names;
}

class Relational : public Command {
  void declare(Flags& flags) override {
    flags.positional("STEP", "classify, train, predict, evaluate or draw; each has its own --help", step_);
  }

  int run(Console& /*console*/) override {
    throw InputError({.cause = "the step comes before its options", .remedy = "see probpath relational --help"});
  }

  std::string step_;
};

class Classify : public Command {
  void declare(Flags& flags) override {
    data_.declare(flags);
    flags.text("--class", "COLUMN", "The column to fill in, by name or by number from 1", network_.class_column)
        .required();
    declare_result_output(flags, path_);
    network_.declare(flags);
    declare_gibbs(flags, gibbs_);
    declare_execution(flags, execution);
  }

  int run(Console& console) override {
    if (network_.class_column.empty()) throw InputError({.cause = "--class is empty", .remedy = "name a column"});
    data_.check_output(path_);
    OutputFile output(path_);
    check_result_file(output);
    relational::NetworkOptions options = network_.options();
    options.seed = gibbs_.seed;
    const Data data = data_.read(options.targets, execution);
    console.start("training");
    const Network network = Network::train(data, options, execution);
    console.start("sampling");
    const relational::Inference inference = network.infer(data, {}, gibbs_, execution);
    console.clear();
    write_inference(inference, output);
    return 0;
  }

  DataFlags data_;
  NetworkFlags network_;
  relational::GibbsOptions gibbs_;
  std::string path_;
};

class RelationalTrain : public Command {
  void declare(Flags& flags) override {
    data_.declare(flags);
    flags.text("-o,--output", "MODEL", "The model file to write", path_).required();
    flags.text("--class", "COLUMN", "The column to learn, by name or by number from 1", network_.class_column)
        .show_default("all");
    network_.declare(flags);
    flags.whole("--seed", "N", "The seed of all random choices", network_.given.seed, 0);
    declare_execution(flags, execution);
  }

  int run(Console& console) override {
    data_.check_output(path_);
    check_model_ending(path_);
    OutputFile output(path_);
    const relational::NetworkOptions options = network_.options();
    const Data data = data_.read(options.targets, execution);
    console.start("training");
    const Network network = Network::train(data, options, execution);
    console.clear();
    write_network(NetworkModel::of(network), output);
    return 0;
  }

  DataFlags data_;
  NetworkFlags network_;
  std::string path_;
};

// What `predict` and `evaluate` have in common.
class ModelCommand : public Command {
 protected:
  void declare(Flags& flags) override {
    flags.positional("MODEL", "A file written by relational train", model_path_);
    data_.declare(flags);
    flags.text("--class", "COLUMN", "Which of the model's columns is meant", class_column_).show_default("its first");
    declare_own(flags);
    declare_result_output(flags, path_);
    declare_gibbs(flags, gibbs_);
    declare_execution(flags, execution);
  }

  int run(Console& console) override {
    data_.check_output(path_);
    check_not_input(path_, {model_path_, truth_});
    OutputFile output(path_);
    check_result_file(output);
    const Network network = Network::load(model_path_);
    answer(network, data_.read(column_names(network), execution), console, output);
    return 0;
  }

  virtual void declare_own(Flags& /*flags*/) {}
  virtual void answer(const Network& network, const Data& data, Console& console, OutputFile& output) = 0;

  std::string class_column_;
  std::string truth_;
  relational::GibbsOptions gibbs_;

 private:
  std::string model_path_;
  DataFlags data_;
  std::string path_;
};

class RelationalPredict : public ModelCommand {
  void answer(const Network& network, const Data& data, Console& console, OutputFile& output) override {
    console.start("sampling");
    const relational::Inference inference = network.infer(data, class_column_, gibbs_, execution);
    console.clear();
    write_inference(inference, output);
  }
};

class RelationalEvaluate : public ModelCommand {
  void declare_own(Flags& flags) override {
    flags.text("--truth", "FILE", "The classes that NODES lacks; without it, those of NODES that were not trained on",
               truth_);
  }

  void answer(const Network& network, const Data& data, Console& console, OutputFile& output) override {
    std::optional<Data> truth;
    if (!truth_.empty()) truth = Data::read({.tables = {truth_}, .expected_columns = column_names(network)}, execution);
    console.start("sampling");
    const Scores scores = network.evaluate(data, truth, class_column_, gibbs_, execution);
    console.clear();
    std::vector<Metric> metrics = list_metrics(scores);
    metrics.push_back({"log_likelihood", -scores.log_loss});
    write_metrics(output, metrics);
  }
};

class Draw : public Command {
  void declare(Flags& flags) override {
    flags.positional("MODEL", "A file written by relational train", model_path_);
    flags.text("-o,--output", "FILE", "Write here, not to standard output", path_);
  }

  int run(Console& /*console*/) override {
    check_not_input(path_, {model_path_});
    check_ending(path_, {".dot", ".gv"}, "a network", "name a .dot file, which Graphviz can draw: dot -Tsvg FILE.dot");
    OutputFile output(path_);
    output.write(Network::load(model_path_).graphviz());
    output.commit();
    return 0;
  }

  std::string model_path_;
  std::string path_;
};

const Registration<Relational> kRelational(
    {.name = "relational",
     .rank = 90,
     .summary = "Fill in the attributes of nodes and links from their neighbours'",
     .examples = R"(
# All in one step:
probpath relational classify examples/relational/papers.tsv --graph examples/relational/cites.tsv --class topic

# Or one by one:
probpath relational train papers.tsv --graph cites.tsv --class topic -o topics.model
probpath relational predict topics.model papers.tsv --graph cites.tsv
probpath relational evaluate topics.model papers.tsv --graph cites.tsv --truth answers.tsv
probpath relational draw topics.model | dot -Tsvg > topics.svg
)"});

const Registration<Classify> kClassify(
    {.name = "relational classify",
     .summary = "Learn a column from the rows that have it, and fill it in for the rest",
     .examples = R"(
probpath relational classify papers.tsv --graph cites.tsv --class topic
probpath relational classify pages.tsv --words words.tsv --graph links.tsv --class kind --model rbc2

# No header, and the class in the last column:
probpath relational classify cora.content,columns=id:...:topic --graph cora.cites --class topic

# An attribute of links:
probpath relational classify trades.csv,columns=source:target:rating:time --class rating
)"});

const Registration<RelationalTrain> kRelationalTrain({.name = "relational train",
                                                      .summary = "Learn a relational dependency network",
                                                      .examples = R"(
probpath relational train papers.tsv --graph cites.tsv --class topic -o topics.model
probpath relational train papers.tsv --graph edges.tsv --class topic -o topics.model \
  --neighbours cites@topic --neighbours '(^wrote wrote)@year'
)"});

const Registration<RelationalPredict> kRelationalPredict(
    {.name = "relational predict",
     .summary = "Fill in a column with a trained network",
     .examples = "probpath relational predict topics.model papers.tsv --graph cites.tsv"});

const Registration<RelationalEvaluate> kRelationalEvaluate({.name = "relational evaluate",
                                                            .summary = "Score a trained network",
                                                            .examples = R"(
probpath relational evaluate topics.model papers.tsv --graph cites.tsv --truth answers.tsv
probpath relational evaluate topics.model other-papers.tsv --graph other-cites.tsv
)"});

const Registration<Draw> kDraw({.name = "relational draw",
                                .summary = "Write what each attribute depends on, as a Graphviz file",
                                .examples = "probpath relational draw topics.model | dot -Tsvg > topics.svg"});

}  // namespace
}  // namespace probpath::cli
