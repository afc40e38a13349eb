#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/columns/table_spec.hpp"
#include "probpath/relational.hpp"

namespace probpath::relational {

// Sources whose tables may be frames.
struct TableSources {
  std::vector<TableSpec> tables;
  std::vector<TableSpec> words;
  std::optional<Graph> graph;
  std::vector<std::string> expected_columns;
};

Data read_data(const TableSources& sources, const Execution& execution);

}  // namespace probpath::relational
