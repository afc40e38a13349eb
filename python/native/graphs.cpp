#include <algorithm>
#include <ranges>

#include "graph/graph_builder.hpp"
#include "graph/graph_data.hpp"
#include "io/packed_graph.hpp"
#include "job.hpp"
#include "names.hpp"
#include "probpath/error.hpp"
#include "probpath/tables.hpp"

namespace probpath::python {
namespace {

using NodeHandle = GraphBuilder::NodeHandle;

// Some nodes, all of one type.
using Nodes = std::pair<Names, std::string>;

std::vector<NodeHandle> add_nodes(GraphBuilder& builder, const Nodes& nodes, const Execution& execution) {
  constexpr std::size_t kBatch = 1024;
  const auto& [names, type] = nodes;
  std::vector<NodeHandle> handles(names.size());
  std::vector<std::string_view> batch;
  for (std::size_t first = 0; first < names.size(); first += kBatch) {
    execution.on_progress(0);
    batch.clear();
    for (std::size_t row = first; row < std::min(first + kBatch, names.size()); ++row) batch.push_back(names[row]);
    builder.add_nodes(builder.add_type(type), batch, std::span(handles).subspan(first, batch.size()));
  }
  return handles;
}

// There is one label for all edges, or one for each. The probabilities are known to lie in [0, 1].
Graph from_columns(const Nodes& sources, const Nodes& targets, const Names& labels, const Column<double>& given,
                   const std::vector<Nodes>& more_nodes, const ReadOptions& options, const Control& control) {
  const std::size_t count = given.size();
  sources.first.expect(count);
  targets.first.expect(count);
  if (labels.size() != 1) labels.expect(count);
  return run(control, [=, probabilities = copy_of(given)](const Execution& execution) {
    GraphBuilder builder;
    builder.reserve_edges(count);
    for (const Nodes& nodes : more_nodes) add_nodes(builder, nodes, execution);
    const std::vector<NodeHandle> from = add_nodes(builder, sources, execution);
    const std::vector<NodeHandle> to = add_nodes(builder, targets, execution);
    GraphBuilder::LabelHandle label{};
    if (labels.size() == 1) label = builder.add_label(labels[0]);
    for (std::size_t edge = 0; edge < count; ++edge) {
      if (labels.size() != 1) label = builder.add_label(labels[edge]);
      builder.add_edge(from[edge], label, to[edge], probabilities[edge], options.undirected);
    }
    return std::move(builder).build(options.duplicates).graph;
  });
}

Graph read_tables(const std::vector<std::string>& tables, ReadOptions options, const Control& control) {
  return run(control, [=](const Execution& execution) mutable {
    options.memory = execution.memory;
    options.on_note = execution.on_note;
    options.on_progress = execution.on_progress;
    return read_graph(tables, options);
  });
}

Graph join_graphs(const std::vector<Graph>& graphs, const ReadOptions& options, const Control& control) {
  return run(control, [=](const Execution&) {
    GraphBuilder builder;
    for (const Graph& graph : graphs) builder.add_graph(graph);
    return std::move(builder).build(options.duplicates).graph;
  });
}

void save(const Graph& graph, const std::string& path) {
  OutputFile file(path);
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
    if (topology.labels[layer.label] != label) continue;
    std::pair wanted(pair.source, pair.target);
    if (layer.undirected && wanted.first > wanted.second) std::swap(wanted.first, wanted.second);
    const auto all = std::views::iota(layer.first_edge, layer.first_edge + layer.edge_count);
    const auto found = std::ranges::lower_bound(all, wanted, {}, ends_of);
    if (found != all.end() && ends_of(*found) == wanted) return *found;
  }
  return -1;
}

nb::object find_edges(const Graph& graph, const Pairs& pairs, const Names& labels, const Control& control) {
  if (labels.size() != 1) labels.expect(pairs.all.size());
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
      .def_static("from_columns", from_columns)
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
