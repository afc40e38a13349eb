#include "relational/row_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <exception>
#include <iterator>
#include <utility>

#include "io/text.hpp"

namespace probpath::relational {
namespace {

constexpr std::size_t kFirstRows = 200;
constexpr std::size_t kMostTitleRows = 20;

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

std::set<std::string> expected_names(const TableSpec& spec, const HeaderHints& hints) {
  std::set<std::string> expected;
  for (const std::string& name : hints.expected_columns) expected.insert(simplify_name(name));
  for (const std::string& name : spec.asked_columns) expected.insert(simplify_name(name));
  for (const std::string_view name : split(spec.columns, ':')) expected.insert(simplify_name(name));
  expected.erase("");
  return expected;
}

bool holds_only_numbers(SampleRows rows, std::size_t column) {
  const auto is_number = [&](const SampleRow& row) { return parse_number(row[column]).has_value(); };
  return std::ranges::any_of(rows, is_number) && std::ranges::all_of(rows, [&](const SampleRow& row) {
           return is_number(row) || is_missing_value(row[column]);
         });
}

// What the cells of a row say about its being a header.
struct Signs {
  bool has_name = false;
  bool has_text_above_numbers = false;
  bool has_number_or_gap = false;
  bool has_recurring_text = false;
  std::size_t repeating_columns = 0;  // Those in which the rows below repeat a value.

