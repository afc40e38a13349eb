#include "classify/link_graph.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "graph/graph_builder.hpp"
#include "io/column_names.hpp"

namespace probpath {

bool is_built_similarity(std::span<const SimilarityOptions> similarities, std::string_view label) {
  return std::ranges::any_of(similarities, [&](const SimilarityOptions& made) {
    return label == similarity_label(made.end) || (made.twins && label == twin_label(made.end));
  });
}

bool classifies_nodes(const Layout& layout) { return has_class_as_target(layout.columns); }

Graph make_base_graph(const Links& links, const Layout& layout, const std::optional<Graph>& extra,
                      const Classes& classes) {
  GraphBuilder builder;
  if (extra) builder.add_graph(*extra);
  const auto source_type = builder.add_type(layout.source_type);
  for (const Link& link : links.rows) builder.add_node(source_type, links.names[link.source]);
  if (classifies_nodes(layout)) {
    for (const std::string& name : classes.names) builder.add_node(builder.add_type(kClassWord), name);
  } else {
    const auto target_type = builder.add_type(layout.target_type);
    for (const Link& link : links.rows) builder.add_node(target_type, links.names[link.target]);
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

Graph make_link_graph(const Graph& base, std::span<const Observation> links, const Classes& classes,
                      std::span<const SimilarityOptions> similarities, double link_probability) {
  GraphBuilder builder;
  builder.add_graph(base);
  std::vector<GraphBuilder::NodeHandle> nodes(base.node_count());
  for (std::uint32_t id = 0; id < nodes.size(); ++id) {
    const Node node = base.node(NodeId{id});
    nodes[id] = builder.add_node(builder.add_type(node.type), node.name);
  }

  std::vector<GraphBuilder::LabelHandle> labels(classes.size());
  std::ranges::transform(classes.names, labels.begin(),
                         [&](const std::string& name) { return builder.add_label(name); });
  for (const Observation& link : links) {
    builder.add_edge(nodes[link.source], labels[link.class_index], nodes[link.target], link_probability);
  }

  const auto add_edges = [&](std::string_view name, std::span<const SimilarityEdge> edges) {
    const auto label = builder.add_label(name);
    for (const SimilarityEdge& edge : edges) {
      builder.add_edge(nodes[edge.first], label, nodes[edge.second], edge.probability, /*undirected=*/true);
    }
  };
  for (const SimilarityOptions& options : similarities) {
    const std::vector<SimilarityEdge> edges = similarity_edges(links, nodes.size(), classes, options);
    add_edges(similarity_label(options.end), edges);
    if (options.twins) add_edges(twin_label(options.end), twin_edges(edges, nodes.size()));
  }
  return std::move(builder).build(Duplicates::max).graph;
}

}  // namespace probpath
