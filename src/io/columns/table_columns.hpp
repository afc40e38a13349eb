#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "io/columns/layouts.hpp"

namespace probpath {

// The role of each of `width` columns: from `columns=`, their names, an earlier table's layout or the layout that the
// rows fit, in that order. `names` is empty if there is no header. Throws InputError where it is left open.
std::vector<Role> assign_columns(const std::vector<std::string>& names, std::size_t width, const TableContext& context,
                                 const std::function<Survey()>& survey);

// The same for a table of attributes, which are `unknown`. Its ids are the `source`, and only a table of links has a
// `target`. It fills in `names`, from `columns=` or else with each column's number.
std::vector<Role> assign_attributes(std::vector<std::string>& names, std::size_t width, bool may_be_numbered,
                                    const TableContext& context);

}  // namespace probpath
