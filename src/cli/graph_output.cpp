#include "cli/graph_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "graph/graph_data.hpp"
#include "io/columns/spellings.hpp"
#include "io/store/packed_graph.hpp"
#include "io/write/result_writer.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

bool is_packed(const OutputFile& file) { return lower_case(file.path()).ends_with(".pack"); }

// Directions and types have columns only in a graph that has some.
void write_table(const Graph& graph, OutputFile& file) {
  constexpr std::size_t kBatch = 65536;
  const Topology& topology = *GraphData::of(graph).topology;
  const bool has_directions = std::ranges::any_of(topology.layers, &Layer::undirected);
  const bool has_types =
      !std::ranges::all_of(topology.nodes.types, [](const std::string& type) { return type.empty(); });
  ResultColumns columns{.texts = {"source", "label", "target"}, .numbers = {"probability"}, .digits = Digits::exact};
  if (has_directions) columns.last_texts = {"direction"};
  if (has_types) columns.last_texts.insert(columns.last_texts.end(), {"source_node_type", "target_node_type"});
  if (needs_exact_names(graph)) columns.comment = "probpath: missing=none,names=exact";
  const std::size_t width = columns.texts.size() + columns.last_texts.size();
  ResultWriter writer(file, std::move(columns));
  for (std::size_t first = 0; first < graph.edge_count(); first += kBatch) {
    const std::size_t count = std::min(kBatch, graph.edge_count() - first);
    std::vector<TextColumn> texts(width);
    for (std::size_t index = first; index < first + count; ++index) {
      const Edge edge = graph.edge(index);
      auto column = texts.begin();
      const auto add = [&](std::initializer_list<std::string_view> cells) {
        for (const std::string_view cell : cells) (column++)->push_back(cell);
      };
      add({edge.source.name, edge.label, edge.target.name});
      if (has_directions) add({edge.undirected ? "undirected" : "directed"});
      if (has_types) add({edge.source.type, edge.target.type});
    }
    RowTexts rows;
    for (const TextColumn& column : texts) rows.columns.push_back(&column);
    writer.write(rows, graph.probabilities().subspan(first, count));
  }
  writer.commit();
}

}  // namespace

void check_graph_output(const OutputFile& file) {
  if (is_packed(file)) return;
  check_result_file(file);
  check_holds_names(file, "which edge each belongs to");
}

std::string write_graph(const Graph& graph, OutputFile& file) {
  check_graph_output(file);
  if (is_packed(file)) {
    write_packed_graph(graph, file);
    file.commit();
  } else {
    write_table(graph, file);
  }
  return fmt::format("wrote {} to {}", counted(graph.edge_count(), "edge"), file.path());
}

}  // namespace probpath::cli
