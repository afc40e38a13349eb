// The graph that paths are sought in: the links as certain edges, the similarity edges, and the user's own.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "classify/model/model.hpp"

namespace probpath {

constexpr std::string_view similarity_label(End end) { return end == End::source ? "sim_source" : "sim_target"; }
constexpr std::string_view twin_label(End end) { return end == End::source ? "twin_source" : "twin_target"; }

constexpr bool is_similarity_label(std::string_view label) {
  return label == similarity_label(End::source) || label == similarity_label(End::target) ||
         label == twin_label(End::source) || label == twin_label(End::target);
}

// Whether the examples are nodes with their classes. Such a node is both ends of its Pair and its Observation.
bool classifies_nodes(const Layout& layout);

// Where nodes are classified: the type of the nodes that stand for the classes, and the label of the edges to them.
inline constexpr std::string_view kClassWord = "class";

// The links' nodes and the edges of `extra`; and where nodes are classified, a node for each class. Every graph made
// from it numbers its nodes as it does.
Graph make_base_graph(const Links& links, const Layout& layout, const std::optional<Graph>& extra,
                      const Classes& classes);

// The ends of each link, in the order of the file, with the types of `layout`.
std::vector<Pair> find_ends(const Links& links, const Layout& layout, const Graph& graph);

// The links of one pair.
std::span<const Observation> links_between(std::span<const Observation> links, Pair pair);

// Adds the reverse of each of these sorted links, unless it is there: a link that is listed both ways is one link.
void add_reverses(std::vector<Observation>& links);

// Whether the graph has an end of any of the links.
bool meets_graph(const Links& links, const Layout& layout, const Graph& graph);

// Marks the edges that were built for `similarities`, for `without_edges`.
std::vector<bool> built_similarity_edges(const Graph& graph, std::span<const SimilarityOptions> similarities);

// Has the label of every class and of every similarity asked for, even those with no edge.
Graph make_link_graph(const FeatureSpec& spec, const Graph& base, std::span<const Observation> links,
                      std::span<const SimilarityOptions> similarities);

}  // namespace probpath
