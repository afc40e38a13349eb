// A graph as a stored file whose arrays are used where they lie, so that opening it takes no parsing and no copy.
#pragma once

#include <cstddef>
#include <string>

#include "io/write/output_file.hpp"
#include "probpath/graph.hpp"

namespace probpath {

// Whether `path` is a plain file that starts as probpath's stored files do. It may yet be damaged or of another kind.
bool is_packed_graph(const std::string& path);

// Throws InputError if the file is damaged, of another kind or of a newer version.
Graph open_packed_graph(const std::string& path);

// The caller commits the file.
void write_packed_graph(const Graph& graph, OutputFile& file);

// The memory that writing takes, the graph included.
std::size_t bytes_to_pack(const Graph& graph);

}  // namespace probpath
