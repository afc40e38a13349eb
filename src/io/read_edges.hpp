// The two halves of read_graph, for callers that add edges of their own in between.
#pragma once

#include <string>

#include "graph/graph_builder.hpp"
#include "probpath/tables.hpp"

namespace probpath {

// Adds the edges of a graph table or a packed graph. `options.layout` gives the types of the ends where the table has
// no `from=` or `to=`.
void read_edges(const std::string& table, GraphBuilder& builder, const ReadOptions& options);

// Builds the graph under `options.duplicates`, and notes how many repeats were merged.
Graph finish_graph(GraphBuilder&& builder, const ReadOptions& options);

}  // namespace probpath
