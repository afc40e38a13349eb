// The table option `where=`, and how options name a column.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/columns/spellings.hpp"
#include "io/columns/table_context.hpp"

namespace probpath {

// The place of the column with this name in `header` or, failing that, this number from 1. `header` is empty if the
// table has none. Throws InputError, which quotes `asker` and lists the columns.
std::size_t find_column(std::string_view name, std::span<const std::string> header, std::size_t width,
                        std::string_view asker, const TableContext& context);

class RowFilter {
 public:
  RowFilter() = default;
  // `holds` has an entry for each column.
  RowFilter(std::span<const std::string> header, std::span<const Holds> holds, const TableContext& context);

  // Throws InputError for a value that may be another spelling of one that is asked for.
  bool keeps(std::span<const std::string_view> fields, std::uint64_t line, const TableContext& context) {
    return tests_.empty() || judge(fields, line, context);
  }
  std::uint64_t left_out() const { return left_out_; }
  // Call it after the last row. Throws InputError if no row was kept, or none had some value: a slip in
  // `where=fold!=3` would otherwise put the test rows among the training rows.
  void check(const TableContext& context) const;

 private:
  struct Test {
    RowCondition condition;
    std::size_t column;
    Holds holds;
    std::set<std::string> values;               // In their sure spelling.
    std::map<std::string, std::string> alike;   // The values as typed, by their loose spelling.
    std::map<std::string, std::string> unmet;   // Those that no row has had yet, by their sure spelling.
    std::set<std::string, std::less<>> others;  // Some of the column's values, to suggest one.
  };

  bool judge(std::span<const std::string_view> fields, std::uint64_t line, const TableContext& context);
  void refuse_if_alike(const Test& test, std::string_view value, std::uint64_t line, const TableContext& context) const;

  std::vector<Test> tests_;
  std::uint64_t kept_ = 0;
  std::uint64_t left_out_ = 0;
};

}  // namespace probpath
