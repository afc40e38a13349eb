#include <optional>
#include <utility>

#include "cli/command.hpp"
#include "cli/options/relational_flags.hpp"
#include "probpath/error.hpp"

namespace probpath::cli {
namespace {

using relational::Data;
using relational::Network;

class Classify : public Command {
  void declare(Flags& flags) override {
    data_.declare(flags);
    flags.text("--class", "COLUMN", "The column to fill in, by name or by number from 1", network_.class_column)
        ->required();
    declare_result_output(flags, path_);
    network_.declare(flags);
    declare_gibbs(flags, gibbs_);
    declare_execution(flags, execution);
  }

  int run(const Flags& /*flags*/) override {
    OutputFile output = open(path_, Content::table);
    relational::NetworkOptions options = network_.options();
    options.seed = gibbs_.seed;
    const Data data = data_.read(options.targets, execution);
    console.start("training");
    const Network network = Network::train(data, options, execution);
    console.start("sampling");
    const relational::Inference inference = network.infer(data, {}, gibbs_, execution);
    write_results(tabulate(inference), output);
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
    flags.text("-o,--output", "MODEL", "The model file to write", path_)->required();
    flags.text("--class", "COLUMN", "The column to learn, by name or by number from 1", network_.class_column)
        ->default_str("all");
    network_.declare(flags);
    flags.whole("--seed", "N", "The seed of all random choices", network_.given.seed, 0);
    declare_execution(flags, execution);
  }

  int run(const Flags& /*flags*/) override {
    OutputFile output = open(path_, Content::model);
    const relational::NetworkOptions options = network_.options();
    const Data data = data_.read(options.targets, execution);
    console.start("training");
    const Network network = Network::train(data, options, execution);
    network.write(output);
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
    flags.text("--class", "COLUMN", "Which of the model's columns is meant", class_column_)->default_str("its first");
    declare_own(flags);
    declare_result_output(flags, path_);
    declare_gibbs(flags, gibbs_);
    declare_execution(flags, execution);
  }

  int run(const Flags& /*flags*/) override {
    OutputFile output = open(path_, Content::table);
    const Network network = Network::load(model_path_);
    answer(network, data_.read(network.columns(), execution), output);
    return 0;
  }

  virtual void declare_own(Flags& /*flags*/) {}
  virtual void answer(const Network& network, const Data& data, OutputFile& output) = 0;

  std::string class_column_;
  std::string truth_;
  relational::GibbsOptions gibbs_;

 private:
  std::string model_path_;
  DataFlags data_;
  std::string path_;
};

class RelationalPredict : public ModelCommand {
  void answer(const Network& network, const Data& data, OutputFile& output) override {
    console.start("sampling");
    const relational::Inference inference = network.infer(data, class_column_, gibbs_, execution);
    write_results(tabulate(inference), output);
  }
};

class RelationalEvaluate : public ModelCommand {
  void declare_own(Flags& flags) override {
    flags.text("--truth", "FILE", "The classes that NODES lacks; without it, those of NODES that were not trained on",
               truth_);
  }

  void answer(const Network& network, const Data& data, OutputFile& output) override {
    std::optional<Data> truth;
    if (!truth_.empty()) truth = Data::read({.tables = {truth_}, .expected_columns = network.columns()}, execution);
    console.start("sampling");
    const Scores scores = network.evaluate(data, truth, class_column_, gibbs_, execution);
    std::vector<Metric> metrics = list_metrics(scores);
    metrics.push_back({"log_likelihood", -scores.log_loss});
    write_results(tabulate(metrics), output);
  }
};

class Draw : public Command {
  void declare(Flags& flags) override {
    flags.positional("MODEL", "A file written by relational train", model_path_);
    declare_output(flags, "Write here, not to standard output", path_);
  }

  int run(const Flags& /*flags*/) override {
    OutputFile output = open(path_, Content::text_or_drawing);
    output.write(Network::load(model_path_).graphviz());
    output.commit();
    return 0;
  }

  std::string model_path_;
  std::string path_;
};

const Registration<void> kRelational({.name = "relational",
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
     .rank = 91,
     .summary = "Learn a column from the rows that have it, and fill it in for the rest",
     .examples = R"(
probpath relational classify papers.tsv --graph cites.tsv --class topic
probpath relational classify pages.tsv --words words.tsv --graph links.tsv --class kind --model rbc2

# No header, and the class in the last column:
probpath relational classify cora.content,columns=id:...:topic --graph cora.cites --class topic

# An attribute of links:
probpath relational classify trades.csv,columns=source:target:rating:time --class rating
)"});

const Registration<RelationalTrain> kRelationalTrain(
    {.name = "relational train", .rank = 91, .summary = "Learn a relational dependency network", .examples = R"(
probpath relational train papers.tsv --graph cites.tsv --class topic -o topics.model
probpath relational train papers.tsv --graph edges.tsv --class topic -o topics.model \
  --neighbours cites@topic --neighbours '(^wrote wrote)@year'
)"});

const Registration<RelationalPredict> kRelationalPredict(
    {.name = "relational predict",
     .rank = 91,
     .summary = "Fill in a column with a trained network",
     .examples = "probpath relational predict topics.model papers.tsv --graph cites.tsv"});

const Registration<RelationalEvaluate> kRelationalEvaluate(
    {.name = "relational evaluate", .rank = 91, .summary = "Score a trained network", .examples = R"(
probpath relational evaluate topics.model papers.tsv --graph cites.tsv --truth answers.tsv
probpath relational evaluate topics.model other-papers.tsv --graph other-cites.tsv
)"});

const Registration<Draw> kDraw({.name = "relational draw",
                                .rank = 91,
                                .summary = "Write what each attribute depends on, as a Graphviz file",
                                .examples = "probpath relational draw topics.model | dot -Tsvg > topics.svg"});

}  // namespace
}  // namespace probpath::cli
