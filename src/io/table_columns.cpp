#include "io/table_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "io/text.hpp"
#include "probpath/error.hpp"

namespace probpath {
namespace {

using Roles = std::vector<Role>;

bool overlap(const Values& some, const Values& others) {
  return std::ranges::any_of(some, [&](std::string_view value) { return others.contains(value); });
}

bool holds_fractions(SampleRows rows, std::size_t column) {
  return holds_numbers(rows, column) &&
         std::ranges::any_of(rows, [&](const SampleRow& row) { return is_fraction(row[column]); });
}

// Faulty probabilities count too, so that "a b 1.5" is reported rather than read as an edge from a to 1.5.
bool may_be_probabilities(const Values& values) {
  const auto is_measure = [](std::string_view text) {
    const auto value = parse_number(text);
    return value && !std::ranges::all_of(text, is_digit);
  };
  const auto is_certain = [](std::string_view text) { return text == "0" || text == "1" || is_missing_value(text); };
  return std::ranges::any_of(values, is_measure) || std::ranges::all_of(values, is_certain);
}

// Whether three columns are source, label and target.
bool are_triples(SampleRows rows, const TableContext& context) {
  if (std::ranges::any_of(rows, [](const SampleRow& row) { return parse_number(row[1]).has_value(); })) return false;
  const Values first = distinct(rows, 0);
  const Values middle = distinct(rows, 1);
  const Values third = distinct(rows, 2);
  if (overlap(middle, first) || overlap(middle, third)) return false;
  if (context.is_node) {
    return std::ranges::none_of(middle, context.is_node) && std::ranges::any_of(third, context.is_node);
  }
  if (may_be_probabilities(third)) return false;
  const bool numbered = holds_numbers(rows, 2);
  if (numbered && !holds_numbers(rows, 0)) return false;
  constexpr std::size_t kFew = 10;
  const bool has_no_other_reading = context.kind == TableKind::graph && middle.size() <= kFew;
  if (!numbered && (has_no_other_reading || overlap(first, third))) return true;
  // The labels are the column with fewer values. A tie leaves links as they are usually written.
  return middle.size() < third.size() || (middle.size() == third.size() && context.kind == TableKind::graph);
}

class ColumnChooser {
 public:
  ColumnChooser(const TableHeader& header, std::size_t width, const TableContext& context)
      : header_(header.row), rows_(header.data), width_(width), context_(context), kind_(context.kind) {}

  Roles choose() const {
    if (kind_ == TableKind::nodes) return for_nodes();
    if (kind_ != TableKind::any || !context_.spec.columns.empty()) return choose_or_fail();
    try {
      return choose_or_fail();
    } catch (const InputError&) {
      return no_roles();
    }
  }

 private:
  Roles no_roles() const {
    Roles roles(width_, Role::skipped);
    return roles;
  }

  Roles choose_or_fail() const {
    if (width_ < 2) {
      fail("has only one column",
           "a row needs a source and a target, with a tab, comma, semicolon or blank between "
           "them; for | add the table option separator=bar");
    }
    Roles roles = !context_.spec.columns.empty() ? from_option() : header_ != nullptr ? from_header() : by_position();
    roles.resize(width_, Role::skipped);
    if (header_ != nullptr && context_.spec.columns.empty()) check_unnamed_end(roles);
    if (kind_ == TableKind::links) match_class_column(roles);
    if (kind_ == TableKind::wanted_pairs && !has(roles, Role::probability)) {
      fail("has no probability column",
           "each pair needs the probability that it should have; name the columns with the table option columns=");
    }
    return roles;
  }

  // Where the header names just one end, an extra column may have been taken for the other, as in
  // "review,user,film,rating" and "user,age,film,rating".
  void check_unnamed_end(const Roles& roles) const {
    Roles named = context_.names.roles(header_->fields);
    named.resize(width_, Role::skipped);
    if (kind_ == TableKind::words || !context_.names.earlier().empty()) return;
    if (has(named, Role::source) == has(named, Role::target)) return;
    const std::size_t end = std::min(place(named, Role::source), place(named, Role::target));
    bool has_extra = false;
    bool passes_one_over = false;
    for (std::size_t column = 0; column < width_; ++column) {
      const bool is_used = uses_role(kind_, roles[column]);
      passes_one_over |= has_extra && is_used;
      has_extra |= !is_used && named[column] == Role::unknown && !(*header_)[column].empty() && !numbers_rows(column);
    }
    if (passes_one_over || (has_extra && end != 0 && roles[end] != named[end])) {
      ask_for_columns("names one end, and has several columns that may be the other", "source:_:target");
    }
  }

