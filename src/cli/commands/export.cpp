#include "cli/command.hpp"
#include "cli/options/shared_flags.hpp"

namespace probpath::cli {
namespace {

class Export : public Command {
  void declare(Flags& flags) override {
    flags.positional("MODEL", "A model from probpath train or learn", model_path_);
    flags.texts("--label", "LABEL", "Only the edges with this label; may be given many times", labels_);
    declare_output(flags, "Write to a file; .csv, .parquet and .pack choose the format", output_path_);
  }

  int run(const Flags& /*flags*/) override {
    OutputFile output = open(output_path_, Content::graph);
    const Graph graph = Classifier::load(model_path_).graph();
    write_graph(labels_.empty() ? graph : graph.with_labels(labels_), output, execution);
    return 0;
  }

  std::string model_path_;
  std::vector<std::string> labels_;
  std::string output_path_;
};

const Registration<Export> kExport({.name = "export",
                                    .rank = 75,
                                    .summary = "Write a model's graph, for query, train and other tools",
                                    .examples = R"(probpath export films.model -o films.pack
probpath export films.model --label sim_target -o similar_films.tsv)"});

}  // namespace
}  // namespace probpath::cli
