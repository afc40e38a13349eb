#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace probpath {

// The rows of a table as text, whether they come from a text file, a Parquet file or a frame.
class Rows {
 public:
  virtual ~Rows() = default;

  // Moves to the next row. Throws InputError for one that cannot be read.
  virtual bool next() = 0;
  // 0 if that is not known.
  virtual double share_read() const = 0;
  // Says that a column's values matter. `next` may then refuse one that it would have left empty, or an inexact id.
  virtual void use(std::size_t /*column*/, bool /*as_id*/) {}

  // Of the columns. Empty if they have none.
  std::vector<std::string> names;
  std::size_t width = 0;

  // These are valid until `next`. There are `width` cells, and a missing value is an empty one.
  std::span<const std::string_view> cells;
  std::uint64_t line = 0;  // From 1. Outside a text file, the row's number.
  std::string_view text;   // The row as it was typed. Empty outside a text file.
  bool is_plain = false;   // It is known to be one line of ASCII.
};

}  // namespace probpath