  bool looks_like_data() const { return has_number_or_gap || has_recurring_text; }
  bool is_plain_header() const { return has_name || (has_text_above_numbers && !looks_like_data()); }
};

Signs signs_of_first(SampleRows rows, const std::set<std::string>& expected) {
  const SampleRow& first = rows[0];
  std::vector<SampleRow> below;  // Without copies of the first, which `cat` makes of a header.
  std::ranges::copy_if(rows, std::back_inserter(below),
                       [&](const SampleRow& row) { return row.fields != first.fields; });
  Signs signs;
  for (std::size_t column = 0; column < first.fields.size(); ++column) {
    const std::string& cell = first.fields[column];
    std::set<std::string_view> values;
    for (const SampleRow& row : below) values.insert(row[column]);
    signs.repeating_columns += column != 0 && values.size() < below.size() ? 1 : 0;
    if (parse_number(cell) || (column != 0 && is_unknown_cell(cell))) {
      signs.has_number_or_gap = true;
    } else if (values.contains(cell)) {
      signs.has_recurring_text = true;
    } else if (column == 0 ? names_ids(cell) : expected.contains(simplify_name(cell))) {
      signs.has_name = true;
    } else if (!is_missing_value(cell) && holds_only_numbers(below, column)) {
      signs.has_text_above_numbers = true;
    }
  }
  return signs;
}

// A spreadsheet pads a title to the width of the table.
bool may_be_title(const SampleRow& row) {
  return 2 * static_cast<std::size_t>(std::ranges::count(row.fields, "")) >= row.fields.size();
}

}  // namespace

bool is_unknown_cell(std::string_view text) {
  constexpr std::array<std::string_view, 12> kSpellings = {"",    "?",    "NA",   "N/A", "n/a",  "NaN",
                                                           "nan", "null", "NULL", "\\N", "<NA>", "#N/A"};
  return text.size() <= 4 && std::ranges::count(kSpellings, text) != 0;
}

RowReader::RowReader(const std::string& table, const HeaderHints& hints)
    : given_(parse_table_spec(table, TableKind::any)),
      reader_(without_names(given_), TableKind::attributes, {}),
      context_{TableKind::attributes, given_, reader_.file(), ColumnNames(TableKind::attributes, ""), {}} {
  const std::set<std::string> expected = expected_names(given_, hints);
  read_first_rows(expected);
  if (given_.header ? *given_.header : starts_with_header(expected, hints))
    header_ = first_rows_[next_first_row_++].fields;
  refuse_row_numbers();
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

// Rows that do not fit the table, or are mostly empty, are a title if a plain header follows.
void RowReader::read_first_rows(const std::set<std::string>& expected) {
  std::exception_ptr misfit;
  for (bool has_more = true; has_more && first_rows_.size() < kFirstRows;) {
    try {
      has_more = reader_.next();
    } catch (const InputError&) {
      if (!misfit) misfit = std::current_exception();
      if (!first_rows_.empty() || ++title_rows_ > kMostTitleRows) std::rethrow_exception(misfit);
      continue;
    }
    if (has_more)
      first_rows_.push_back({.line = reader_.line(), .fields = {reader_.fields().begin(), reader_.fields().end()}});
  }
  for (std::size_t at = 0; at < std::min(first_rows_.size(), kMostTitleRows) && given_.header != false; ++at) {
    if (signs_of_first(SampleRows(first_rows_).subspan(at), expected).is_plain_header()) {
      first_rows_.erase(first_rows_.begin(), first_rows_.begin() + static_cast<std::ptrdiff_t>(at));
      title_rows_ += at;
      return;
    }
    if (!may_be_title(first_rows_[at])) break;
  }
  if (misfit) std::rethrow_exception(misfit);
  if (first_rows_.empty()) fail("it holds no rows", "check that the file was written in full");
}

bool RowReader::starts_with_header(const std::set<std::string>& expected, const HeaderHints& hints) const {
  const SampleRow& first = first_rows_[0];
  const bool starts_with_node = hints.is_node(first[0]);
  if (hints.knows_all_nodes) return !starts_with_node;
  const Signs signs = signs_of_first(first_rows_, expected);
  if (signs.is_plain_header()) return true;
  if (starts_with_node) return false;
  if (signs.has_text_above_numbers) {
    // Columns may be named by numbers, but a row may also have a slip in one.
    if (!signs.has_recurring_text) return true;
  } else if (signs.looks_like_data()) {
    return false;
  } else {
    // A word that no later row repeats is no value of a column whose other values do repeat. But it may be a class
    // with one example, so it takes two such words, or one and a caller who knows the columns by name.
    const auto is_name = [](const std::string& name) { return !parse_number(name); };
    const bool knows_names = given_.columns.empty() && std::ranges::any_of(hints.expected_columns, is_name);
    if (signs.repeating_columns >= (knows_names ? 1 : 2)) return true;
  }
  context_.fail(first.line, "cannot tell whether " + quote(join(first.fields, " ")) + " is a header",
                "add the table option header=yes or header=no");
}

// pandas and R write row numbers in a first column with no name. As ids they would match a graph of numbers, wrongly.
void RowReader::refuse_row_numbers() const {
  if (header_.size() < 3 || !header_[0].empty() || !given_.columns.empty()) return;
  const SampleRows rows = SampleRows(first_rows_).subspan(1);
  std::set<std::string_view> seconds;
  for (const SampleRow& row : rows) seconds.insert(row[1]);
  const bool are_ids = names_ids(header_[1]) || seconds.size() == rows.size();
  if (!are_ids || !holds_only_numbers(rows, 0)) return;
  context_.fail(first_rows_[0].line,
                "cannot tell whether the ids are in the first column, which has no name, or in " + quote(header_[1]),
                "add the table option columns=_:... to skip the first, or columns=... to take it");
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
  if (title_rows_ != 0) text += fmt::format(", below {} of title", counted(title_rows_, "line"));
  const auto skipped = static_cast<std::size_t>(std::ranges::count(names_, ""));
  if (skipped != 0) text += fmt::format("; {} ignored", counted(skipped, "column"));
  if (!given_.conditions.empty()) text += fmt::format("; {} left out", counted(filter_.left_out(), "row"));
  return text;
}

void RowReader::fail(std::string cause, std::string remedy) const {
  context_.fail(line_, std::move(cause), std::move(remedy));
}

}  // namespace probpath::relational
