#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "io/columns/table_context.hpp"
#include "io/text/line_reader.hpp"

namespace probpath {

// How a text file is cut into rows, as its first lines show.
struct TextShape {
  Separator separator = Separator::blanks;
  std::size_t width = 0;            // 0 if the lines hold no row.
  std::vector<std::string> header;  // Empty if there is none.
  std::uint64_t last_skipped = 0;   // The line after which the rows start.
  std::uint64_t model_line = 0;     // One with the right number of fields.
  std::size_t title_rows = 0;
  bool has_marked_ids = false;  // Some id starts with a comment sign, so lines that start so are rows.
  bool has_named_ids = false;   // Some id is a name such as "source", so a row of such names is no second header.
  std::vector<bool> holds_numbers;
  // The first row, if it is taken for data only until the end of the table shows that none of its names comes again.
  std::vector<std::string> may_be_header;
};

// Throws InputError where the lines leave it open.
TextShape find_shape(Lines lines, const TableContext& context);

}  // namespace probpath
