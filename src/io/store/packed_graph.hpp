// A graph as a stored file whose arrays are used where they lie, so that opening it takes no parsing and no copy.
#pragma once

#include <cstddef>
#include <string>

#include "probpath/output.hpp"
#include "probpath/tables.hpp"

namespace probpath {

// Throws InputError if the file is damaged, of another kind or of a newer version.
Graph open_packed_graph(const std::string& path);

// The caller commits the file.
void write_packed_graph(const Graph& graph, OutputFile& file);

// The memory that writing takes, the graph included.
std::size_t bytes_to_pack(const Graph& graph);

}  // namespace probpath
