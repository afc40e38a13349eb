// Columns in Apache Arrow's memory layout, read as the text that a file would hold.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/rows.hpp"

namespace probpath {

struct ArrowColumn {
  std::string format;  // As Arrow's C data interface spells types: "l", "g", "U", "tsn:UTC".
  std::size_t offset = 0;
  std::vector<const void*> buffers;  // The first marks the values that are there, and is null if all are.
  std::shared_ptr<const ArrowColumn> dictionary;
};

struct ArrowBatch {
  std::size_t rows = 0;
  std::vector<ArrowColumn> columns;
  std::shared_ptr<const void> owner;  // Of the buffers.
};

struct ArrowTable {
  std::string name;                // For messages.
  std::vector<std::string> names;  // Of the columns. Empty if they have none.
  std::size_t width = 0;
  std::uint64_t rows = 0;  // 0 if that is not known.
  std::function<std::optional<ArrowBatch>()> next_batch;
};

// Nulls and NaN are empty cells, truth values are "True" and "False", and times are the numbers that stand for them.
// A column of another type, such as lists, is empty, and an InputError once it is used.
std::shared_ptr<Rows> arrow_rows(ArrowTable table);

using CellText = std::array<char, 48>;

// The fewest digits that read back the same. 2.0 is "2", since pandas makes floats of whole numbers with gaps.
std::string_view number_cell(double value, CellText& text);

}  // namespace probpath
