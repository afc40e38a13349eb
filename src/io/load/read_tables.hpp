// Reading tables that may be frames.
#pragma once

#include <vector>

#include "io/columns/table_spec.hpp"
#include "probpath/tables.hpp"

namespace probpath {

Graph read_graph(std::vector<TableSpec> tables, const ReadOptions& options);
Links read_links(TableSpec table, const ReadOptions& options);

}  // namespace probpath
