#include "io/table_header.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "io/attribute_header.hpp"
#include "io/text.hpp"

namespace probpath {
namespace {

constexpr std::size_t kMaxTitleRows = 20;

std::size_t count_known(std::span<const Role> roles) {
  return roles.size() - static_cast<std::size_t>(std::ranges::count(roles, Role::unknown));
}

std::size_t count_values(const SampleRow& row) {
  return row.fields.size() - static_cast<std::size_t>(std::ranges::count(row.fields, ""));
}

bool has_number(const SampleRow& row) {
  return std::ranges::any_of(row.fields, [](const std::string& field) { return parse_number(field).has_value(); });
}

bool occurs_in(SampleRows rows, std::string_view value) {
  return std::ranges::any_of(rows, [&](const SampleRow& row) { return std::ranges::count(row.fields, value) != 0; });
}

// Whether the row's values are ids like those of other rows.
bool shares_ids(const SampleRow& row, SampleRows others, const TableContext& context) {
  return std::ranges::any_of(row.fields, [&](const std::string& field) {
    return !field.empty() && (occurs_in(others, field) || context.knows(field));
  });
}

// "node1 node2" is a row like the others if "node3" follows.
bool is_numbered_id(const SampleRow& row, SampleRows below, const TableContext& context) {
  const std::string_view name = row[0];
  if (name.empty() || !is_digit(name.back())) return false;
  const std::string_view stem = name.substr(0, name.size() - 1);
  return context.knows(name) || std::ranges::any_of(below, [&](const SampleRow& other) {
           return other[0].starts_with(stem) && other[0].size() > stem.size() && is_digit(other[0].back());
         });
}

// Such names may stand below a title, or in a comment.
bool has_telling_names(const SampleRow& row, SampleRows below, const TableContext& context) {
  if (context.kind == TableKind::attributes) return names_attributes(row, below, context);
  const std::vector<Role> roles = context.names.roles(row.fields);
  if (context.kind == TableKind::words && std::ranges::count(roles, Role::target) != 0) {
    return count_values(row) >= 2 && std::ranges::none_of(row.fields, context.is_node);
  }
  return names_both_ends(roles);
}

bool has_known_names(const SampleRow& row, SampleRows below, const TableContext& context) {
  if (context.kind == TableKind::attributes || context.kind == TableKind::words) {
    return has_telling_names(row, below, context);
  }
  const std::vector<Role> roles = context.names.roles(row.fields);
  const std::size_t known = count_known(roles);
  if (context.kind == TableKind::nodes && std::ranges::count(roles, Role::source) != 0) {
    return !has_number(row) && !shares_ids(row, below, context) && !is_numbered_id(row, below, context);
  }
  if (names_both_ends(roles)) return known > 2 || (!has_number(row) && !is_numbered_id(row, below, context));
  return known >= 2 && !has_number(row) && !shares_ids(row, below, context);
}

bool starts_with_header(SampleRows rows, const TableContext& context) {
  return !rows.empty() && has_telling_names(rows[0], rows.subspan(1), context) && !has_number(rows[0]) &&
         !shares_ids(rows[0], rows.subspan(1), context);
}

// "n/a" and "0.5x" are faulty numbers, not names.
bool could_name_numbers(std::string_view field) {
  return !is_missing_value(field) && !is_digit(field[0]) &&
         std::string_view("+-.,<>~").find(field[0]) == std::string_view::npos;
}

bool is_text_above_numbers(const SampleRow& row, SampleRows below, const TableContext& context) {
  if (has_number(row)) return false;
  for (std::size_t column = 0; column < row.filled; ++column) {
    if (could_name_numbers(row[column]) && holds_numbers(below, column)) return !shares_ids(row, below, context);
  }
  return false;
}

// Where ids are numbers, a second row of words may be the header, and the first a title.
void refuse_second_header(SampleRows below, const TableContext& context) {
  if (context.spec.header || context.kind == TableKind::attributes || below.size() < 2) return;
  const SampleRows rest = below.subspan(1);
  if (!holds_numbers(rest, 0) || !is_text_above_numbers(below[0], rest, context)) return;
  context.fail(below[0].line, quote(below[0].text) + " looks like a header, and so does the row above it",
               "add the table option skip=" + std::to_string(below[0].line - 1) + " if that is a title, or header=yes");
}

// Whether the rows above `header` are a title rather than data.
bool is_title(SampleRows above, const SampleRow& header, const TableContext& context) {
  const auto is_like_data = [&](const SampleRow& row) {
    if (context.kind != TableKind::attributes) return count_values(row) == count_values(header);
    // Attributes may be unknown, but a title that a spreadsheet has padded is mostly empty.
    return row.fields.size() == header.fields.size() &&
           (2 * count_values(row) > header.filled || context.knows(row[0]));
  };
  return header.after_gap || std::ranges::none_of(above, is_like_data);
}

// Among blanks, prose would pass for a header unless every word is known. Of attributes only the ids' name can be.
bool may_be_prose(const SampleRow& comment, const TableSample& sample, const TableContext& context) {
  if (sample.separator != Separator::blanks) return false;
  if (context.kind == TableKind::attributes) return !names_ids(comment[0]) && !named_ends(comment.fields);
  return count_known(context.names.roles(comment.fields)) < comment.filled;
}

// As in "# FromNodeId ToNodeId".
const SampleRow* header_in_comments(const TableSample& sample, const TableContext& context) {
  const std::size_t width = usual_width(sample.rows);
  const SampleRow* found = nullptr;
  for (const SampleRow& comment : sample.comments) {
    if (comment.filled == width && has_telling_names(comment, sample.rows, context) &&
        !may_be_prose(comment, sample, context) && !has_number(comment)) {
      found = &comment;
    }
  }
  return found;
}

// A number among the asked columns says nothing of a header.
bool has_asked_names(const SampleRow& row, const TableContext& context) {
  bool has_some = false;
  for (const std::string& asked : context.spec.asked_columns) {
    if (std::ranges::all_of(asked, is_digit)) continue;
    has_some = std::ranges::any_of(row.fields, [&](const std::string& name) { return is_same_name(name, asked); });
    if (!has_some) break;
  }
  return has_some;
}

void refuse_if_unclear(SampleRows rows, const TableContext& context) {
  const SampleRow& first = rows[0];
  if (count_known(context.names.roles(first.fields)) != 0 && !has_number(first) && rows.size() > 1 &&
      !shares_ids(first, rows.subspan(1), context)) {
    context.fail_on_doubtful_header(first.line, first.text);
  }
}

bool columns_share_values(SampleRows rows, std::size_t one, std::size_t other) {
  Values values = distinct(rows, one);
  values.erase("");
  return std::ranges::any_of(rows, [&](const SampleRow& row) { return values.contains(row[other]); });
}

// Data has a number, or a value that recurs in its own column or in one of like values. A copy of the whole row
// proves nothing, as it may come from `cat` of several files.
bool is_surely_data(const SampleRow& first, SampleRows below) {
  if (has_number(first)) return true;
  for (std::size_t column = 0; column < first.filled; ++column) {
    if (first[column].empty()) continue;
    for (std::size_t other = 0; other < first.filled; ++other) {
      const bool recurs = std::ranges::any_of(
          below, [&](const SampleRow& row) { return row[other] == first[column] && row.fields != first.fields; });
      if (recurs && (other == column || columns_share_values(below, column, other))) return true;
    }
  }
  return false;
}

// Whether nearly every row has an end that another row has too.
bool are_linked(SampleRows rows) {
  constexpr std::size_t kSeldom = 20;
  std::map<std::string_view, std::size_t> uses;
  for (const SampleRow& row : rows) {
    ++uses[row[0]];
    ++uses[row[1]];
  }
  const auto stands_alone = [&](const SampleRow& row) { return uses[row[0]] + uses[row[1]] == 2; };
  return kSeldom * std::ranges::count_if(rows, stands_alone) <= rows.size();
}

// As "V1 V2" above names, and "Network 2020" above numbers.
bool stands_out(const SampleRow& first, SampleRows below) {
  const auto has_digit = [](std::string_view id) { return std::ranges::any_of(id, is_digit); };
  const auto differs_in = [&](std::size_t column) {
    return std::ranges::all_of(
        below, [&](const SampleRow& row) { return has_digit(row[column]) != has_digit(first[column]); });
  };
  return below.size() >= 2 && (differs_in(0) || differs_in(1));
}

// As "follower followee" may be. The first rows of a long table may be too few to show how its rows are linked.
bool may_be_header(SampleRows rows, const TableContext& context) {
  if (context.kind == TableKind::any) return !is_surely_data(rows[0], rows.subspan(1));
  if (context.kind != TableKind::graph && context.kind != TableKind::links) return false;
  if (stands_out(rows[0], rows.subspan(1))) return true;
  const bool looks_like_words = std::ranges::none_of(rows[0].text, is_digit) || (rows.size() > 1 && rows[1].after_gap);
  return looks_like_words && !is_surely_data(rows[0], rows.subspan(1)) &&
         (rows.size() == kSampleRows || are_linked(rows));
}

// Judges the first row that fits the table. One of words that names no node would be of no use as data.
TableHeader by_values(SampleRows rows, const TableContext& context) {
  const std::size_t width = usual_width(rows);
  const auto first = std::ranges::find_if(
      rows, [&](const SampleRow& row) { return row.fields.size() >= width && row.filled <= width; });
  if (width == 1 && first->text.find('|') != std::string_view::npos) {
    context.fail(first->line, quote(first->text) + " is read as one column",
                 "add the table option separator=bar, or if the | belongs to the id, header=yes or header=no");
  }
  const SampleRows below(first + 1, rows.end());
  const bool is_header = context.kind == TableKind::words
                             ? std::ranges::none_of(first->fields, context.is_node) && !has_number(*first)
                             : is_unlike_attributes(*first, below, context);
  return is_header ? TableHeader{&*first, below} : TableHeader{.data = rows};
}

}  // namespace

TableHeader find_header(const TableSample& sample, const TableContext& context) {
  const SampleRows rows = sample.rows;
  if (context.spec.header == false) return {.data = rows};

  const std::size_t width = usual_width(rows);
  bool seen_full_row = false;
  for (std::size_t at = 0; at < std::min(rows.size(), kMaxTitleRows); ++at) {
    const SampleRow& row = rows[at];
    const SampleRows below = rows.subspan(at + 1);
    const bool under_title = is_title(rows.first(at), row, context);
    const bool is_telling = has_telling_names(row, below, context);
    // Names of groups of columns may stand above those of the columns.
    if (!is_telling && !below.empty() && count_values(row) < count_values(below[0])) continue;
    const bool named = at == 0 || is_telling;
    // A title in a blank-separated file may hold "from" and "to" as words.
    const bool fits = sample.separator != Separator::blanks || row.filled == width || below.size() < 2;
    if (named && fits && has_known_names(row, below, context)) {
      if (under_title) return {&row, below};
      if (!shares_ids(row, below, context) && !shares_ids(row, rows.first(at), context)) {
        context.fail(row.line, quote(row.text) + " looks like a header, but the rows above it look like data",
                     "add the table option skip=" + std::to_string(row.line - 1) + " to skip them, or header=no");
      }
    }
    if (row.filled != width || std::exchange(seen_full_row, true)) continue;
    // A title may have as many words as the table has columns.
    if (starts_with_header(below, context)) continue;
    if (under_title && (has_asked_names(row, context) || is_text_above_numbers(row, below, context))) {
      refuse_second_header(below, context);
      return {&row, below};
    }
  }

  if (const SampleRow* comment = header_in_comments(sample, context)) return {comment, rows};
  if (context.spec.header == true) {
    const auto first =
        std::ranges::find_if(rows, [&](const SampleRow& row) { return row.filled >= std::min<std::size_t>(width, 2); });
    return {&*first, {first + 1, rows.end()}};
  }
  if (context.kind == TableKind::attributes || context.kind == TableKind::words) return by_values(rows, context);
  refuse_if_unclear(rows, context);
  return {.data = rows, .is_doubtful = may_be_header(rows, context)};
}

}  // namespace probpath
