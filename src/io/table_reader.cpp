#include "io/table_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/attribute_columns.hpp"
#include "io/table_columns.hpp"
#include "io/text.hpp"

namespace probpath {
namespace {

// Every row's first field comes here, so it copies nothing.
bool is_same_but_for_case(std::string_view one, std::string_view other) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(one, other, {}, lower, lower);
}

// Two names alone could be an edge from a node "source" to a node "target", if there is another sign of such nodes.
bool holds_ids(const TableHeader& header, const TableContext& context) {
  if (header.row->filled != 2 || context.kind == TableKind::attributes || context.kind == TableKind::words)
    return false;
  const std::string_view one = (*header.row)[0];
  const std::string_view other = (*header.row)[1];
  const auto is_name = [&](std::string_view text) {
    return is_same_but_for_case(text, one) || is_same_but_for_case(text, other);
  };
  if (context.is_node) return context.knows(one) && context.knows(other);
  return std::ranges::any_of(header.data, [&](const SampleRow& row) { return is_name(row[0]) != is_name(row[1]); });
}

// Database shells and Markdown draw a line below the header.
bool is_rule(const SampleRow& row) {
  return std::ranges::all_of(row.fields, [](const std::string& field) {
    return field.size() != 1 && field.find_first_not_of("-=:") == std::string::npos;
  });
}

}  // namespace

TableReader::TableReader(TableSpec spec, TableKind kind, const Layout& earlier,
                         std::function<bool(std::string_view)> is_node)
    : lines_(spec.path),
      context_{kind, std::move(spec), lines_.name(), ColumnNames(kind, earlier.columns), std::move(is_node)} {
  refuse_matrix_sizes();
  learn_shape();
  std::vector<Holds> contents(roles_.size());
  for (std::size_t column = 0; column < contents.size(); ++column) contents[column] = holds(column);
  filter_ = RowFilter(names_, contents, context_);
  layout_ = {.columns = context_.names.record(roles_, header_),
             .source_type = context_.spec.source_type.value_or(earlier.source_type),
             .target_type = context_.spec.target_type.value_or(earlier.target_type)};
}

// Below its comments, a MatrixMarket file has a line of sizes that would pass for a row.
void TableReader::refuse_matrix_sizes() {
  Lines lines = lines_.preview();
  std::string_view text;
  if (!lines.next(text) || !text.starts_with('%')) return;
  const std::string banner = lower_case(text);
  if (!simplify_name(banner).starts_with("matrixmarketmatrix")) return;
  if (banner.find("coordinate") == std::string::npos) {
    context_.fail(1, "a dense MatrixMarket file has no sources and targets", "save the matrix in coordinate format");
  }
  while (trim(text).empty() || trim(text).starts_with('%')) {
    if (!lines.next(text)) return;
  }
  if (spec().skip >= lines.number) return;
  std::string remedy = fmt::format("add the table option skip={}", lines.number);
  if (banner.find(" symmetric") != std::string::npos) {
    remedy += "; the file lists each pair one way only, so a graph or a split needs undirected too";
  }
  context_.fail(lines.number, quote(text) + " gives the sizes of a MatrixMarket matrix, and is not a row", remedy);
}

void TableReader::learn_shape() {
  const auto skip_through = [&](std::uint64_t line) {
    for (std::string_view text; lines_.number() < line && lines_.next(text);) {
      if (context_.kind == TableKind::any && lines_.number() > context_.spec.skip) heading_.append(text).append("\n");
    }
  };
  skip_through(context_.spec.skip);
  TableSample sample;
  while (sample.rows.empty()) {
    const Lines preview = lines_.preview();
    if (preview.rest.empty()) {
      throw EmptyTable({.file = file(),
                        .cause = "it holds no rows",
                        .remedy = context_.spec.path == "-" ? "check what feeds it, and that only one table is named -"
                                                            : "check that the file was written in full"});
    }
    sample = sample_table(preview, context_);
    if (sample.rows.empty()) skip_through(preview.number + std::ranges::count(preview.rest, '\n'));
  }
  separator_ = sample.separator;
  has_marked_ids_ = sample.has_marked_ids;

  for (const SampleRow& comment : sample.comments) {
    comments_.push_back(lower_case(comment.text.substr(comment.text.find_first_not_of("#% "))));
  }

  TableHeader header = find_header(sample, context_);
  std::size_t width = usual_width(header.data, &model_line_);
  if (header.is_doubtful) {
    doubtful_line_ = header.data[0].line;
    doubtful_text_ = header.data[0].text;
    doubtful_names_ = header.data[0].fields;
    doubtful_names_.resize(std::max(doubtful_names_.size(), width));
  }
  std::uint64_t last_skipped = sample.skipped_lines;
  if (header.row != nullptr) {
    // The last columns may have no names.
    width = std::max(header.row->filled, header.row->fields.size() >= width ? width : 0);
    last_skipped = model_line_ = header.row->line;
    header_ = header.row->fields;
    header_.resize(width);
    header_holds_ids_ = holds_ids(header, context_);
    title_rows_ = std::ranges::count_if(sample.rows, [&](const SampleRow& row) { return row.line < model_line_; });
    for (const std::string& name : header_) last_skipped += std::ranges::count(name, '\n');
    if (!header.data.empty() && is_rule(header.data[0])) {
      last_skipped = header.data[0].line;
      header.data = header.data.subspan(1);
    }
  }
  learn_columns(header, width);
  skip_through(last_skipped);
}