  // Links need no class, but those for a model have one just if its training links had.
  void match_class_column(Roles& roles) const {
    const Roles& earlier = context_.names.earlier();
    if (earlier.empty()) return;
    if (!has(earlier, Role::label) && context_.spec.columns.empty())
      std::ranges::replace(roles, Role::label, Role::skipped);
    if (has(earlier, Role::label) && !has(roles, Role::label)) {
      fail("has no class column", "links are source, target and class; name them with the table option columns=");
    }
  }

  static bool has(const Roles& roles, Role role) { return std::ranges::count(roles, role) != 0; }
  static std::size_t place(const Roles& roles, Role role) {
    return static_cast<std::size_t>(std::ranges::find(roles, role) - roles.begin());
  }

  [[noreturn]] void fail(std::string_view cause, std::string remedy) const {
    const SampleRow& first = header_ != nullptr ? *header_ : rows_[0];
    context_.fail(first.line, fmt::format("the first row, {}, {}", quote(first.text), cause), std::move(remedy));
  }

  [[noreturn]] void ask_for_columns(std::string_view cause, std::string_view example) const {
    fail(cause, fmt::format("name the columns with a table option such as columns={} (_ skips one)",
                            kind_ == TableKind::words ? "node:_:word:count" : example));
  }

  Roles from_option() const {
    Roles roles = context_.names.parse_option(context_.spec.columns, context_.file);
    while (roles.back() == Role::skipped) roles.pop_back();
    if (roles.size() > width_) {
      fail(fmt::format("has {} columns, but columns= names {}", width_, roles.size()), "correct the option");
    }
    return roles;
  }

  // The column that is named as the source; else that of the earlier table, if this is as wide; else the first.
  Roles for_nodes() const {
    Roles named = context_.names.earlier().size() <= width_ ? context_.names.earlier() : Roles();
    if (!context_.spec.columns.empty()) {
      named = from_option();
    } else if (header_ != nullptr) {
      Roles by_name = context_.names.roles(header_->fields);
      by_name.resize(width_);
      keep_one(by_name, Role::source);
      if (has(by_name, Role::source)) named = by_name;
    }
    Roles roles(width_, Role::skipped);
    roles[has(named, Role::source) ? place(named, Role::source) : 0] = Role::source;
    return roles;
  }

  Roles from_header() const {
    Roles roles = context_.names.roles(header_->fields);
    roles.resize(width_);
    if (context_.names.keeps_class_as_target(roles)) {
      for (const Role role : kRoles) keep_one(roles, role);
      return roles;
    }
    if (!names_both_ends(roles) && !names_one_end(roles)) {
      std::ranges::replace(roles, Role::source, Role::unknown);
      std::ranges::replace(roles, Role::target, Role::unknown);
      // A probability in the last column is where the positions put it anyway.
      const bool ends_with_probability = kind_ == TableKind::graph && width_ <= 4 && roles.back() == Role::probability;
      const auto unknown = static_cast<std::size_t>(std::ranges::count(roles, Role::unknown));
      if (width_ > 2 && numbers_rows(0)) ask_for_columns("may start with the rows' numbers", "_:source:target");
      if (unknown == width_ || (ends_with_probability && unknown == 3)) return by_position();
    }
    if (width_ > 2 && roles[0] == Role::unknown && numbers_rows(0)) roles[0] = Role::skipped;
    prefer_very_ends(roles);
    for (const Role role : kRoles) keep_one(roles, role);
    if (kind_ == TableKind::words && !rows_.empty())
      fill_first(roles, Role::source, [&](std::size_t column) { return context_.knows(rows_[0][column]); });
    for (const Role role : {Role::source, Role::target}) {
      if (!fill_first(roles, role, [&](std::size_t column) { return !(*header_)[column].empty(); })) {
        ask_for_columns(fmt::format("names no {}", role_name(role, kind_)), "source:target");
      }
    }
    if (kind_ == TableKind::links)
      fill_first(roles, Role::label, [&](std::size_t column) { return !(*header_)[column].empty(); });
    if (kind_ == TableKind::graph) fill_graph_columns(roles);
    if (kind_ == TableKind::wanted_pairs || kind_ == TableKind::words) {
      const std::size_t target = place(roles, Role::target);
      fill_first(roles, Role::probability,
                 [&](std::size_t column) { return (column > target || width_ == 3) && holds_numbers(rows_, column); });
    }
    return roles;
  }

