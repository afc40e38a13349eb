#include "relational/cell_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/text.hpp"
#include "probpath/error.hpp"
#include "relational/attributes.hpp"

namespace probpath::relational {
namespace {

constexpr std::size_t kMostWarnings = 3;

// Texts are in the order of the rows, so this is the first cell that suits. Null if none does.
const Column::Cell* first_cell(const Column& column, bool (*suits)(std::string_view)) {
  const auto text = std::ranges::find_if(column.texts, suits);
  if (text == column.texts.end()) return nullptr;
  return &*std::ranges::find(column.cells, static_cast<std::uint32_t>(text - column.texts.begin()),
                             &Column::Cell::text);
}

bool has_line_break(std::string_view text) { return text.find('\n') != std::string_view::npos; }
bool is_word(std::string_view text) { return !parse_number(text) && !is_missing_number(text); }
bool has_decimal_comma(std::string_view number) {
  return number.find(',') != std::string_view::npos && !has_doubtful_comma(number);
}

bool holds_mostly_numbers(const Table& table, const Column& column) {
  std::size_t numbers = table.size() - column.cells.size();
  std::size_t words = 0;
  for (const Column::Cell cell : column.cells) {
    numbers += parse_number(column.texts[cell.text]) ? 1 : 0;
    words += is_word(column.texts[cell.text]) ? 1 : 0;
  }
  return numbers > words;
}

void warn_of_totals(const Table& table, const Execution& execution) {
  const std::size_t last = table.size() - 1;
  const std::string id = lower_case(table.ids[last]);
  if (!execution.on_note || (id != "total" && id != "totals" && id != "grand total" && id != "sum")) return;
  execution.on_note(fmt::format("warning: {}:{}: {} is read as an id; if the row sums up the others, remove it",
                                table.file, table.lines[last], quote(table.ids[last])));
}

}  // namespace

void check_cells(const Table& table, const Execution& execution) {
  warn_of_totals(table, execution);
  std::size_t warnings = 0;
  for (const Column& column : table.columns) {
    const auto problem = [&](const Column::Cell& cell, std::string_view cause, const std::string& remedy) {
      return InputError(
          {.file = table.file,
           .line = table.lines[cell.row],
           .cause = fmt::format("{} in the column {} {}", quote(column.texts[cell.text]), quote(column.name), cause),
           .remedy = remedy});
    };
    // Two stray quotes would swallow the rows between them.
    if (const Column::Cell* cell = first_cell(column, has_line_break)) {
      throw problem(*cell, "holds a line break",
                    "look for a stray quote, or skip the column with _ in the table option columns=");
    }
    const Column::Cell* word = first_cell(column, is_word);
    const Column::Cell* doubtful = word == nullptr ? first_cell(column, has_doubtful_comma) : nullptr;
    if (doubtful != nullptr && std::ranges::none_of(column.texts, has_decimal_comma)) {
      throw problem(*doubtful, "has a comma that may mark decimals or thousands", "write it without one");
    }
    if (word != nullptr && execution.on_note && holds_mostly_numbers(table, column) && ++warnings <= kMostWarnings) {
      execution.on_note(fmt::format(
          "warning: {}",
          problem(*word, "is not a number, so all its numbers are read as text", "correct it, or leave the cell empty")
              .what()));
    }
  }
}

}  // namespace probpath::relational
