// The links of the nodes at one end, arranged so that a node can walk to its neighbours and back to their other nodes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "classify/model/similarity.hpp"

namespace probpath {

// The nodes that have links are *ranked* by how many neighbours they have, and then by number. A *cell* stands for all
// the links between one node and one neighbour.
struct LinkMatrix {
  struct Cell {
    // For `agreement`, the commonest class. Otherwise the difference from the node's mean, in units of its largest.
    float value;
    float square;
    std::uint32_t rank;
  };

  // Places in `cells`: a node's own cell, and the first of the cells before it that are within reach.
  struct Window {
    std::uint32_t first;
    std::uint32_t own;
  };

  // The measure is not `automatic`.
  LinkMatrix(std::span<const Observation> links, std::size_t node_count, const Classes& classes,
             const SimilarityOptions& options);

  // In the order of the node's neighbours.
  std::span<const Window> row(std::uint32_t rank) const {
    return std::span(windows).subspan(row_starts[rank], row_starts[rank + 1] - row_starts[rank]);
  }

  std::vector<std::uint32_t> nodes;  // By rank.
  std::vector<Cell> cells;           // By neighbour, and then by rank.
  std::vector<Window> windows;
  std::vector<std::uint32_t> row_starts;
  // Only for `histogram`: each rank's counts by class, centred and of length 1 or 0, so that a dot product is a
  // correlation.
  std::vector<double> histograms;
};

}  // namespace probpath
