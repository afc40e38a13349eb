#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "io/rows/text_rows.hpp"

namespace probpath {

using RowCells = std::span<const std::string_view>;

// Opens a table, whatever its format, and gives its rows in composed Unicode. They can be previewed before they are
// read.
class RowBuffer {
 public:
  // Adds what the table states to the context's options.
  explicit RowBuffer(TableContext& context) : context_(context) { open(); }

  // Shows rows from the first on until `visit` returns false. `next` still starts at the first.
  void preview(const std::function<bool(RowCells)>& visit);
  bool next() {
    if (!held_.empty()) return next_held();
    at_end_ = at_end_ || !rows_->next();
    return !at_end_ && (rows_->is_plain || compose());
  }

  // It holds the current row.
  Rows& rows() const { return *rows_; }
  // The same for a text file, and otherwise null.
  const TextRows* text_rows() const { return dynamic_cast<const TextRows*>(rows_.get()); }

 private:
  struct HeldRow {
    std::vector<std::string> cells;
    std::uint64_t line;
    std::string text;
  };

  void open();
  bool next_held();
  bool compose();

  TableContext& context_;
  std::shared_ptr<Rows> rows_;
  std::deque<HeldRow> held_;  // Previewed, and not yet read.
  bool at_end_ = false;
  HeldRow current_;
  std::vector<std::string> composed_;
  std::vector<std::string_view> cells_;
};

}  // namespace probpath
