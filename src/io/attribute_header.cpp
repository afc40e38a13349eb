#include "io/attribute_header.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <vector>

#include "io/spellings.hpp"
#include "io/text.hpp"

namespace probpath {
namespace {

// A table may have thousands of columns, so fewer rows are compared than the sample holds.
constexpr std::size_t kComparedRows = 200;

// Without copies of the row, which `cat` makes of a header.
std::vector<std::string_view> cells_below(const SampleRow& row, SampleRows below, std::size_t column) {
  std::vector<std::string_view> cells;
  for (const SampleRow& other : below.first(std::min(below.size(), kComparedRows))) {
    if (other.fields != row.fields) cells.push_back(other[column]);
  }
  return cells;
}

std::set<std::string> asked_names(const TableSpec& spec) {
  std::set<std::string> names;
  for (const std::string& name : spec.asked_columns) names.insert(simplify_name(name));
  for (const std::string_view name : split(spec.columns, ':')) names.insert(simplify_name(name));
  names.erase("");
  return names;
}

bool is_number(std::string_view text) { return parse_number(text).has_value(); }

bool are_numbers(const std::vector<std::string_view>& cells) {
  return std::ranges::any_of(cells, is_number) &&
         std::ranges::all_of(cells, [](std::string_view cell) { return is_number(cell) || is_missing_value(cell); });
}

// What the cells of a row say about its being a header.
struct Signs {
  bool has_text_above_numbers = false;
  bool has_number_or_gap = false;
  bool has_recurring_text = false;
  std::size_t repeating_columns = 0;  // Those in which the rows below repeat a value.

  bool looks_like_data() const { return has_number_or_gap || has_recurring_text; }
};

Signs signs_of(const SampleRow& row, SampleRows below) {
  Signs signs;
  for (std::size_t column = 0; column < row.fields.size(); ++column) {
    const std::string_view cell = row[column];
    const std::vector<std::string_view> cells = cells_below(row, below, column);
    const std::set<std::string_view> values(cells.begin(), cells.end());
    if (values.size() == 1 && values.contains("") && cell.empty())
      continue;  // As a separator at each line's end makes.
    signs.repeating_columns += column != 0 && values.size() < cells.size() ? 1 : 0;
    if (is_number(cell) || (column != 0 && is_unknown_cell(cell))) {
      signs.has_number_or_gap = true;
    } else if (values.contains(cell)) {
      signs.has_recurring_text = true;
    } else if (!is_missing_value(cell) && are_numbers(cells)) {
      signs.has_text_above_numbers = true;
    }
  }
  return signs;
}

}  // namespace

bool names_attributes(const SampleRow& row, SampleRows below, const TableContext& context) {
  if (named_ends(row.fields)) return true;
  if (2 * row.filled <= usual_width(below)) return false;  // As the title "Source<tab>DBLP" is.
  const std::set<std::string> asked = asked_names(context.spec);
  for (std::size_t column = 0; column < row.filled; ++column) {
    const std::string_view cell = row[column];
    const bool is_name =
        (column == 0 && may_name_ids(cell) && !cell.ends_with(':')) || asked.contains(simplify_name(cell));
    if (is_name && !is_number(cell) && std::ranges::count(cells_below(row, below, column), cell) == 0) return true;
  }
  return false;
}

bool is_unlike_attributes(const SampleRow& row, SampleRows below, const TableContext& context) {
  if (row[0].empty()) return true;  // pandas and R give their index no name, and a row must have an id.
  const Signs signs = signs_of(row, below);
  if (signs.has_text_above_numbers && !signs.looks_like_data()) return true;
  if (context.knows(row[0])) return false;
  if (signs.has_text_above_numbers) {
    // Columns may be named by numbers, but a row may also have a slip in one.
    if (!signs.has_recurring_text) return true;
  } else if (signs.looks_like_data()) {
    return false;
  } else {
    // A word that no later row repeats is no value of a column whose other values do repeat. But it may be a class
    // with one example, so it takes two such words, or one and a caller who knows the columns by name.
    const bool knows_names =
        context.spec.columns.empty() && !std::ranges::all_of(context.spec.asked_columns, is_number);
    if (signs.repeating_columns >= (knows_names ? 1 : 2)) return true;
  }
  context.fail_on_doubtful_header(row.line, row.text);
}

}  // namespace probpath
