#include "io/row_filter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "io/text.hpp"
#include "support/nearest.hpp"

namespace probpath {

std::size_t find_column(std::string_view name, std::span<const std::string> header, std::size_t width,
                        std::string_view asker, const TableContext& context) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> alike;
  std::vector<std::string> names;
  for (std::size_t column = 0; column < header.size(); ++column) {
    if (header[column] == name) exact.push_back(column);
    if (is_same_name(header[column], name)) alike.push_back(column);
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
  context.fail(0, fmt::format("it has no column {}, which {} asks for", quote(name), asker),
               header.empty()
                   ? fmt::format("it was read with no header, so give a number from 1 to {}, or header=yes", width)
                   : "its columns are " + join(names, ", "));
}

RowFilter::RowFilter(std::span<const std::string> header, std::size_t width, const TableContext& context) {
  for (const RowCondition& condition : context.spec.conditions) {
    const std::set<std::string, std::less<>> values(condition.values.begin(), condition.values.end());
    tests_.push_back({condition, find_column(condition.column, header, width, "where=", context), values, values, {}});
  }
}

bool RowFilter::judge(std::span<const std::string_view> fields) {
  constexpr std::size_t kMostSuggestions = 10000;
  bool holds = true;
  for (Test& test : tests_) {
    const std::string_view value = fields[test.column];
    const bool listed = test.values.contains(value);
    holds = holds && listed != test.condition.negated;
    if (test.unmet.empty()) continue;
    if (listed) test.unmet.erase(std::string(value));
    if (test.others.size() < kMostSuggestions && !test.others.contains(value)) test.others.emplace(value);
  }
  ++(holds ? kept_ : left_out_);
  return holds;
}

void RowFilter::check(const TableContext& context) const {
  if (kept_ + left_out_ == 0) return;
  for (const Test& test : tests_) {
    if (test.unmet.empty()) continue;
    const std::string& value = *test.unmet.begin();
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
