#include "io/table_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/table_columns.hpp"
#include "io/table_header.hpp"
#include "io/text.hpp"

namespace probpath {

TableReader::TableReader(TableSpec spec, TableKind kind, const Layout& earlier,
                         std::function<bool(std::string_view)> is_node)
    : lines_(spec.path),
      context_{kind, std::move(spec), lines_.name(), ColumnNames(kind, earlier.columns), std::move(is_node)} {
  refuse_matrix_sizes();
  learn_shape();
  std::vector<Holds> contents(roles_.size());
  for (std::size_t column = 0; column < contents.size(); ++column) contents[column] = holds(column);
  filter_ = RowFilter(header_, contents, context_);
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

  const TableHeader header = find_header(sample, context_);
  if (header.is_doubtful) {
    doubtful_line_ = header.data[0].line;
    doubtful_text_ = header.data[0].text;
  }
  std::size_t width = usual_width(header.data, &model_line_);
  if (header.row != nullptr) {
    width = header.row->filled;
    model_line_ = header.row->line;
    header_ = header.row->fields;
    header_.resize(width);
    title_rows_ = std::ranges::count_if(sample.rows, [&](const SampleRow& row) { return row.line < model_line_; });
  }
  roles_ = assign_columns(header, width, context_);
  for (const Role role : kRoles) {
    const auto found = std::ranges::find(roles_, role);
    places_[static_cast<std::size_t>(role)] = found == roles_.end() ? kAbsent : found - roles_.begin();
  }
  if (!has(Role::target))
    places_[static_cast<std::size_t>(Role::target)] =
        place(context_.kind == TableKind::nodes ? Role::source : Role::label);
  const SampleRows some_rows = header.data.first(std::min<std::size_t>(header.data.size(), 100));
  for (std::size_t column = 0; column < width; ++column) holds_numbers_.push_back(holds_numbers(some_rows, column));

  std::uint64_t last_skipped = sample.skipped_lines;
  if (header.row != nullptr) {
    last_skipped = model_line_;
    for (const std::string& name : header_) last_skipped += std::ranges::count(name, '\n');
  }
  skip_through(last_skipped);
}

bool TableReader::next() {
  for (std::string_view text; lines_.next(text);) {
    line_ = lines_.number();
    if (text.empty() || ((text[0] == ' ' || is_comment_sign(text[0])) && is_comment(text))) continue;
    if (!fields_.split(text, separator_, lines_)) {
      fail("a quote opens here and never closes", "close it, or write the field as \"\"\"like this\"");
    }
    spans_lines_ = lines_.number() != line_;
    const std::size_t filled = fields_.filled();
    if (filled == 0 || repeats_header()) continue;
    if (fields_.size() < roles_.size() || filled > roles_.size()) fail_on_width(spans_lines_ ? fields_[0] : text);
    if (!filter_.keeps(fields_.all(), line_, context_)) continue;
    text_ = spans_lines_ ? fields_.joined() : text;
    ++rows_;
    return true;
  }
  line_ = 0;
  filter_.check(context_);
  return false;
}

Holds TableReader::holds(std::size_t column) const {
  const Role role = roles_[column];
  if (column == place(Role::source) || column == place(Role::target)) {
    const bool is_named = !spec().columns.empty() || (has_header() && context_.names.role(header_[column]) == role);
    if (role != Role::label) return is_named ? Holds::ids : Holds::likely_ids;
  }
  const bool is_class = role == Role::label && context_.kind != TableKind::graph;
  return is_class || role == Role::probability ? Holds::measures : Holds::anything;
}

std::optional<std::size_t> TableReader::ignored_numbers() const {
  for (std::size_t column = 0; column < roles_.size() && spec().columns.empty(); ++column) {
    const bool is_of_no_use =
        has_header() && (header_[column].empty() || context_.names.role(header_[column]) == Role::skipped);
    if (holds_numbers_[column] && !uses_role(context_.kind, roles_[column]) && !is_of_no_use) return column;
  }
  return std::nullopt;
}

void TableReader::refuse_doubtful_header() const {
  if (doubtful_line_ == 0) return;
  context_.fail(doubtful_line_, "cannot tell whether " + quote(doubtful_text_) + " is a header",
                "add the table option header=yes or header=no");
}

bool TableReader::is_comment(std::string_view text) {
  const Mark mark = mark_of(text);
  if (mark == Mark::none || context_.spec.comments == false) return false;
  if (mark == Mark::comment || context_.spec.comments == true) return true;
  if (has_marked_ids_) return false;
  if (!fields_.split(text, separator_) || !fits_table()) return true;
  if (context_.knows(fields_[0])) return false;
  fail(fmt::format("cannot tell whether {} is a comment or a row", quote(text)),
       "add the table option comments=yes to skip such lines, or comments=no to read them");
}

bool TableReader::fits_table() const {
  if (fields_.size() < roles_.size() || fields_.filled() > roles_.size() || fields_.filled() < 2) return false;
  for (std::size_t column = 0; column < roles_.size(); ++column) {
    if (holds_numbers_[column] && !parse_number(fields_[column]) && !is_missing_value(fields_[column])) return false;
  }
  return true;
}

// As after `cat` of several files. Two names alone could be an edge from a node "source" to a node "target".
bool TableReader::repeats_header() const {
  return header_.size() > 2 && fields_[0] == header_[0] &&
         std::ranges::equal(fields_.all().first(fields_.filled()), header_);
}

std::string TableReader::title_remedy() const {
  return has_header() ? "" : fmt::format(", or if it is a title add the table option skip={}", line_);
}

void TableReader::check_value(Role role, std::string_view value) const {
  const std::string_view name = role_name(role, context_.kind);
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
  if (rows_ + filter_.left_out() == 0) remedy += title_remedy();
  fail(fmt::format("{} has {}, but line {} has {}", quote(text),
                   counted(too_many ? fields_.filled() : fields_.size(), "field"), model_line_, roles_.size()),
       remedy);
}

std::string TableReader::describe(std::string_view contents) const {
  constexpr std::size_t kShownColumns = 8;
  const std::string_view unused = context_.kind == TableKind::any ? "other" : "ignored";
  std::vector<std::string> columns;
  for (std::size_t column = 0; column < roles_.size(); ++column) {
    const Role role = roles_[column];
    const bool is_also_target = role == Role::label && column == place(Role::target);
    const bool used = is_also_target || uses_role(context_.kind, role);
    if (!used && column >= kShownColumns) continue;
    const std::string_view name = used ? role_name(role, context_.kind) : unused;
    const bool renamed = has_header() && simplify_name(header_[column]) != name;
    columns.push_back(renamed ? fmt::format("{} ({})", name, quote(header_[column])) : std::string(name));
    if (is_also_target) columns.back() += " as the target";
  }
  const std::string title = title_rows_ == 0 ? "" : fmt::format(", below {} of title", counted(title_rows_, "line"));
  // A shard stops short of the end, so its count would mislead.
  const bool tells_filter = !spec().conditions.empty() && line_ == 0;
  const std::string filtered =
      tells_filter ? fmt::format(", with {} left out", counted(filter_.left_out(), "row")) : "";
  return fmt::format("{}: {}{}; columns {}, {}{}", file(), contents, filtered, join(columns, ", "),
                     has_header() ? "with a header" : "with no header", title);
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