void TableReader::learn_columns(const TableHeader& header, std::size_t width) {
  if (context_.kind == TableKind::attributes) {
    AttributeColumns columns = assign_attributes(header, width, context_);
    names_ = std::move(columns.names);
    roles_ = std::move(columns.roles);
  } else {
    names_ = header_;
    roles_ = assign_columns(header, width, context_);
  }
  for (const Role role : kRoles) {
    const auto found = std::ranges::find(roles_, role);
    places_[static_cast<std::size_t>(role)] = found == roles_.end() ? kAbsent : found - roles_.begin();
  }
  if (!has(Role::target))
    places_[static_cast<std::size_t>(Role::target)] =
        place(context_.kind == TableKind::nodes ? Role::source : Role::label);
  const SampleRows some_rows = header.data.first(std::min<std::size_t>(header.data.size(), 100));
  for (std::size_t column = 0; column < width; ++column) holds_numbers_.push_back(holds_numbers(some_rows, column));
  ignored_numbers_ = find_ignored_numbers(header.data);
}

bool TableReader::next() {
  for (std::string_view text; lines_.next(text);) {
    line_ = lines_.number();
    if (text.empty() || ((is_blank(text[0]) || is_comment_sign(text[0])) && is_comment(text))) continue;
    if (!fields_.split(text, separator_, lines_)) {
      fail("a quote opens here and never closes", "close it, or write the field as \"\"\"like this\"");
    }
    spans_lines_ = lines_.number() != line_;
    const std::size_t filled = fields_.filled();
    if (filled == 0 || (filled == 1 && is_comment_in_cell())) continue;
    if (repeats_header()) {
      ++repeated_headers_;
      continue;
    }
    if (doubtful_line_ != 0) settle_doubt();
    if (fields_.size() < roles_.size() || filled > roles_.size()) fail_on_width(spans_lines_ ? fields_[0] : text);
    if (other_header_line_ == 0 && names_ends()) other_header_line_ = line_;
    if (!filter_.keeps(fields_.all(), line_, context_)) continue;
    text_ = spans_lines_ ? fields_.joined() : text;
    ++rows_;
    if (budget_ != 0) count_as_held();
    return true;
  }
  line_ = 0;
  filter_.check(context_);
  return false;
}

void TableReader::count_as_held() {
  constexpr std::size_t kBytesBesideText = 72;  // A row's numbers, and their copy while an array grows.
  held_bytes_ += text_.size() + kBytesBesideText;
  if (held_bytes_ <= budget_) return;
  const double share = share_read() > 0 ? share_read() : 0.25;
  // With as much again for the work on the rows.
  throw MemoryShortfall(static_cast<std::size_t>(2 * static_cast<double>(held_bytes_) / share), budget_);
}

double TableReader::number(Role role) const {
  const std::string_view text = (*this)[role];
  const double value = number_or_nan(text);
  if (!std::isnan(value) && has_doubtful_comma(text)) {
    fail(fmt::format("the comma in {} may mark decimals or thousands", quote(text)), "write it without a comma");
  }
  return value;
}

Holds TableReader::holds(std::size_t column) const {
  const Role role = roles_[column];
  if (column == place(Role::source) || column == place(Role::target)) {
    const bool is_named = context_.kind == TableKind::attributes || !spec().columns.empty() ||
                          (has_header() && context_.names.role(header_[column]) == role);
    if (role != Role::label) return is_named ? Holds::ids : Holds::likely_ids;
  }
  const bool is_class = role == Role::label && context_.kind != TableKind::graph;
  return is_class || role == Role::probability ? Holds::measures : Holds::anything;
}