  // As the index that pandas and databases write.
  bool numbers_rows(std::size_t column) const {
    const std::string name = simplify_name((*header_)[column]);
    if (rows_.size() < 2 || !(name.empty() || name == "id" || name == "index" || name == "unnamed0")) return false;
    return std::ranges::adjacent_find(rows_, [&](const SampleRow& row, const SampleRow& next) {
             return number_or_nan(row[column]) + 1 != number_or_nan(next[column]);
           }) == rows_.end();
  }

  // Results start with "source" and "target", and go on with the names of classes or patterns, such as "user".
  void prefer_very_ends(Roles& roles) const {
    const auto first_is_named = [&](Role role) {
      return simplify_name((*header_)[place(roles, role)]) == role_name(role, kind_);
    };
    if (!first_is_named(Role::source) || !first_is_named(Role::target)) return;
    for (std::size_t column = 0; column < width_; ++column) {
      if (roles[column] <= Role::target && column != place(roles, roles[column])) roles[column] = Role::skipped;
    }
  }

  // In "movie,actor" a synonym for one end says nothing of the direction.
  bool names_one_end(const Roles& roles) const {
    for (std::size_t column = 0; column < width_; ++column) {
      const std::string name = simplify_name((*header_)[column]);
      const bool tells_direction = name == "source" || name == "target" || name == "from" || name == "to";
      if (roles[column] <= Role::target && (tells_direction || kind_ == TableKind::words)) return true;
    }
    return false;
  }

  // Of several columns for a label or probability, the one with the very name wins.
  void keep_one(Roles& roles, Role role) const {
    if (std::ranges::count(roles, role) < 2) return;
    const bool is_end = role <= Role::target;
    for (std::size_t column = 0; column < width_ && !is_end; ++column) {
      const bool wanted = uses_role(kind_, role) && simplify_name((*header_)[column]) == role_name(role, kind_);
      if (roles[column] == role && !wanted) roles[column] = Role::skipped;
    }
    if (std::ranges::count(roles, role) != 1 && uses_role(kind_, role)) {
      ask_for_columns(fmt::format("has several names for the {}", role_name(role, kind_)), "source:target:_");
    }
  }

  // Gives `role`, if no column has it, to the first unknown column that suits it.
  template <class Suits>
  bool fill_first(Roles& roles, Role role, const Suits& suits) const {
    for (std::size_t column = 0; column < width_ && !has(roles, role); ++column) {
      if (roles[column] == Role::unknown && suits(column)) roles[column] = role;
    }
    return has(roles, role);
  }

  // An unknown name is an extra column, unless its place and values are those of a label or a probability.
  void fill_graph_columns(Roles& roles) const {
    const std::size_t source = place(roles, Role::source);
    const std::size_t target = place(roles, Role::target);
    if (!context_.spec.label && target == source + 2) {
      fill_first(roles, Role::label,
                 [&](std::size_t column) { return column == source + 1 && !holds_numbers(rows_, column); });
    }
    if (context_.spec.probability || has(roles, Role::probability)) return;
    for (std::size_t column = 0; column < width_; ++column) {
      const bool suits =
          context_.spec.scale ? column > target && holds_numbers(rows_, column) : holds_fractions(rows_, column);
      if (roles[column] != Role::unknown || !suits) continue;
      if (has(roles, Role::probability)) {
        ask_for_columns("has several columns that may be the probability", "source:target:_:probability");
      }
      roles[column] = Role::probability;
    }
  }

