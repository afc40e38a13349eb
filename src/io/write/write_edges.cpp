// Tables with a row an edge: graphs and gradients.
#include <fmt/core.h>

#include <algorithm>

#include "graph/graph_data.hpp"
#include "io/columns/spellings.hpp"
#include "io/store/packed_graph.hpp"
#include "io/write/result_writer.hpp"
#include "probpath/gradient.hpp"
#include "support/memory.hpp"

namespace probpath {
namespace {

// `edge_of` says which edge a row is about, and `finish_row` adds what follows its ends and label.
void write_edges(OutputFile& file, const ResultColumns& columns, std::size_t rows, const auto& edge_of,
                 const auto& finish_row) {
  constexpr std::size_t kRowsAtOnce = 65536;
  ResultWriter writer(file, columns);
  for (std::size_t first = 0; first < rows; first += kRowsAtOnce) {
    Results batch{.texts = std::vector<TextColumn>(columns.texts.size() + columns.last_texts.size())};
    for (std::size_t row = first; row < std::min(first + kRowsAtOnce, rows); ++row) {
      const Edge edge = edge_of(row);
      batch.texts[0].push_back(edge.source.name);
      batch.texts[1].push_back(edge.label);
      batch.texts[2].push_back(edge.target.name);
      finish_row(row, edge, batch);
    }
    writer.write(batch);
  }
  writer.commit();
}

// Directions and types have columns only in a graph that has some.
void write_graph_table(const Graph& graph, OutputFile& file) {
  const Topology& topology = *GraphData::of(graph).topology;
  const bool has_directions = std::ranges::any_of(topology.layers, &Layer::undirected);
  const bool has_types =
      !std::ranges::all_of(topology.nodes.types, [](const std::string& type) { return type.empty(); });
  ResultColumns columns{.texts = {"source", "label", "target"}, .numbers = {"probability"}, .digits = Digits::exact};
  if (has_directions) columns.last_texts = {"direction"};
  if (has_types) columns.last_texts.insert(columns.last_texts.end(), {"source_node_type", "target_node_type"});
  if (needs_exact_names(graph)) columns.comment = "probpath: missing=none,names=exact";
  const auto finish_row = [&](std::size_t, const Edge& edge, Results& batch) {
    batch.numbers.push_back(edge.probability);
    if (has_directions) batch.texts[3].push_back(edge.undirected ? "undirected" : "directed");
    if (!has_types) return;
    batch.texts[batch.texts.size() - 2].push_back(edge.source.type);
    batch.texts.back().push_back(edge.target.type);
  };
  write_edges(file, columns, graph.edge_count(), [&](std::size_t row) { return graph.edge(row); }, finish_row);
}

}  // namespace

void write_graph(const Graph& graph, OutputFile& file, const Execution& execution) {
  if (file.content() == Content::packed_graph || file.ending() == ".pack") {
    const std::size_t budget = memory_budget(execution.memory);
    if (const std::size_t needed = bytes_to_pack(graph); needed > budget) throw MemoryShortfall(needed, budget);
    write_packed_graph(graph, file);
    file.commit();
  } else {
    write_graph_table(graph, file);
  }
  if (!execution.on_note) return;
  execution.on_note(fmt::format("wrote {} to {}", counted(graph.edge_count(), "edge"), file.path()));
}

void write_gradients(const Graph& graph, std::span<const EdgeGradient> gradients, OutputFile& file,
                     const Execution& execution) {
  write_edges(
      file, {.texts = {"source", "label", "target"}, .numbers = {"gradient"}, .digits = Digits::six_significant},
      gradients.size(), [&](std::size_t row) { return graph.edge(gradients[row].edge); },
      [&](std::size_t row, const Edge&, Results& batch) { batch.numbers.push_back(gradients[row].value); });
  if (execution.on_note)
    execution.on_note(counted(gradients.size(), "edge has", "edges have") + " a gradient other than 0");
}

}  // namespace probpath