std::optional<std::size_t> TableReader::find_ignored_numbers(SampleRows rows) const {
  const bool may_have_some = context_.kind == TableKind::graph || context_.kind == TableKind::weighted_pairs;
  if (!may_have_some || has(Role::probability) || spec().probability || !spec().columns.empty()) return std::nullopt;
  for (std::size_t column = 0; column < roles_.size(); ++column) {
    const bool is_of_no_use =
        has_header() && (header_[column].empty() || context_.names.role(header_[column]) == Role::skipped);
    if (is_of_no_use || uses_role(context_.kind, roles_[column])) continue;
    const auto has_fraction = [&](const SampleRow& row) { return is_fraction(row[column]); };
    if (holds_numbers_[column] || std::ranges::any_of(rows, has_fraction)) return column;
  }
  return std::nullopt;
}

std::optional<std::string> TableReader::warning_of_ignored_numbers() const {
  if (!ignored_numbers_) return std::nullopt;
  const auto option = [&](Role of_numbers) {
    std::vector<std::string> names;
    for (std::size_t column = 0; column < roles_.size(); ++column) {
      const Role role = column == ignored_numbers_ ? of_numbers : roles_[column];
      names.emplace_back(uses_role(context_.kind, role) ? name_of(role) : "_");
    }
    while (names.back() == "_") names.pop_back();
    return join(names, ":");
  };
  return fmt::format(
      "warning: {}: the numbers in column {} are ignored; add the table option columns={} if they are {}, or "
      "columns={} if not",
      file(), *ignored_numbers_ + 1, option(Role::probability),
      context_.kind == TableKind::graph ? "probabilities" : "weights", option(Role::skipped));
}

void TableReader::refuse_doubtful_header() const {
  if (doubtful_line_ != 0) context_.fail_on_doubtful_header(doubtful_line_, doubtful_text_);
}

// A name that a later row has too is an id.
void TableReader::settle_doubt() {
  if (std::ranges::equal(fields_.all(), doubtful_names_)) return;
  for (const std::string& name : doubtful_names_) {
    if (!name.empty() && std::ranges::count(fields_.all(), name) != 0) doubtful_line_ = 0;
  }
}

std::optional<std::string> TableReader::warning_of_header() const {
  if (other_header_line_ != 0) {
    return fmt::format("warning: {}:{}: this row is read as data; if it is a second header, remove it", file(),
                       other_header_line_);
  }
  if (doubtful_line_ == 0) return std::nullopt;
  return fmt::format(
      "warning: {}:{}: {} and {} are in no other row; if they are a header, add the table option header=yes", file(),
      doubtful_line_, quote(doubtful_names_[place(Role::source)]), quote(doubtful_names_[place(Role::target)]));
}

bool TableReader::is_comment(std::string_view text) {
  const Mark mark = mark_of(text);
  if (mark == Mark::none || context_.spec.comments == false) return false;
  if (mark == Mark::comment || context_.spec.comments == true) return true;
  if (has_marked_ids_) return false;
  if (!fields_.split(text, separator_)) return true;
  if (fields_.size() >= roles_.size() && context_.knows(fields_[0])) return false;
  if (!fits_table()) return true;
  fail(fmt::format("cannot tell whether {} is a comment or a row", quote(text)),
       "add the table option comments=yes to skip such lines, or comments=no to read them");
}

// A spreadsheet pads a comment with empty cells, and quotes it if it holds the separator.
bool TableReader::is_comment_in_cell() const {
  return roles_.size() > 1 && spec().comments != false && mark_of(fields_[0]) == Mark::comment &&
         !context_.knows(fields_[0]);
}

bool TableReader::fits_table() const {
  if (fields_.size() < roles_.size() || fields_.filled() > roles_.size() || fields_.filled() < 2) return false;
  for (std::size_t column = 0; column < roles_.size(); ++column) {
    if (holds_numbers_[column] && !parse_number(fields_[column]) && !is_missing_value(fields_[column])) return false;
  }
  return true;
}

// As after `cat` of several files.
bool TableReader::repeats_header() const {
  const auto is_name = [&](std::string_view field) {
    return std::ranges::any_of(header_, [&](const std::string& name) { return is_same_but_for_case(field, name); });
  };
  if (header_holds_ids_ || fields_.size() < header_.size() || fields_.filled() > header_.size()) return false;
  const auto fields = fields_.all().first(header_.size());
  if (!std::ranges::all_of(fields, is_name)) return false;
  if (std::ranges::equal(fields, header_)) return true;
  // Where letters or numbers name the columns, a row may hold the like.
  if (std::ranges::all_of(fields, [](std::string_view field) { return field.size() < 2 || parse_number(field); }))
    return false;
  if (std::ranges::equal(fields, header_, is_same_but_for_case)) return true;
  if (!std::ranges::is_permutation(fields, header_, is_same_but_for_case)) return false;
  fail(fmt::format("the header of line {} is repeated with its columns in another order", model_line_),
       "put the columns of all parts in one order, or save each part as a file of its own");
}

