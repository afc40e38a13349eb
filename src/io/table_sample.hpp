// The first rows of a table, from which its separator, header and columns are told.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/column_names.hpp"
#include "io/fields.hpp"
#include "io/line_reader.hpp"
#include "io/table_spec.hpp"

namespace probpath {

inline constexpr std::size_t kSampleRows = 2000;

// All that is known of a table before it is read.
struct TableContext {
  TableKind kind;
  TableSpec spec;
  std::string file;  // For messages.
  ColumnNames names;
  // Whether the graph has a node of this name. It settles what the file alone leaves open.
  std::function<bool(std::string_view)> is_node;

  bool knows(std::string_view name) const { return is_node && is_node(name); }
  [[noreturn]] void fail(std::uint64_t line, std::string cause, std::string remedy) const;
  [[noreturn]] void fail_on_doubtful_header(std::uint64_t line, std::string_view text) const;
};

struct SampleRow {
  std::uint64_t line = 0;
  std::string_view text;
  std::vector<std::string> fields;
  std::size_t filled = 0;  // Fields up to the last that is not empty.
  bool after_gap = false;  // An empty row comes before it.

  std::string_view operator[](std::size_t column) const {
    return column < fields.size() ? std::string_view(fields[column]) : std::string_view();
  }
};

using SampleRows = std::span<const SampleRow>;
using Values = std::set<std::string_view>;

struct TableSample {
  Separator separator = Separator::blanks;
  std::uint64_t skipped_lines = 0;
  std::vector<SampleRow> rows;
  // The comments above the first row, without their signs. One may be the header.
  std::vector<SampleRow> comments;
  // Some id starts with a comment sign, so lines that start so are rows.
  bool has_marked_ids = false;
};

// Valid as long as the text of `lines` is.
TableSample sample_table(Lines lines, const TableContext& context);

// The number of columns that most rows have; `line` is set to such a row's.
std::size_t usual_width(SampleRows rows, std::uint64_t* line = nullptr);
Values distinct(SampleRows rows, std::size_t column);
// Whether it is a number between 0 and 1, and neither of those.
bool is_fraction(std::string_view text);
// Whether most rows have a number in this column.
bool holds_numbers(SampleRows rows, std::size_t column);
bool names_both_ends(std::span<const Role> roles);

}  // namespace probpath
