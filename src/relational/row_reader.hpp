#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/row_filter.hpp"
#include "io/table_reader.hpp"

namespace probpath::relational {

// The rows of a table whose columns have names of the user's choosing, which no list of synonyms could know.
class RowReader {
 public:
  // If `is_node` is given, the first row is data just if it starts with a node.
  RowReader(const std::string& table, std::span<const std::string> expected_columns,
            const std::function<bool(std::string_view)>& is_node = {});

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
  bool starts_with_header(std::span<const std::string> expected_columns) const;
  void name_columns();
  void rename_columns();

  TableSpec given_;
  TableReader reader_;
  TableContext context_;
  std::vector<SampleRow> first_rows_;
  std::size_t next_first_row_ = 0;
  std::vector<std::string> header_;
  std::vector<std::string> names_;
  RowFilter filter_;
  std::vector<std::string_view> fields_;
  std::uint64_t line_ = 0;
};

// "", "?", "NA" and their like. Not "none" or "-", which are values in many a column of text.
bool is_unknown_cell(std::string_view text);

}  // namespace probpath::relational
