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
#include "io/table_sample.hpp"
#include "probpath/error.hpp"
#include "probpath/tables.hpp"

namespace probpath {

// A table with no rows of data.
class EmptyTable : public InputError {
 public:
  using InputError::InputError;
};

// The one reader of graphs, pairs and links: tells the separator, header and columns from the first rows, then streams
// the rest. Every fault is an InputError with its file and line.
class TableReader {
 public:
  TableReader(TableSpec spec, TableKind kind, const Layout& earlier,
              std::function<bool(std::string_view)> is_node = {});

  // Moves to the next row of data that `where=` keeps.
  bool next();

  bool has(Role role) const { return place(role) != kAbsent; }
  // The row's value in a column that the table has. Never empty, and valid until `next`.
  std::string_view operator[](Role role) const {
    const std::string_view value = fields_[place(role)];
    if (value.empty() || spans_lines_) [[unlikely]] {
      check_value(role, value);
    }
    return value;
  }

  // The row as it stands in the file, and all its fields. Valid until `next`.
  std::string_view text() const { return text_; }
  std::span<const std::string_view> fields() const { return fields_.all().first(roles_.size()); }
  // The place in `fields` of a column that the table has.
  std::size_t place(Role role) const { return places_[static_cast<std::size_t>(role)]; }
  // The same by name or number. Throws InputError, which quotes `asker`.
  std::size_t place(std::string_view column, std::string_view asker) const {
    return find_column(column, header_, roles_.size(), asker, context_);
  }
  Holds holds(std::size_t column) const;
  // The first column of numbers that is ignored though neither its name nor `columns=` says so.
  std::optional<std::size_t> ignored_numbers() const;
  // For TableKind::any: throws InputError if the first row, which is taken for data, could be a header.
  void refuse_doubtful_header() const;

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
  bool is_comment(std::string_view text);
  bool fits_table() const;
  bool repeats_header() const;
  std::string title_remedy() const;
  void check_value(Role role, std::string_view value) const;
  [[noreturn]] void fail_on_width(std::string_view text) const;

  LineReader lines_;
  TableContext context_;
  Layout layout_;

  Separator separator_ = Separator::blanks;
  bool has_marked_ids_ = false;
  std::vector<std::string> header_;
  std::vector<Role> roles_;
  std::vector<bool> holds_numbers_;
  std::array<std::size_t, kRoles.size()> places_{};
  std::uint64_t model_line_ = 0;  // A line with the right number of fields.
  std::uint64_t title_rows_ = 0;
  std::string heading_;
  std::uint64_t doubtful_line_ = 0;
  std::string doubtful_text_;
  RowFilter filter_;

  std::string_view text_;
  Fields fields_;
  bool spans_lines_ = false;
  std::uint64_t line_ = 0;
  std::uint64_t rows_ = 0;
};

}  // namespace probpath
