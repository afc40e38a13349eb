// Writes a graph so that it reads back as it is: packed if the file's name ends in .pack, otherwise as a table.
#pragma once

#include <string>

#include "io/write/output_file.hpp"
#include "probpath/graph.hpp"

namespace probpath::cli {

// Throws InputError if the file cannot hold a graph.
void check_graph_output(const OutputFile& file);

// Commits the file. Returns a note that says what it holds.
std::string write_graph(const Graph& graph, OutputFile& file);

}  // namespace probpath::cli
