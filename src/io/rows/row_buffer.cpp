#include "io/rows/row_buffer.hpp"

#include <algorithm>
#include <fstream>

#include "io/rows/parquet.hpp"
#include "support/unicode.hpp"

namespace probpath {

void RowBuffer::open() {
  TableSpec& spec = context_.spec;
  std::string start(5, '\0');
  const bool is_parquet = spec.is_plain_file() && std::ifstream(spec.path).read(start.data(), 5) && start == "PAR1\x15";
  rows_ = spec.frame ? spec.frame : is_parquet ? open_parquet(spec) : std::make_shared<TextRows>(context_);
}

void RowBuffer::preview(const std::function<bool(RowCells)>& visit) {
  constexpr std::size_t kFewRows = 1024;
  constexpr std::size_t kBytesBesideCell = 72;
  for (const HeldRow& row : held_) {
    if (!visit(std::vector<std::string_view>(row.cells.begin(), row.cells.end()))) return;
  }
  // A file is read again, and only the rows of a pipe or a frame must all be held.
  const bool can_reopen = context_.spec.is_plain_file();
  const std::size_t budget = memory_budget(0);
  std::size_t bytes = 0;
  for (bool goes_on = true; goes_on && !at_end_;) {
    at_end_ = !rows_->next();
    goes_on = !at_end_ && visit(rows_->cells);
    if (at_end_ || (can_reopen && held_.size() == kFewRows)) continue;
    held_.push_back({{rows_->cells.begin(), rows_->cells.end()}, rows_->line, std::string(rows_->text)});
    bytes += 2 * rows_->text.size() + kBytesBesideCell * (rows_->width + 1);
    if (bytes > budget / 2)
      context_.fail(0, "it has no header, and is too long to hold", "add the table option columns=");
  }
  if (!can_reopen || held_.size() < kFewRows) return;
  held_.clear();
  at_end_ = false;
  open();
}

bool RowBuffer::next_held() {
  current_ = std::move(held_.front());
  held_.pop_front();
  cells_.assign(current_.cells.begin(), current_.cells.end());
  rows_->cells = cells_;
  rows_->line = current_.line;
  rows_->text = current_.text;
  rows_->is_plain = false;
  return compose();
}

bool RowBuffer::compose() {
  if (std::ranges::all_of(rows_->cells, is_surely_composed)) return true;
  composed_.resize(rows_->width);
  std::ranges::transform(rows_->cells, composed_.begin(), composed);
  cells_.assign(composed_.begin(), composed_.end());
  rows_->cells = cells_;
  return true;
}

}  // namespace probpath
