#pragma once

#include <cstddef>
#include <vector>

#include "io/table_header.hpp"

namespace probpath {

// The role of each of `width` columns: from `columns=`, the header, an earlier table's layout or the values, in that
// order. Throws InputError for a table that fits no rule.
std::vector<Role> assign_columns(const TableHeader& header, std::size_t width, const TableContext& context);

}  // namespace probpath
