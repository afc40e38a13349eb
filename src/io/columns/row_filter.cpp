#include "io/columns/row_filter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath {

std::size_t find_column(std::string_view name, std::span<const std::string> header, std::size_t width,
                        std::string_view asker, const TableContext& context) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> alike;
  std::vector<std::string> names;
  for (std::size_t column = 0; column < header.size(); ++column) {
    if (header[column] == name) exact.push_back(column);
    // Without its signs, "!rating" would pass for "rating".
    if (has_signs(name) ? lower_case(header[column]) == lower_case(name) : is_same_name(header[column], name))
      alike.push_back(column);
    names.push_back(quote(header[column]));
  }
  if (exact.size() == 1) return exact[0];
  if (alike.size() == 1) return alike[0];
  if (!alike.empty()) {
    context.fail(0, fmt::format("several columns are named {}, which {} asks for", quote(name), asker),
                 fmt::format("give the column's number, such as {} or {}", alike[0] + 1, alike[1] + 1));
  }
  std::size_t number = 0;
  if (std::ranges::all_of(name, is_digit)) std::from_chars(name.data(), name.data() + name.size(), number);
  if (number >= 1 && number <= width) return number - 1;
  context.fail(
      0, fmt::format("it has no column {}, which {} asks for", quote(name), asker),
      (header.empty() ? fmt::format("it was read with no header, so give a number from 1 to {}, or header=yes", width)
                      : "its columns are " + join(names, ", ")));
}

RowFilter::RowFilter(std::span<const std::string> header, std::span<const Holds> holds, const TableContext& context) {
  for (const RowCondition& condition : context.spec.conditions) {
    const std::size_t column = find_column(condition.column, header, holds.size(), "where=", context);
    Test& test = tests_.emplace_back(Test{condition, column, holds[column], {}, {}, {}, {}});
    if (!condition.order.empty()) continue;
    for (const std::string& value : condition.values) {
      test.values.insert(sure_spelling(value, test.holds));
      test.alike.emplace(loose_spelling(value, test.holds), value);
      test.unmet.emplace(sure_spelling(value, test.holds), value);
    }
  }
}

void RowFilter::refuse_if_alike(const Test& test, std::string_view value, std::uint64_t line,
                                const TableContext& context) const {
  const auto found = test.alike.find(loose_spelling(value, test.holds));
  if (found == test.alike.end()) return;
  // Whoever names both spellings knows of both.
  const auto names_it = [&](const Test& other) {
    return other.column == test.column && other.values.contains(sure_spelling(value, test.holds));
  };
  if (std::ranges::any_of(tests_, names_it)) return;
  std::string remedy = "spell them alike in the file and the option";
  if (trim(value) == value && value.find_first_of(",|\n") == std::string_view::npos) {
    remedy += ", or if the file has both, list both, as in " +
              quote(fmt::format("where={}{}={}|{}", test.condition.column, test.condition.negated ? "!" : "",
                                found->second, value));
  }
  if (test.holds == Holds::likely_ids) remedy += "; if they are different nodes, name the ends with columns=";
  context.fail(line,
               fmt::format("cannot tell whether {} in the column {} is the {} that where= asks for", quote(value),
                           quote(test.condition.column), quote(found->second)),
               remedy);
}

bool RowFilter::judge(std::span<const std::string_view> fields, std::uint64_t line, const TableContext& context) {
  constexpr std::size_t kMostSuggestions = 10000;
  bool holds = true;
  for (Test& test : tests_) {
    const std::string_view value = fields[test.column];
    if (const std::string& order = test.condition.order; !order.empty()) {
      if (!holds) continue;
      if (!is_number(value) || has_doubtful_comma(value)) {
        context.fail(line, fmt::format("where= cannot compare {} with a number", quote(value)),
                     "correct it, or first leave out such rows with where=COLUMN!=VALUE");
      }
      const double excess = number_or_nan(value) - number_or_nan(test.condition.values[0]);
      holds = holds && (excess == 0 ? order.size() == 2 : (excess > 0) == (order[0] == '>'));
      continue;
    }
    const std::string spelling = sure_spelling(value, test.holds);
    const bool listed = test.values.contains(spelling);
    if (!listed) refuse_if_alike(test, value, line, context);
    holds = holds && listed != test.condition.negated;
    if (test.unmet.empty()) continue;
    if (listed) test.unmet.erase(spelling);
    if (test.others.size() < kMostSuggestions && !test.others.contains(value)) test.others.emplace(value);
  }
  ++(holds ? kept_ : left_out_);
  return holds;
}

void RowFilter::check(const TableContext& context) const {
  if (kept_ + left_out_ == 0) return;
  for (const Test& test : tests_) {
    if (test.unmet.empty()) continue;
    const std::string& value = test.unmet.begin()->second;
    const std::vector<std::string> others(test.others.begin(), test.others.end());
    context.fail(0,
                 fmt::format("no row has {} in the column {}, which where= asks for", quote(value),
                             quote(test.condition.column)),
                 fmt::format("the nearest value is {}; correct it or leave it out", quote(nearest(value, others))));
  }
  if (kept_ != 0) return;
  context.fail(0, fmt::format("where= keeps none of its {}", counted(left_out_, "row")),
               "every where= must hold at once; for either of two values write 'where=COLUMN=A|B'");
}

}  // namespace probpath
