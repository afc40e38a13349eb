#include "classify/model/link_graph.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <optional>
#include <utility>

#include "graph/graph_builder.hpp"
#include "graph/graph_data.hpp"
#include "io/columns/column_names.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

// In a ranking, many paths must count for more than one, and a path through a hub for less than one through a quiet
// node. So a link's edge gets a lower probability the more links of its class its ends have.
Graph with_hubs_discounted(const Graph& graph, const FeatureSpec& spec, const Graph& base,
                           std::span<const Observation> links) {
  const Topology& topology = *GraphData::of(graph).topology;
  const std::vector<std::string>& names = spec.classes.names;
  std::vector<double> probabilities(graph.probabilities().begin(), graph.probabilities().end());
  const auto is_link = [&](const Observation& link) { return std::binary_search(links.begin(), links.end(), link); };
  for (const Layer& layer : topology.layers) {
    const auto name = std::ranges::find(names, topology.labels[layer.label]);
    if (name == names.end() || layer.undirected != spec.layout.undirected) continue;
    const std::uint32_t end = layer.first_edge + layer.edge_count;
    std::vector<double> sent(graph.node_count());
    std::vector<double> received(graph.node_count());
    for (std::uint32_t edge = layer.first_edge; edge < end; ++edge) {
      ++sent[topology.sources[edge]];
      ++received[topology.targets[edge]];
    }
    if (layer.undirected) {
      std::ranges::transform(sent, received, sent.begin(), std::plus{});
      received = sent;
    }
    for (std::uint32_t edge = layer.first_edge; edge < end; ++edge) {
      const Observation link{topology.sources[edge], topology.targets[edge],
                             static_cast<std::uint32_t>(name - names.begin())};
      const bool is_users_own =
          base.edge_count() != 0 && !is_link(link) && !(layer.undirected && is_link(link.reversed()));
      if (is_users_own) continue;
      // With a square root, paths in a dense graph would be too unlikely for a thousand worlds to tell apart.
      probabilities[edge] = spec.link_probability / std::sqrt(std::sqrt(sent[link.source] * received[link.target]));
    }
  }
  return graph.with_probabilities(std::move(probabilities));
}

}  // namespace

bool classifies_nodes(const Layout& layout) { return has_class_as_target(layout.columns); }

Graph make_base_graph(const Links& links, const Layout& layout, const std::optional<Graph>& extra,
                      const Classes& classes) {
  GraphBuilder builder;
  if (extra) builder.add_graph(*extra);
  const auto add_ends = [&](GraphBuilder::TypeHandle type, std::uint32_t Link::* end) {
    std::vector<bool> added(links.names.size());
    for (const Link& link : links.rows) {
      if (!added[link.*end]) builder.add_node(type, links.names[link.*end]);
      added[link.*end] = true;
    }
  };
  add_ends(builder.add_type(layout.source_type), &Link::source);
  if (classifies_nodes(layout)) {
    for (const std::string& name : classes.names) builder.add_node(builder.add_type(kClassWord), name);
  } else {
    add_ends(builder.add_type(layout.target_type), &Link::target);
  }
  return std::move(builder).build(Duplicates::error).graph;
}

std::vector<Pair> find_ends(const Links& links, const Layout& layout, const Graph& graph) {
  std::vector<Pair> by_name;
  by_name.reserve(links.names.size());
  for (const std::string& name : links.names) {
    by_name.push_back({graph.find(name, layout.source_type), graph.find(name, layout.target_type)});
  }
  std::vector<Pair> pairs;
  pairs.reserve(links.rows.size());
  for (const Link& link : links.rows) pairs.push_back({by_name[link.source].source, by_name[link.target].target});
  if (classifies_nodes(layout)) {
    for (Pair& pair : pairs) pair.target = pair.source;
  }
  return pairs;
}

std::span<const Observation> links_between(std::span<const Observation> links, Pair pair) {
  const auto ends = [](const Observation& link) { return std::pair(NodeId{link.source}, NodeId{link.target}); };
  const auto found = std::ranges::equal_range(links, std::pair(pair.source, pair.target), {}, ends);
  return {found.begin(), found.end()};
}

void add_reverses(std::vector<Observation>& links) {
  std::vector<Observation> reverses(links.size());
  std::ranges::transform(links, reverses.begin(), &Observation::reversed);
  std::sort(reverses.begin(), reverses.end());
  std::vector<Observation> both;
  std::set_union(links.begin(), links.end(), reverses.begin(), reverses.end(), std::back_inserter(both));
  links = std::move(both);
}

bool meets_graph(const Links& links, const Layout& layout, const Graph& graph) {
  return std::ranges::any_of(find_ends(links, layout, graph),
                             [](Pair pair) { return pair.source != kUnknownNode || pair.target != kUnknownNode; });
}

std::vector<bool> built_similarity_edges(const Graph& graph, std::span<const SimilarityOptions> similarities) {
  const Topology& topology = *GraphData::of(graph).topology;
  std::vector<bool> built(graph.edge_count());
  for (const Layer& layer : topology.layers) {
    const std::string& label = topology.labels[layer.label];
    const auto builds_it = [&](const SimilarityOptions& made) {
      return label == similarity_label(made.end) || (made.twins && label == twin_label(made.end));
    };
    if (std::ranges::any_of(similarities, builds_it))
      std::fill_n(built.begin() + layer.first_edge, layer.edge_count, true);
  }
  return built;
}

Graph make_link_graph(const FeatureSpec& spec, const Graph& base, std::span<const Observation> links,
                      std::span<const SimilarityOptions> similarities) {
  const Classes& classes = spec.classes;
  const bool undirected = spec.layout.undirected;
  std::vector<NewLayer> layers;
  for (const std::string& name : classes.names) layers.push_back({.label = name, .undirected = undirected});
  std::vector<std::size_t> places;
  for (const SimilarityOptions& options : similarities) {
    places.push_back(layers.size());
    layers.push_back({.label = std::string(similarity_label(options.end)), .undirected = true});
    if (options.twins) layers.push_back({.label = std::string(twin_label(options.end)), .undirected = true});
  }
  parallel_for(similarities.size(), 1, [&](std::size_t nth, std::size_t) {
    std::vector<NumberedEdge>& edges = layers[places[nth]].edges;
    edges = similarity_edges(links, base.node_count(), classes, similarities[nth]);
    if (similarities[nth].twins) layers[places[nth] + 1].edges = twin_edges(edges, base.node_count());
  });
  for (Observation link : links) {
    if (undirected && link.target < link.source) link = link.reversed();
    layers[link.class_index].edges.push_back({link.source, link.target, spec.link_probability});
  }
  if (undirected) {
    for (NewLayer& layer : std::span(layers).first(classes.size())) std::sort(layer.edges.begin(), layer.edges.end());
  }
  const Graph graph = with_layers(base, std::move(layers));
  return spec.ranks ? with_hubs_discounted(graph, spec, base, links) : graph;
}

}  // namespace probpath
