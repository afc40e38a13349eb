// The graph that paths are sought in: the links as certain edges, the similarity edges, and the user's own.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "classify/classes.hpp"
#include "classify/observation.hpp"
#include "classify/similarity.hpp"

namespace probpath {

constexpr std::string_view similarity_label(End end) { return end == End::source ? "sim_source" : "sim_target"; }

// The links' nodes and the edges of `extra`. Every graph made from it numbers its nodes as it does.
Graph make_base_graph(const Links& links, const Layout& layout, const std::optional<Graph>& extra);

// The ends of each link, in the order of the file, with the types of `layout`.
std::vector<Pair> find_ends(const Links& links, const Layout& layout, const Graph& graph);

// The links of one pair.
std::span<const Observation> links_between(std::span<const Observation> links, Pair pair);

// Has the label of every class and of every similarity asked for, even those with no edge.
Graph make_link_graph(const Graph& base, std::span<const Observation> links, const Classes& classes,
                      std::span<const SimilarityOptions> similarities);

}  // namespace probpath
