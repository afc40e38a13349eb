#include <fmt/format.h>
#include <nanobind/stl/variant.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

#include "cli/graph_output.hpp"
#include "graph/graph_builder.hpp"
#include "graph/graph_data.hpp"
#include "io/load/read_tables.hpp"
#include "io/load/table_reader.hpp"
#include "io/store/packed_graph.hpp"
#include "io/write/file_endings.hpp"
#include "job.hpp"
#include "probpath/error.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"
#include "table.hpp"

namespace probpath::python {
namespace {

using NodeHandle = GraphBuilder::NodeHandle;
using Numbers = Column<std::int64_t>;

std::vector<NodeHandle> add_nodes(GraphBuilder& builder, const auto& numbers, const std::string& type,
                                  const Execution& execution) {
  constexpr std::size_t kBatch = 1024;
  std::vector<NodeHandle> handles(std::ranges::size(numbers));
  std::vector<CellText> texts(kBatch);
  std::vector<std::string_view> batch;
  for (std::size_t first = 0; first < handles.size(); first += kBatch) {
    execution.on_progress(0);
    batch.clear();
    for (std::size_t row = first; row < std::min(first + kBatch, handles.size()); ++row) {
      char* text = texts[row - first].data();
      batch.emplace_back(text, std::to_chars(text, text + sizeof(CellText), numbers[row]).ptr);
    }
    builder.add_nodes(builder.add_type(type), batch, std::span(handles).subspan(first, batch.size()));
  }
  return handles;
}

// The columns are known to be equally long, and the probabilities to lie in [0, 1].
Graph of_numbers(const Numbers& sources, const Numbers& targets, const std::variant<std::string, Numbers>& labels,
                 const Column<double>& given, std::pair<std::uint32_t, std::uint32_t> shape, const ReadOptions& options,
                 const Control& control) {
  const auto* one = std::get_if<std::string>(&labels);
  if (one != nullptr && one->empty()) throw InputError({.cause = "the label is empty"});
  return run(control,
             [ends = std::array{copy_of(sources), copy_of(targets)}, probabilities = copy_of(given), shape, options,
              label_name = one != nullptr ? composed(*one) : "",
              label_numbers = one != nullptr ? std::vector<std::int64_t>()
                                             : copy_of(std::get<Numbers>(labels))](const Execution& execution) {
               GraphBuilder builder;
               builder.reserve_edges(probabilities.size());
               add_nodes(builder, std::views::iota(0U, shape.first), options.layout.source_type, execution);
               add_nodes(builder, std::views::iota(0U, shape.second), options.layout.target_type, execution);
               const std::vector<NodeHandle> from = add_nodes(builder, ends[0], options.layout.source_type, execution);
               const std::vector<NodeHandle> to = add_nodes(builder, ends[1], options.layout.target_type, execution);
               GraphBuilder::LabelHandle label{};
               if (!label_name.empty()) label = builder.add_label(label_name);
               for (std::size_t edge = 0; edge < probabilities.size(); ++edge) {
                 if (label_name.empty()) label = builder.add_label(fmt::format_int(label_numbers[edge]).c_str());
                 builder.add_edge(from[edge], label, to[edge], probabilities[edge], options.undirected);
               }
               return std::move(builder).build(options.duplicates).graph;
             });
}

Graph read_tables(const std::vector<Table>& tables, ReadOptions options, const Control& control) {
  return run(control, [=](const Execution& execution) mutable {
    options.memory = execution.memory;
    options.on_note = execution.on_note;
    options.on_progress = execution.on_progress;
    std::vector<TableSpec> specs;
    for (const Table& table : tables) specs.push_back(table.spec(TableKind::graph));
    try {
      return read_graph(std::move(specs), options);
    } catch (const EmptyTable&) {
      // Unlike a file, a frame cannot have been cut short.
      if (!tables.back().frame) throw;
      return GraphBuilder().build(options.duplicates).graph;
    }
  });
}

// `nodes` have no type, and need have no edges.
Graph join_graphs(const std::vector<Graph>& graphs, const std::vector<std::string>& nodes, const ReadOptions& options,
                  const Control& control) {
  return run(control, [=](const Execution&) {
    GraphBuilder builder;
    for (const Graph& graph : graphs) builder.add_graph(graph);
    for (const std::string& node : nodes) builder.add_node(builder.add_type(""), composed(node));
    return std::move(builder).build(options.duplicates).graph;
  });
}

void save(const Graph& graph, const std::string& path) {
  OutputFile file(path);
  const std::string name = lower_case(path);
  if (name.ends_with(".parquet") || name.ends_with(".csv") || name.ends_with(".tsv")) {
    cli::write_graph(graph, file);
    return;
  }
  check_ending(path, {".pack"}, "a graph", "use .pack, .parquet, .csv or .tsv");
  write_packed_graph(graph, file);
  file.commit();
}

// The names of all nodes, and their types.
nb::tuple nodes(const Graph& graph) {
  nb::list names;
  nb::list types;
  const NodeTable& table = GraphData::of(graph).topology->nodes;
  for (std::size_t type = 0; type < table.types.size(); ++type) {
    const nb::object type_name = nb::cast(table.types[type]);
    for (std::uint32_t node = table.type_starts[type]; node < table.type_starts[type + 1]; ++node) {
      names.append(table.node(node).name);
      types.append(type_name);
    }
  }
  return nb::make_tuple(names, types);
}

// The numbers of each edge's ends, and for each run of edges its label, whether it is undirected and its length.
nb::tuple edges(const Graph& graph) {
  const Topology& topology = *GraphData::of(graph).topology;
  nb::list layers;
  for (const Layer& layer : topology.layers)
    layers.append(nb::make_tuple(topology.labels[layer.label], layer.undirected, layer.edge_count));
  return nb::make_tuple(to_array(std::vector(topology.sources.begin(), topology.sources.end())),
                        to_array(std::vector(topology.targets.begin(), topology.targets.end())), layers);
}

std::int64_t find_edge(const Topology& topology, Pair pair, std::string_view label) {
  const auto ends_of = [&](std::uint32_t edge) {
    return std::pair(NodeId{topology.sources[edge]}, NodeId{topology.targets[edge]});
  };
  for (const Layer& layer : topology.layers) {
    if (!is_same_text(topology.labels[layer.label], label)) continue;
    std::pair wanted(pair.source, pair.target);
    if (layer.undirected && wanted.first > wanted.second) std::swap(wanted.first, wanted.second);
    const auto all = std::views::iota(layer.first_edge, layer.first_edge + layer.edge_count);
    const auto found = std::ranges::lower_bound(all, wanted, {}, ends_of);
    if (found != all.end() && ends_of(*found) == wanted) return *found;
  }
  return -1;
}

// There is one label for all pairs, or one for each.
nb::object find_edges(const Graph& graph, const Pairs& pairs, const std::vector<std::string>& labels,
                      const Control& control) {
  return to_array(run(control, [=](const Execution&) {
    std::vector<std::int64_t> places(pairs.all.size());
    for (std::size_t row = 0; row < places.size(); ++row)
      places[row] = find_edge(*GraphData::of(graph).topology, pairs.all[row], labels[labels.size() == 1 ? 0 : row]);
    return places;
  }));
}

}  // namespace

void bind_graphs(nb::module_& module) {
  nb::class_<Graph>(module, "Graph")
      .def_static("of_numbers", of_numbers)
      .def_static("read", read_tables)
      .def_static("join", join_graphs)
      .def("save", save, nb::call_guard<Unlocked>())
      .def_prop_ro("node_count", &Graph::node_count)
      .def_prop_ro("edge_count", &Graph::edge_count)
      .def_prop_ro("labels",
                   [](const Graph& graph) { return std::vector(graph.labels().begin(), graph.labels().end()); })
      .def("nodes", nodes)
      .def("edges", edges)
      .def("find_edges", find_edges)
      .def("node_name", [](const Graph& graph, std::uint32_t node) { return graph.node(NodeId{node}).name; })
      .def("probabilities",
           [](const Graph& graph) {
             static constexpr double kNowhere = 0;
             return nb::ndarray<nb::numpy, const double>(
                 graph.edge_count() == 0 ? &kNowhere : graph.probabilities().data(), {graph.edge_count()},
                 nb::find(graph));
           })
      .def("with_probabilities", [](const Graph& graph, const Column<double>& probabilities) {
        return graph.with_probabilities(copy_of(probabilities));
      });
}

}  // namespace probpath::python
