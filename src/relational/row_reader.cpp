#include "relational/row_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "io/text.hpp"

namespace probpath::relational {
namespace {

constexpr std::size_t kFirstRows = 200;

// Options that name columns wait until the names are known.
TableSpec without_names(TableSpec spec) {
  if (spec.probability || spec.scale || spec.undirected) {
    throw InputError({.file = spec.path,
                      .cause = "probability=, scale= and undirected are not options of a table of attributes",
                      .remedy = "give them to the table after --graph"});
  }
  spec.header = false;
  spec.columns.clear();
  spec.conditions.clear();
  return spec;
}

bool names_ids(std::string_view text) {
  constexpr std::array<std::string_view, 9> kNames = {"",       "id",   "node", "nodeid", "name",
                                                      "source", "from", "page", "target"};
  return std::ranges::count(kNames, simplify_name(text)) != 0;
}

bool recurs(SampleRows below, std::size_t column, std::string_view value) {
  return std::ranges::any_of(below, [&](const SampleRow& row) { return row[column] == value; });
}

bool holds_only_numbers(SampleRows rows, std::size_t column) {
  const auto is_number = [&](const SampleRow& row) { return parse_number(row[column]).has_value(); };
  return std::ranges::any_of(rows, is_number) && std::ranges::all_of(rows, [&](const SampleRow& row) {
           return is_number(row) || is_missing_value(row[column]);
         });
}

}  // namespace

bool is_unknown_cell(std::string_view text) {
  constexpr std::array<std::string_view, 12> kSpellings = {"",    "?",    "NA",   "N/A", "n/a",  "NaN",
                                                           "nan", "null", "NULL", "\\N", "<NA>", "#N/A"};
  return text.size() <= 4 && std::ranges::count(kSpellings, text) != 0;
}

RowReader::RowReader(const std::string& table, std::span<const std::string> expected_columns,
                     const std::function<bool(std::string_view)>& is_node)
    : given_(parse_table_spec(table, TableKind::any)),
      reader_(without_names(given_), TableKind::attributes, {}),
      context_{TableKind::attributes, given_, reader_.file(), ColumnNames(TableKind::attributes, ""), {}} {
  while (first_rows_.size() < kFirstRows && reader_.next()) {
    first_rows_.push_back({.line = reader_.line(), .fields = {reader_.fields().begin(), reader_.fields().end()}});
  }
  if (first_rows_.empty()) fail("it holds no rows", "check that the file was written in full");
  const auto judge = [&] { return is_node ? !is_node(first_rows_[0][0]) : starts_with_header(expected_columns); };
  if (given_.header ? *given_.header : judge()) header_ = first_rows_[next_first_row_++].fields;
  name_columns();

  // `where=` may name a column that `columns=` skips.
  std::vector<std::string> known_as = names_;
  for (std::size_t column = 0; column < header_.size(); ++column) {
    if (known_as[column].empty()) known_as[column] = header_[column];
  }
  std::vector<Holds> holds(names_.size(), Holds::anything);
  holds[0] = Holds::ids;
  filter_ = RowFilter(known_as, holds, context_);
}

bool RowReader::starts_with_header(std::span<const std::string> expected_columns) const {
  const SampleRow& first = first_rows_[0];
  const SampleRows below = SampleRows(first_rows_).subspan(1);
  std::set<std::string> expected;
  for (const std::string& name : expected_columns) expected.insert(simplify_name(name));
  for (const std::string& name : given_.asked_columns) expected.insert(simplify_name(name));
  for (const std::string_view name : split(given_.columns, ':')) expected.insert(simplify_name(name));
  expected.erase("");

  bool looks_like_data = false;
  for (std::size_t column = 0; column < first.fields.size(); ++column) {
    const std::string& cell = first.fields[column];
    const auto is_named = [&] { return column == 0 ? names_ids(cell) : expected.contains(simplify_name(cell)); };
    if (parse_number(cell) || (column != 0 && is_unknown_cell(cell)) || recurs(below, column, cell)) {
      looks_like_data = true;
    } else if (is_named() || (!is_missing_value(cell) && holds_only_numbers(below, column))) {
      return true;
    }
  }
  if (looks_like_data) return false;
  // A word that no later row repeats is no value of a column whose other values do repeat. But it may be a class with
  // one example, so it takes two such words, or one and a caller who knows the columns by name.
  const auto is_name = [](const std::string& name) { return !parse_number(name); };
  std::size_t signs = given_.columns.empty() && std::ranges::any_of(expected_columns, is_name) ? 1 : 0;
  for (std::size_t column = 1; column < first.fields.size(); ++column) {
    std::set<std::string_view> values;
    for (const SampleRow& row : below) values.insert(row[column]);
    signs += values.size() < below.size() ? 1 : 0;
  }
  if (signs >= 2) return true;
  context_.fail(first.line, "cannot tell whether " + quote(join(first.fields, " ")) + " is a header",
                "add the table option header=yes or header=no");
}

void RowReader::name_columns() {
  for (std::size_t column = 0; column < first_rows_[0].fields.size(); ++column) {
    names_.push_back(header_.empty() || header_[column].empty() ? std::to_string(column + 1) : header_[column]);
  }
  if (!given_.columns.empty()) rename_columns();
  std::set<std::string_view> seen;
  for (const std::string& name : names_) {
    if (name.empty() || seen.insert(name).second) continue;
    context_.fail(header_.empty() ? 0 : first_rows_[0].line, "two columns are named " + quote(name),
                  "rename one, or skip it with _ in the table option columns=");
  }
  if (seen.empty()) fail("columns= skips every column", "name at least the one with the ids");
}

// As for other tables, but "..." stands for as many columns as are needed, which keep their names.
void RowReader::rename_columns() {
  const std::vector<std::string_view> given = split(given_.columns, ':');
  const auto gaps = static_cast<std::size_t>(std::ranges::count(given, "..."));
  if (gaps > 1 || given.size() - gaps > names_.size() || std::ranges::count(given, "") != 0) {
    fail(fmt::format("columns={} does not fit its {}", given_.columns, counted(names_.size(), "column")),
         "list names with colons between them; _ skips a column, and one ... stands for many");
  }
  std::size_t column = 0;
  for (const std::string_view name : given) {
    if (name == "...") {
      column += names_.size() + 1 - given.size();
    } else {
      names_[column++] = trim(name) == "_" ? "" : trim(name);
    }
  }
  for (; column < names_.size(); ++column) names_[column].clear();
}

bool RowReader::next() {
  while (true) {
    if (next_first_row_ < first_rows_.size()) {
      const SampleRow& row = first_rows_[next_first_row_++];
      fields_.assign(row.fields.begin(), row.fields.end());
      line_ = row.line;
    } else if (reader_.next()) {
      fields_.assign(reader_.fields().begin(), reader_.fields().end());
      line_ = reader_.line();
    } else {
      line_ = 0;
      filter_.check(context_);
      return false;
    }
    if (!std::ranges::equal(fields_, header_) && filter_.keeps(fields_, line_, context_)) return true;
  }
}

std::string_view RowReader::required(std::size_t column, std::string_view what) const {
  if (fields_[column].empty()) {
    fail(fmt::format("the {} (column {}) is empty", what, column + 1), "fill it in or remove the row");
  }
  if (fields_[column].find('\n') != std::string_view::npos) {
    fail(fmt::format("the {} {} holds a line break", what, quote(fields_[column])),
         "remove it, or look for a stray quote");
  }
  return fields_[column];
}

std::string RowReader::describe() const {
  std::string text = header_.empty() ? "with no header" : "with a header";
  const auto skipped = static_cast<std::size_t>(std::ranges::count(names_, ""));
  if (skipped != 0) text += fmt::format("; {} ignored", counted(skipped, "column"));
  if (!given_.conditions.empty()) text += fmt::format("; {} left out", counted(filter_.left_out(), "row"));
  return text;
}

void RowReader::fail(std::string cause, std::string remedy) const {
  context_.fail(line_, std::move(cause), std::move(remedy));
}

}  // namespace probpath::relational
