#include <algorithm>

#include "cli/command.hpp"
#include "cli/graph_output.hpp"
#include "cli/options/shared_flags.hpp"
#include "probpath/classifier.hpp"
#include "probpath/error.hpp"
#include "support/nearest.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

Graph with_labels(const Graph& graph, const std::vector<std::string>& labels) {
  for (const std::string& label : labels) {
    if (std::ranges::binary_search(graph.labels(), label)) continue;
    throw InputError({.cause = "the model's graph has no label " + quote(label),
                      .remedy = "did you mean " + quote(nearest(label, graph.labels())) + "?"});
  }
  std::vector<Edge> edges;
  for (std::size_t index = 0; index < graph.edge_count(); ++index) {
    const Edge edge = graph.edge(index);
    if (std::ranges::find(labels, edge.label) != labels.end()) edges.push_back(edge);
  }
  return Graph::from_edges(edges);
}

class Export : public Command {
  void declare(Flags& flags) override {
    flags.positional("MODEL", "A model from probpath train or learn", model_path_);
    flags.texts("--label", "LABEL", "Only the edges with this label; may be given many times", labels_);
    flags.text("-o,--output", "FILE", "Write to a file; .csv, .parquet and .pack choose the format", output_path_);
  }

  int run(Console& console) override {
    check_not_input(output_path_, {model_path_});
    const Graph graph = Classifier::load(model_path_).graph();
    OutputFile output(output_path_);
    console.note(write_graph(labels_.empty() ? graph : with_labels(graph, labels_), output));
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
