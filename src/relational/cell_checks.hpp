#pragma once

#include "relational/contents.hpp"

namespace probpath::relational {

// Throws InputError for cells that could be read in two ways, and warns of text in a column of numbers and of a
// last row of totals. The table has rows.
void check_cells(const Table& table, const Execution& execution);

}  // namespace probpath::relational
