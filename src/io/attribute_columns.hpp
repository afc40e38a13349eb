#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/table_header.hpp"

namespace probpath {

struct AttributeColumns {
  std::vector<std::string> names;  // From `columns=` or the header, or else each column's number.
  // The ids are the `source`, and only a table of links has a `target`. Attributes are `unknown`.
  std::vector<Role> roles;
};

// Names the `width` columns of a table of attributes, and finds its ids. Throws InputError where that is left open.
AttributeColumns assign_attributes(const TableHeader& header, std::size_t width, const TableContext& context);

}  // namespace probpath
