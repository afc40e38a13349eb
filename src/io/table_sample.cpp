#include "io/table_sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "io/text.hpp"
#include "probpath/error.hpp"

namespace probpath {
namespace {

constexpr std::size_t kRowsForSeparator = 50;

SampleRow make_row(std::uint64_t line, std::string_view text, const Fields& fields) {
  return {.line = line, .text = text, .fields = {fields.all().begin(), fields.all().end()}, .filled = fields.filled()};
}

std::vector<SampleRow> split_rows(Lines lines, Separator separator, std::size_t limit, Mark allowed) {
  std::vector<SampleRow> rows;
  Fields fields;
  bool gap = false;
  for (std::string_view text; rows.size() < limit && lines.next(text);) {
    const Mark mark = mark_of(text);
    if (mark != Mark::none && allowed != Mark::comment && mark != allowed) continue;
    const std::uint64_t line = lines.number;
    // Under the wrong separator a quote may never close; the reader reports one that is really open.
    Lines further = lines;
    if (!fields.split(text, separator, further)) {
      rows.push_back({.line = line, .text = text, .fields = {std::string(text)}, .filled = 1});
      continue;
    }
    lines = further;
    const bool empty = fields.filled() == 0;
    if (!empty) {
      rows.push_back(make_row(line, text, fields));
      rows.back().after_gap = gap;
    }
    gap = empty;
  }
  return rows;
}

// How well a separator suits some rows. Later members count only between equals.
struct Fit {
  bool finds_header = false;
  bool splits_most = false;
  bool is_tab = false;  // Names seldom hold one.
  std::size_t regular_rows = 0;
  bool finds_numbers = false;

