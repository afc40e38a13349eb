#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/row_filter.hpp"
#include "io/table_reader.hpp"

namespace probpath::relational {

// What helps to tell a header from a row.
struct HeaderHints {
  std::span<const std::string> expected_columns;
  std::function<bool(std::string_view)> is_node;
  // A first row that does not start with a node is then a header.
  bool knows_all_nodes = false;
};

// The rows of a table whose columns have names of the user's choosing, which no list of synonyms could know.
class RowReader {
 public:
  RowReader(const std::string& table, const HeaderHints& hints);

  // Moves to the next row of data that `where=` keeps.
  bool next();
  // Valid until `next`.
  std::span<const std::string_view> fields() const { return fields_; }
  // The row's value in a column that must have one.
  std::string_view required(std::size_t column, std::string_view what) const;

  // From `columns=` or the header, or else each column's number. Empty for a column that is skipped.
  const std::vector<std::string>& names() const { return names_; }
  const TableSpec& spec() const { return context_.spec; }
  const std::string& file() const { return context_.file; }
  std::uint64_t line() const { return line_; }
  // "with a header", and what was left out.
  std::string describe() const;
  [[noreturn]] void fail(std::string cause, std::string remedy) const;

 private:
  void read_first_rows(const std::set<std::string>& expected);
  bool starts_with_header(const std::set<std::string>& expected, const HeaderHints& hints) const;
  void refuse_row_numbers() const;
  void name_columns();
  void rename_columns();

  TableSpec given_;
  TableReader reader_;
  TableContext context_;
  std::vector<SampleRow> first_rows_;
  std::size_t next_first_row_ = 0;
  std::size_t title_rows_ = 0;
  std::vector<std::string> header_;
  std::vector<std::string> names_;
  RowFilter filter_;
  std::vector<std::string_view> fields_;
  std::uint64_t line_ = 0;
};

// "", "?", "NA" and their like. Not "none" or "-", which are values in many a column of text.
bool is_unknown_cell(std::string_view text);

}  // namespace probpath::relational
