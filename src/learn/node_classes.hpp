// The graph of a model that classifies nodes.
#pragma once

#include "classify/train/training_data.hpp"

namespace probpath {

// The base graph with a certain edge from each training node to the node of its class.
Graph make_node_graph(const TrainingData& training);

// A node's class edge is hidden only from paths to that class. Throws InputError if the pattern could cross it and go
// on to another, since the node would then predict itself.
void check_classes_stay_hidden(const Graph& graph, const Pattern& pattern, Paths paths);

}  // namespace probpath
