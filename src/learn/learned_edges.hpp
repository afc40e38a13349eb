// Which edges are learned, and where they start.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "learn/task.hpp"

namespace probpath {

// Has the same nodes, and keeps the edges that `graph` has.
Graph add_connections(const Graph& graph, std::span<const Connection> connections, const Execution& execution);

// Sorted, each once. Throws InputError if there is none, or one that is asked for cannot be learned.
std::vector<std::string> learned_labels(const Task& task, const LearnOptions& options);

struct EdgeRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Empty if the graph has none.
EdgeRange edges_of(const Graph& graph, std::string_view label);

// The graph with the probabilities that learning starts from.
Graph starting_graph(const Graph& graph, std::span<const std::string> labels, const LearnOptions& options);

}  // namespace probpath
