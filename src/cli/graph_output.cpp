#include "cli/graph_output.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/packed_graph.hpp"
#include "io/result_writer.hpp"
#include "io/text.hpp"
#include "probpath/error.hpp"

namespace probpath::cli {
namespace {

bool is_packed(const OutputFile& file) { return lower_case(file.path()).ends_with(".pack"); }

std::string table_options(const Edge& edge) {
  std::string options;
  if (!edge.source.type.empty()) options += fmt::format(",from={}", edge.source.type);
  if (!edge.target.type.empty()) options += fmt::format(",to={}", edge.target.type);
  return edge.undirected ? options + ",undirected" : options;
}

void write_table(const Graph& graph, OutputFile& file) {
  constexpr std::size_t kBatch = 65536;
  ResultWriter writer(file,
                      {.texts = {"source", "label", "target"}, .numbers = {"probability"}, .digits = Digits::exact});
  for (std::size_t first = 0; first < graph.edge_count(); first += kBatch) {
    const std::size_t count = std::min(kBatch, graph.edge_count() - first);
    TextColumn sources;
    TextColumn labels;
    TextColumn targets;
    for (std::size_t index = first; index < first + count; ++index) {
      const Edge edge = graph.edge(index);
      sources.push_back(edge.source.name);
      labels.push_back(edge.label);
      targets.push_back(edge.target.name);
    }
    writer.write({{&sources, &labels, &targets}}, graph.probabilities().subspan(first, count));
  }
  writer.commit();
}

}  // namespace

void check_graph_output(const Graph& graph, const OutputFile& file) {
  if (is_packed(file)) return;
  check_result_file(file);
  check_holds_names(file, "which edge each belongs to");
  for (std::size_t index = 1; index < graph.edge_count(); ++index) {
    const Edge before = graph.edge(index - 1);
    const Edge edge = graph.edge(index);
    if (edge.source.type == before.source.type && edge.target.type == before.target.type &&
        edge.undirected == before.undirected) {
      continue;
    }
    throw InputError(
        {.cause = fmt::format("one table cannot hold edges labelled {} and {}, which differ in direction or "
                              "in the types of their ends",
                              quote(before.label), quote(edge.label)),
         .remedy = "give -o a name that ends in .pack, or export one --label at a time"});
  }
}

std::string write_graph(const Graph& graph, OutputFile& file) {
  check_graph_output(graph, file);
  std::string note = fmt::format("wrote {} to {}", counted(graph.edge_count(), "edge"), file.path());
  if (is_packed(file)) {
    write_packed_graph(graph, file);
    file.commit();
    return note;
  }
  write_table(graph, file);
  const std::string options = graph.edge_count() == 0 ? "" : table_options(graph.edge(0));
  return options.empty() ? note : fmt::format("{}; read them with the table options {}", note, options.substr(1));
}

}  // namespace probpath::cli