  Roles by_position() const {
    if (Roles earlier = as_earlier(); !earlier.empty()) {
      if (earlier == Roles{Role::source, Role::target} && holds_plain_triples()) {
        ask_for_columns("looks like source, relation and target, and the model's links had no relation",
                        "source:_:target");
      }
      return earlier;
    }
    if (width_ == 2) return {Role::source, Role::target};
    if (kind_ == TableKind::words) {
      if (width_ > 3) ask_for_columns(fmt::format("has {} columns and no names for them", width_), "source:_:target");
      return {Role::source, Role::target, Role::probability};
    }
    if (width_ == 3 && !rows_.empty() && are_triples(rows_, context_)) return {Role::source, Role::label, Role::target};
    if (header_ == nullptr && width_ == 4) refuse_split_decimals();
    if (kind_ == TableKind::links) return {Role::source, Role::target, Role::label};
    if (kind_ == TableKind::any && is_labelled_graph()) {
      return {Role::source, Role::label, Role::target, Role::probability};
    }
    if (kind_ != TableKind::graph && kind_ != TableKind::wanted_pairs) return {Role::source, Role::target};
    if (width_ == 3 || kind_ == TableKind::wanted_pairs) return {Role::source, Role::target, Role::probability};
    if (width_ > 4)
      ask_for_columns(fmt::format("has {} columns and no names for them", width_), "source:target:_:probability");
    check_four_columns();
    return {Role::source, Role::label, Role::target, Role::probability};
  }

  // Not merely with few values in the middle: the last column must hold nodes.
  bool holds_plain_triples() const {
    return width_ == 3 && !rows_.empty() && are_triples(rows_, context_) &&
           (context_.is_node || overlap(distinct(rows_, 0), distinct(rows_, 2)));
  }

  bool is_labelled_graph() const {
    return width_ == 4 && !rows_.empty() && !holds_numbers(rows_, 1) && may_be_probabilities(distinct(rows_, 3)) &&
           !overlap(distinct(rows_, 1), distinct(rows_, 0));
  }

  // Pairs for a model may lack the columns that its links had beside the ends.
  Roles as_earlier() const {
    Roles roles = context_.names.earlier();
    while (!roles.empty() && roles.back() == Role::skipped) roles.pop_back();
    if (roles.size() > width_) std::erase(roles, Role::skipped);
    if (roles.size() > width_) std::erase(roles, Role::label);
    const bool has_ends = names_both_ends(roles) || context_.names.keeps_class_as_target(roles);
    if (roles.size() > width_ || !has_ends) roles.clear();
    return roles;
  }

  // "a,b,0,25" and "user,film,4,5": no header shows that the comma is a decimal one, and the rest would be ignored.
  void refuse_split_decimals() const {
    if (kind_ != TableKind::links && kind_ != TableKind::wanted_pairs) return;
    const auto is_split = [&](const SampleRow& row) {
      if (std::ranges::count(row.text, ',') != 3) return false;
      const double value = number_or_nan(fmt::format("{}.{}", row[2], row[3]));
      return kind_ == TableKind::links ? 2 * value == std::floor(2 * value) : value <= 1;  // Ratings go in halves.
    };
    if (!std::ranges::all_of(rows_, is_split)) return;
    fail("may end in a number with a decimal comma",
         "write decimal points or put the numbers in quotes; if they are two columns, name them with the table option "
         "columns=");
  }

  // Catches "source target probability other" and "source target label probability".
  void check_four_columns() const {
    constexpr std::size_t kManyLabels = 6;
    constexpr std::string_view kCause = "does not look like source, label, target and probability";
    if (holds_fractions(rows_, 2) && !holds_fractions(rows_, 0)) ask_for_columns(kCause, "source:target:probability:_");
    const Values first = distinct(rows_, 0);
    const Values second = distinct(rows_, 1);
    const Values third = distinct(rows_, 2);
    if (third.size() >= second.size() || overlap(first, third)) return;
    const bool has_many_labels = second.size() >= kManyLabels && 2 * third.size() < second.size();
    if (has_many_labels || overlap(first, second)) ask_for_columns(kCause, "source:target:label:probability");
  }

  const SampleRow* header_;
  SampleRows rows_;
  std::size_t width_;
  const TableContext& context_;
  TableKind kind_;
};

}  // namespace

std::vector<Role> assign_columns(const TableHeader& header, std::size_t width, const TableContext& context) {
  return ColumnChooser(header, width, context).choose();
}

}  // namespace probpath