  bool is_plausible() const { return finds_header || splits_most; }
  auto operator<=>(const Fit&) const = default;
};

Fit fit_of(SampleRows rows, Separator separator, const TableContext& context) {
  const std::size_t width = usual_width(rows);
  Fit fit{.is_tab = separator == Separator::tab};
  std::size_t split_count = 0;
  for (const SampleRow& row : rows) {
    split_count += (context.kind == TableKind::attributes ? row.fields.size() : row.filled) >= 2 ? 1 : 0;
    fit.regular_rows += row.filled == width ? 1 : 0;
    fit.finds_header = fit.finds_header || names_both_ends(context.names.roles(row.fields));
  }
  fit.splits_most = split_count > 0 && 2 * split_count >= rows.size();
  for (std::size_t column = 0; column < width; ++column) fit.finds_numbers |= holds_numbers(rows, column);
  return fit;
}

// "a b 0,5" and "a b<tab>0.5" would pass for two ids.
void check_not_blank_separated(SampleRows rows, const TableContext& context) {
  if (usual_width(rows) != 2 || !holds_numbers(rows, 1)) return;
  const auto has_two_ids = [&](const SampleRow& row) {
    return row[0].find(' ') != std::string_view::npos && !row.text.starts_with('"') && !context.knows(row[0]);
  };
  if (!std::ranges::all_of(rows, has_two_ids)) return;
  context.fail(rows[0].line, "cannot tell what separates the fields of " + quote(rows[0].text),
               "add the table option separator=blanks, or separator=tab, comma or semicolon");
}

// "(a, b)" and "'a','b'", as programs print them. The "(a" of one row and the "a)" of another would be two nodes.
void check_not_wrapped(SampleRows rows, const TableContext& context) {
  if (rows.empty() || context.spec.separator) return;
  const auto refuse_if_all = [&](std::string_view wrapping, bool (*is_wrapped)(const SampleRow&)) {
    if (!std::ranges::all_of(rows, is_wrapped)) return;
    context.fail(rows[0].line, fmt::format("each row is in {}, as {} is", wrapping, quote(rows[0].text)),
                 "remove them, or if they belong to the ids name the separator with the table option separator=");
  };
  refuse_if_all("brackets", [](const SampleRow& row) {
    const std::string_view last = row[row.filled - 1];
    return (row[0].starts_with('(') || row[0].starts_with('[')) &&
           row[0].find_first_of(")]") == std::string_view::npos && (last.ends_with(')') || last.ends_with(']'));
  });
  refuse_if_all("single quotes",
                [](const SampleRow& row) { return row[0].starts_with('\'') && row[0].ends_with('\''); });
}

bool most_have(SampleRows rows, std::string_view field) {
  const auto has_it = [&](const SampleRow& row) { return std::ranges::count(row.fields, field) != 0; };
  return 2 * static_cast<std::size_t>(std::ranges::count_if(rows, has_it)) > rows.size();
}

Separator choose_separator(const Lines& lines, Mark allowed, const TableContext& context) {
  const auto rows_by = [&](Separator separator) { return split_rows(lines, separator, kRowsForSeparator, allowed); };
  const auto fit_by = [&](Separator separator) { return fit_of(rows_by(separator), separator, context); };
  // Names often hold blanks, so any of these that splits most rows wins.
  Separator best = Separator::blanks;
  Fit best_fit;
  for (const Separator separator : {Separator::tab, Separator::semicolon, Separator::comma}) {
    const Fit fit = fit_by(separator);
    if (!fit.is_plausible() || fit <= best_fit) continue;
    best = separator;
    best_fit = fit;
  }
  if (best_fit.finds_header) return best;
  const Fit blanks = fit_by(Separator::blanks);
  if (best == Separator::blanks) {
    // With blanks around it, as in "a :: b", a separator would pass for a label.
    const std::vector<SampleRow> rows = rows_by(best);
    if (most_have(rows, "::")) return Separator::colons;
    if (most_have(rows, "|")) return Separator::bar;
    const Fit colons = fit_by(Separator::colons);
    return colons.is_plausible() && colons > blanks ? Separator::colons : Separator::blanks;
  }
  // Between blanks, some numbers may have a decimal comma.
  const bool blanks_fit_better = blanks.finds_header
                                     ? blanks.regular_rows >= best_fit.regular_rows
                                     : blanks.finds_numbers && blanks.regular_rows > best_fit.regular_rows;
  const std::vector<SampleRow> rows = rows_by(best);
  if (best == Separator::comma && usual_width(rows) == 2 && blanks_fit_better) return Separator::blanks;
  check_not_blank_separated(rows, context);
  return best;
}

// A first line such as "sep=;" tells spreadsheets the separator.
std::optional<Separator> take_separator_line(Lines& lines) {
  for (const Separator separator : {Separator::tab, Separator::semicolon, Separator::comma, Separator::bar}) {
    if (lines.rest.starts_with(std::string("sep=") + static_cast<char>(separator) + '\n')) {
      std::string_view text;
      lines.next(text);
      return separator;
    }
  }
  return std::nullopt;
}

bool has_marked_id(const SampleRow& row) {
  return std::any_of(row.fields.begin() + 1, row.fields.end(), [](const std::string& field) {
    return field.size() > 1 && mark_of(field) == Mark::unclear && !is_missing_value(field) &&
           field.find(' ') == std::string::npos;
  });
}

std::vector<SampleRow> comments_above(Lines lines, std::uint64_t first_row, Separator separator) {
  std::vector<SampleRow> comments;
  Fields fields;
  for (std::string_view text; lines.next(text) && lines.number < first_row;) {
    if (mark_of(text) == Mark::none) continue;
    const std::size_t start = text.find_first_not_of("#% ");
    if (start != std::string_view::npos && fields.split(text.substr(start), separator)) {
      comments.push_back(make_row(lines.number, text, fields));
    }
  }
  return comments;
}

}  // namespace

void TableContext::fail(std::uint64_t line, std::string cause, std::string remedy) const {
  throw InputError({.file = file, .line = line, .cause = std::move(cause), .remedy = std::move(remedy)});
}

void TableContext::fail_on_doubtful_header(std::uint64_t line, std::string_view text) const {
  fail(line, "cannot tell whether " + quote(text) + " is a header", "add the table option header=yes or header=no");
}

TableSample sample_table(Lines lines, const TableContext& context) {
  const std::optional<Separator> declared = take_separator_line(lines);
  TableSample sample{.skipped_lines = lines.number};

  Mark allowed = context.spec.comments == false ? Mark::comment : Mark::none;
  const bool undecided = !context.spec.comments;
  if (undecided && split_rows(lines, Separator::blanks, 1, allowed).empty()) allowed = Mark::unclear;
  if (context.spec.separator || declared) {
    sample.separator = context.spec.separator ? *context.spec.separator : *declared;
  } else {
    sample.separator = choose_separator(lines, allowed, context);
  }

  sample.rows = split_rows(lines, sample.separator, kSampleRows, undecided ? Mark::unclear : allowed);
  const auto is_marked = [](const SampleRow& row) { return mark_of(row.text) != Mark::none; };
  if (undecided) {
    const std::size_t width = usual_width(sample.rows);
    sample.has_marked_ids = std::ranges::any_of(sample.rows, [&](const SampleRow& row) {
      return row.filled == width && (has_marked_id(row) || (is_marked(row) && context.knows(row[0])));
    });
    if (!sample.has_marked_ids && allowed == Mark::none) std::erase_if(sample.rows, is_marked);
  }
  check_not_wrapped(sample.rows, context);
  if (!sample.rows.empty()) sample.comments = comments_above(lines, sample.rows[0].line, sample.separator);
  return sample;
}

std::size_t usual_width(SampleRows rows, std::uint64_t* line) {
  std::map<std::size_t, std::size_t> counts;
  for (const SampleRow& row : rows) ++counts[row.fields.size()];
  std::pair<std::size_t, std::size_t> commonest;
  for (const auto& [size, count] : counts) commonest = std::max(commonest, {count, size});
  // Empty fields at the end count only if some row of that size fills them.
  std::size_t width = 0;
  for (const SampleRow& row : rows) {
    if (row.fields.size() != commonest.second || row.filled <= width) continue;
    width = row.filled;
    if (line != nullptr) *line = row.line;
  }
  return width;
}

Values distinct(SampleRows rows, std::size_t column) {
  Values values;
  for (const SampleRow& row : rows) values.insert(row[column]);
  return values;
}

bool is_fraction(std::string_view text) {
  const auto value = parse_number(text);
  return value && *value > 0 && *value < 1;
}

bool holds_numbers(SampleRows rows, std::size_t column) {
  const auto count =
      std::ranges::count_if(rows, [&](const SampleRow& row) { return parse_number(row[column]).has_value(); });
  return 2 * static_cast<std::size_t>(count) > rows.size();
}

bool names_both_ends(std::span<const Role> roles) {
  return std::ranges::count(roles, Role::source) != 0 && std::ranges::count(roles, Role::target) != 0;
}

}  // namespace probpath
