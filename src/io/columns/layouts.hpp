// The layouts of tables with no header. Which one a table has depends on all its rows, and not on their order.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "io/columns/table_context.hpp"

namespace probpath {

// What the first four columns hold.
class Survey {
 public:
  Survey(const TableContext& context, std::size_t width) : context_(context), width_(width) {}

  // Returns false once no further row can change the layout. The table has three columns or more.
  bool add(std::span<const std::string_view> cells);

  // The survey of a long graph of triples ends early, so its other rows must pass this.
  static bool may_be_triple(std::span<const std::string_view> cells);

  // Whether the first three columns are source, label and target. Nothing if they may as well end in a class.
  std::optional<bool> has_triples() const;
  // Whether the second column holds a few numbers, and the third many more values, as ratings and items do.
  bool may_have_class_second() const;
  // Throws InputError unless just one layout fits.
  std::vector<Role> layout() const;

 private:
  struct Column {
    std::uint64_t numbers = 0;
    bool has_decimals = false;
    bool has_fraction = false;   // Between 0 and 1, and neither of those.
    bool is_probability = true;  // Or missing, in every row.
    bool is_half = true;         // 0 or 5, as after a decimal comma in ratings.
    bool has_node = false;
    // The least hashes of its values: all of a few, and of many a sample that does not depend on their order.
    std::set<std::uint64_t> hashes;
    std::uint64_t limit = UINT64_MAX;  // All the hashes below it are there.

    double distinct() const;
    bool shares_values(const Column& other) const;
  };

  bool may_have_triples() const;
  [[noreturn]] void refuse(std::string_view cause, std::string_view layouts) const;

  const TableContext& context_;
  std::size_t width_;
  std::array<Column, 4> columns_;
  std::uint64_t rows_ = 0;
};

}  // namespace probpath
