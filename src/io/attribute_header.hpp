// Tells a header from a row in a table of attributes, whose columns have names that no list of synonyms could know.
#pragma once

#include "io/table_sample.hpp"

namespace probpath {

// Whether the row names the ids, the ends of links, or a column that an option or the caller asks for.
bool names_attributes(const SampleRow& row, SampleRows below, const TableContext& context);

// For a row with no such name: whether its cells are unlike those below. Throws InputError if they do not tell.
bool is_unlike_attributes(const SampleRow& row, SampleRows below, const TableContext& context);

}  // namespace probpath
