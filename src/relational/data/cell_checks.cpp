#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "io/columns/spellings.hpp"
#include "probpath/error.hpp"
#include "relational/data/attributes.hpp"
#include "support/text.hpp"

namespace probpath::relational {
namespace {

[[noreturn]] void refuse(TableColumn part, const Column::Cell& cell, const std::string& cause,
                         const std::string& remedy) {
  const auto [table, column] = part;
  throw InputError(
      {.file = table->file,
       .line = table->lines[cell.row],
       .cause = fmt::format("{} in the column {} {}", quote(column->texts[cell.text]), quote(column->name), cause),
       .remedy = remedy});
}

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

// The parts of one column, which may lie in several tables.
void check_numbers(std::span<const TableColumn> parts) {
  const auto has_word = [](const TableColumn& part) { return std::ranges::any_of(part.column->texts, is_word); };
  const auto first = std::ranges::find_if(parts, has_word);
  if (first == parts.end() || std::ranges::any_of(parts, [](TableColumn part) { return part.table->exact_names; }))
    return;
  std::size_t numbers = 0;
  std::size_t words = 0;
  for (const auto [table, column] : parts) {
    numbers += table->size() - column->cells.size();
    for (const Column::Cell cell : column->cells) {
      numbers += parse_number(column->texts[cell.text]) ? 1 : 0;
      words += is_word(column->texts[cell.text]) ? 1 : 0;
    }
  }
  if (numbers <= words) return;
  refuse(*first, *first_cell(*first->column, is_word), "is not a number, as most of its cells are",
         "correct it or leave the cell empty; to read the whole column as text, add the table option "
         "names=exact");
}

// A key that ignores letter case, blanks and a final full stop.
std::string loosely(std::string_view text) {
  std::string loose = fold_case(text);
  std::erase_if(loose, is_blank);
  if (loose.size() > 1 && loose.ends_with('.')) loose.pop_back();
  return loose;
}

// Compares the column's texts with `settled`, the values that a model knows. Only if it `learns` are they also compared
// with each other, since a trained model ignores unknown values.
void compare_spellings(std::span<const TableColumn> parts, std::span<const std::string> settled, bool learns) {
  const std::set<std::string_view> known(settled.begin(), settled.end());
  std::map<std::string, std::string_view> spellings;
  for (const std::string& value : settled) spellings.emplace(loosely(value), value);
  for (const TableColumn& part : parts) {
    const Column& column = *part.column;
    for (std::uint32_t text = Column::kEmpty + 1; text < column.texts.size() && !part.table->exact_names; ++text) {
      const std::string& value = column.texts[text];
      if (known.contains(value)) continue;
      const auto other = learns ? spellings.emplace(loosely(value), value).first : spellings.find(loosely(value));
      if (other == spellings.end() || other->second == value) continue;
      refuse(part, *std::ranges::find(column.cells, text, &Column::Cell::text),
             "may be another spelling of " + quote(other->second),
             "spell them alike; if they differ, add the table option names=exact");
    }
  }
}

bool holds_texts(const Attribute& attribute) { return !attribute.is_set() && !attribute.values.numeric(); }

}  // namespace

void check_cells(const Table& table) {
  for (const Column& column : table.columns) {
    const TableColumn placed{&table, &column};
    // Two stray quotes would swallow the rows between them.
    if (const Column::Cell* cell = first_cell(column, has_line_break)) {
      refuse(placed, *cell, "holds a line break",
             "look for a stray quote, or skip the column with _ in the table option columns=");
    }
    const Column::Cell* doubtful =
        std::ranges::none_of(column.texts, is_word) ? first_cell(column, has_doubtful_comma) : nullptr;
    if (doubtful != nullptr && std::ranges::none_of(column.texts, has_decimal_comma))
      refuse(placed, *doubtful, "has a comma that may mark decimals or thousands", "write it without one");
  }
}

void check_values(const Contents& contents, const Schema& schema) {
  const auto columns = contents.columns_by_name();
  for (const auto& entry : columns) check_numbers(entry.second);
  for (std::uint32_t place = 0; place < schema.attributes.size(); ++place) {
    const Attribute& attribute = schema.attributes[place];
    if (!holds_texts(attribute)) continue;
    const std::vector<TableColumn>& parts = columns.at(attribute.name);
    const auto is_few = [](TableColumn part) { return part.column->texts.size() <= kMostComparedValues; };
    if (std::ranges::count(schema.targets, place) != 0 || std::ranges::all_of(parts, is_few))
      compare_spellings(parts, {}, true);
  }
}

void check_spellings(const Contents& contents, std::string_view name, const Attribute& attribute) {
  const Column* column = holds_texts(attribute) ? contents.find_column(name) : nullptr;
  if (column != nullptr) compare_spellings(contents.columns_by_name().at(column->name), attribute.values.names, false);
}

}  // namespace probpath::relational