// As the header of a second file may, after `cat`.
bool TableReader::names_ends() const {
  if (!has_header() || header_holds_ids_ || !has(Role::source) || !has(Role::target)) return false;
  const auto are = [&](std::string_view source, std::string_view target) {
    return is_same_but_for_case(fields_[place(Role::source)], source) &&
           is_same_but_for_case(fields_[place(Role::target)], target);
  };
  return are("source", "target") || are("from", "to") || are("src", "dst");
}

std::string_view TableReader::name_of(Role role) const {
  return context_.kind == TableKind::attributes && !has(Role::target) ? "id" : role_name(role, context_.kind);
}

std::string TableReader::title_remedy() const {
  return has_header() ? "" : fmt::format(", or if it is a title add the table option skip={}", line_);
}

void TableReader::check_value(Role role, std::string_view value) const {
  const std::string_view name = name_of(role);
  if (value.empty()) {
    fail(fmt::format("the {} (column {}) is empty", name, place(role) + 1),
         "fill it in or remove the row" + (rows_ == 1 ? title_remedy() : ""));
  }
  if (value.find('\n') != std::string_view::npos) {
    fail(fmt::format("the {} {} holds a line break", name, quote(value)), "remove it, or look for a stray quote");
  }
}

void TableReader::fail_on_width(std::string_view text) const {
  const bool too_many = fields_.filled() > roles_.size();
  std::string remedy = too_many ? "put quotes around a value that holds the separator" : "complete or remove the row";
  if (too_many && separator_ == Separator::comma) remedy += ", such as a decimal comma";
  if (fields_.size() == 1) remedy += fmt::format(" (the separator is {})", separator_name(separator_));
  if (rows_ + filter_.left_out() == 0) {
    remedy += title_remedy();
    if (has_header() && fields_.size() == roles_.size() + 1)
      remedy += "; if rows start with their number, as R writes them, give that column a name in the header";
  }
  fail(fmt::format("{} has {}, but line {} has {}", quote(text),
                   counted(too_many ? fields_.filled() : fields_.size(), "field"), model_line_, roles_.size()),
       remedy);
}

std::string TableReader::describe_column(std::size_t column) const {
  const Role role = roles_[column];
  if (role == Role::unknown && context_.kind == TableKind::attributes) return quote(names_[column]);
  const bool is_also_target = role == Role::label && column == place(Role::target);
  const std::string_view unused = context_.kind == TableKind::any ? "other" : "ignored";
  std::string text(is_also_target || uses_role(context_.kind, role) ? name_of(role) : unused);
  if (has_header() && simplify_name(header_[column]) != text) text += fmt::format(" ({})", quote(header_[column]));
  return is_also_target ? text + " as the target" : text;
}

std::string TableReader::describe(std::string_view contents) const {
  constexpr std::size_t kShownColumns = 8;
  std::vector<std::string> columns;
  for (std::size_t column = 0; column < roles_.size(); ++column) {
    const bool is_needed = roles_[column] < Role::skipped && uses_role(context_.kind, roles_[column]);
    if (column < kShownColumns || is_needed || column == place(Role::target))
      columns.push_back(describe_column(column));
  }
  if (columns.size() < roles_.size()) columns.push_back(with_commas(roles_.size() - columns.size()) + " more");
  std::string header = has_header() ? "with a header" : "with no header";
  if (title_rows_ != 0) header += fmt::format(", below {} of title", counted(title_rows_, "line"));
  if (repeated_headers_ != 0) header += fmt::format(", and {} of it", counted(repeated_headers_, "repeat"));
  // A shard stops short of the end, so its count would mislead.
  const bool tells_filter = !spec().conditions.empty() && line_ == 0;
  const std::string filtered =
      tells_filter ? fmt::format(", with {} left out", counted(filter_.left_out(), "row")) : "";
  return fmt::format("{}: {}{}; columns {}, {}", file(), contents, filtered, join(columns, ", "), header);
}

std::string TableReader::shape() const {
  std::string options = fmt::format("separator={},header={}", separator_name(separator_), has_header() ? "yes" : "no");
  if (has(Role::source)) options += ",columns=" + context_.names.record(roles_, {});
  return options;
}

void TableReader::fail(std::string cause, std::string remedy) const {
  context_.fail(line_, std::move(cause), std::move(remedy));
}

}  // namespace probpath
