// Graphs and pairs that are the same on every machine. All edges are directed, and all nodes untyped.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "probpath/graph.hpp"

namespace probpath::bench {

// The shape of MovieLens 100K: 943 users give 1,682 films 100,000 ratings, the certain edges r1 to r5. Each user has
// `simU` edges to the 30 nearest in taste, and each film `simF` edges likewise.
Graph ratings_graph();

// 500 nodes, each with faint `sim` edges to its 200 nearest.
Graph dense_graph();

// Ten `a` edges a node, less a few repeats. Degrees follow a power law of exponent 3 (Chung and Lu's model), and
// probabilities are uniform up to 0.5.
Graph power_law_graph(std::size_t edges);

std::vector<Pair> uniform_pairs(const Graph& graph, std::size_t count);
// The ends of random edges.
std::vector<Pair> linked_pairs(const Graph& graph, std::size_t count);
// The ends of every edge whose label starts with `prefix`, in a random order.
std::vector<Pair> all_linked_pairs(const Graph& graph, std::string_view prefix);

}  // namespace probpath::bench
