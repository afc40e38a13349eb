// Joins each node to the nodes that link most like it.
//
// There is no all-pairs matrix: a node's scores build up in one sparse accumulator as it walks to each of its
// neighbours and back to their other neighbours, its *peers*.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "classify/model/classes.hpp"
#include "classify/model/observation.hpp"
#include "graph/derived_graphs.hpp"

namespace probpath {

enum class End : std::uint8_t { source, target };

struct SimilarityOptions {
  End end = End::source;
  Similarity measure = Similarity::automatic;
  std::uint32_t neighbours = 30;
  // A popular neighbour lines up its nodes by their numbers of links, and only those within this many places of each
  // other count it as common. That bounds the work at twice this many steps a link.
  std::uint32_t reach = 1000;
  bool twins = false;  // Whether `twin_edges` are built as well.
};

// Less than this is rounding error.
inline constexpr double kNegligibleScore = 1e-7;

// The edges from each node to its best peers with a positive score, ties going to the lower number; sorted, each once.
// They are undirected, with source < target. Repeated links count as one, with their mean value and their commonest
// class.
std::vector<NumberedEdge> similarity_edges(std::span<const Observation> links, std::size_t node_count,
                                           const Classes& classes, const SimilarityOptions& options);

// Those edges, weakened the more the further they fall short of the best that their ends have. Where nodes have many
// links, the few most like one say more than thirty whose scores are only a little lower.
std::vector<NumberedEdge> twin_edges(std::span<const NumberedEdge> edges, std::size_t node_count);

}  // namespace probpath
