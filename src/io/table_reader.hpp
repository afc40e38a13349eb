#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/column_names.hpp"
#include "io/fields.hpp"
#include "io/line_reader.hpp"
#include "io/row_filter.hpp"
#include "io/table_header.hpp"
#include "io/table_sample.hpp"
#include "probpath/error.hpp"
#include "probpath/tables.hpp"
#include "support/memory.hpp"

namespace probpath {

// A table with no rows of data.
class EmptyTable : public InputError {
 public:
  using InputError::InputError;
};

// The one reader of all tables: tells the separator, header and columns from the first rows, then streams the rest.
// Every fault is an InputError with its file and line.
class TableReader {
 public:
  TableReader(TableSpec spec, TableKind kind, const Layout& earlier,
              std::function<bool(std::string_view)> is_node = {});

  // Moves to the next row of data that `where=` keeps.
  bool next();
  // For a table that is held whole: `next` then throws MemoryShortfall once the rows outgrow this budget.
  void hold_in(std::size_t memory) { budget_ = memory_budget(memory); }

  bool has(Role role) const { return place(role) != kAbsent; }
  // The row's value in a column that the table has. Never empty, and valid until `next`.
  std::string_view operator[](Role role) const {
    const std::string_view value = fields_[place(role)];
    if (value.empty() || spans_lines_) [[unlikely]] {
      check_value(role, value);
    }
    return value;
  }

  // That value as a number, or NaN if it is none. Throws InputError if its comma may as well group thousands.
  double number(Role role) const;

  // The row as it stands in the file, and all its fields. Valid until `next`.
  std::string_view text() const { return text_; }
  std::span<const std::string_view> fields() const { return fields_.all().first(roles_.size()); }
  // The place in `fields` of a column that the table has.
  std::size_t place(Role role) const { return places_[static_cast<std::size_t>(role)]; }
  // The same by name or number. Throws InputError, which quotes `asker`.
  std::size_t place(std::string_view column, std::string_view asker) const {
    return find_column(column, names_, roles_.size(), asker, context_);
  }
  Role role(std::size_t column) const { return roles_[column]; }
  // Those of the header, if there is one. Attributes always have names: see attribute_columns.hpp.
  const std::vector<std::string>& names() const { return names_; }
  Holds holds(std::size_t column) const;
  bool starts_with_numbers(Role role) const { return holds_numbers_[place(role)]; }
  // If edges have no probability, or pairs no weight, and numbers are ignored that no name or option tells it to.
  std::optional<std::string> warning_of_ignored_numbers() const;
  // For TableKind::any: throws InputError if the first row, which is taken for data, could be a header.
  void refuse_doubtful_header() const;
  // For graphs and links, after the last row: a warning if one that was read as data could be a header.
  std::optional<std::string> warning_of_header() const;
  // The comments above the first row, in lower case and without their signs.
  const std::vector<std::string>& comments() const { return comments_; }

  std::uint64_t line() const { return line_; }
  std::uint64_t rows() const { return rows_; }
  double share_read() const { return lines_.share_read(); }
  const std::string& file() const { return context_.file; }
  const TableSpec& spec() const { return context_.spec; }
  bool has_header() const { return !header_.empty(); }
  Separator separator() const { return separator_; }
  // For TableKind::any: the lines after those of `skip=`, up to and with the header.
  const std::string& heading() const { return heading_; }
  // The table options that would leave nothing to be worked out from the rows.
  std::string shape() const;
  // The columns, and the types of the ends.
  const Layout& layout() const { return layout_; }

  // "FILE: <contents>; columns source, target, _ (no header)".
  std::string describe(std::string_view contents) const;
  [[noreturn]] void fail(std::string cause, std::string remedy) const;

 private:
  static constexpr std::size_t kAbsent = SIZE_MAX;

  void refuse_matrix_sizes();
  void learn_shape();
  void learn_columns(const TableHeader& header, std::size_t width);
  bool is_comment(std::string_view text);
  bool is_comment_in_cell() const;
  bool fits_table() const;
  bool repeats_header() const;
  bool names_ends() const;
  std::optional<std::size_t> find_ignored_numbers(SampleRows rows) const;
  void settle_doubt();
  void count_as_held();
  std::string_view name_of(Role role) const;
  std::string describe_column(std::size_t column) const;
  std::string title_remedy() const;
  void check_value(Role role, std::string_view value) const;
  [[noreturn]] void fail_on_width(std::string_view text) const;

  LineReader lines_;
  TableContext context_;
  Layout layout_;

  Separator separator_ = Separator::blanks;
  bool has_marked_ids_ = false;
  std::vector<std::string> comments_;
  std::vector<std::string> header_;
  bool header_holds_ids_ = false;  // A copy of it is then a row.
  std::vector<std::string> names_;
  std::vector<Role> roles_;
  std::vector<bool> holds_numbers_;
  std::optional<std::size_t> ignored_numbers_;
  std::array<std::size_t, kRoles.size()> places_{};
  std::uint64_t model_line_ = 0;  // A line with the right number of fields.
  std::uint64_t title_rows_ = 0;
  std::string heading_;
  std::uint64_t doubtful_line_ = 0;  // Of a first row that could be a header.
  std::string doubtful_text_;
  std::vector<std::string> doubtful_names_;
  RowFilter filter_;

  std::string_view text_;
  Fields fields_;
  bool spans_lines_ = false;
  std::uint64_t line_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t repeated_headers_ = 0;
  std::uint64_t other_header_line_ = 0;  // Of a row that could be a second header, with other names.
  std::size_t budget_ = 0;               // 0 for a table that is streamed.
  std::size_t held_bytes_ = 0;
};

}  // namespace probpath
