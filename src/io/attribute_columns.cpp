#include "io/attribute_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "io/text.hpp"

namespace probpath {
namespace {

class AttributeChooser {
 public:
  AttributeChooser(const TableHeader& header, std::size_t width, const TableContext& context)
      : header_(header.row), rows_(header.data), context_(context), roles_(width, Role::unknown), typed_(width) {
    for (std::size_t column = 0; column < width; ++column) {
      const bool is_named = header_ != nullptr && !(*header_)[column].empty();
      names_.emplace_back(is_named ? (*header_)[column] : std::to_string(column + 1));
    }
  }

  AttributeColumns choose() && {
    if (context_.spec.columns.empty()) {
      refuse_row_numbers();
    } else {
      rename();
    }
    refuse_repeated_names();
    if (const std::optional<Ends> ends = ends_of_links()) {
      roles_[ends->source] = Role::source;
      roles_[ends->target] = Role::target;
    } else {
      roles_[ids()] = Role::source;
    }
    return {std::move(names_), std::move(roles_)};
  }

 private:
  [[noreturn]] void fail(std::string cause, std::string remedy) const {
    context_.fail(header_ != nullptr ? header_->line : 0, std::move(cause), std::move(remedy));
  }

  std::size_t count_values(std::size_t column) const {
    Values values = distinct(rows_, column);
    values.erase("");
    return values.size();
  }
  // A slip may repeat a few.
  bool may_hold_ids(std::size_t column) const { return 2 * count_values(column) > rows_.size(); }
  std::size_t count_nodes(std::size_t column) const {
    return std::ranges::count_if(rows_, [&](const SampleRow& row) { return context_.knows(row[column]); });
  }
  std::size_t first_used() const { return std::ranges::find(roles_, Role::unknown) - roles_.begin(); }

  // pandas and R write row numbers in a first column with no name. As ids they would match a graph of numbers, wrongly.
  void refuse_row_numbers() const {
    if (header_ == nullptr || names_.size() < 3 || !(*header_)[0].empty() || !holds_numbers(rows_, 0)) return;
    if (!may_name_ids(names_[1]) && count_values(1) < rows_.size()) return;
    fail("cannot tell whether the ids are in the first column, which has no name, or in " + quote(names_[1]),
         "add the table option columns=_:... to skip the first, or columns=... to take it");
  }

  // As for other tables, but "..." stands for as many columns as are needed, which keep their names.
  void rename() {
    const std::vector<std::string_view> given = split(context_.spec.columns, ':');
    const auto gaps = static_cast<std::size_t>(std::ranges::count(given, "..."));
    if (gaps > 1 || given.size() - gaps > names_.size() || std::ranges::count(given, "") != 0) {
      fail(fmt::format("columns={} does not fit its {}", context_.spec.columns, counted(names_.size(), "column")),
           "list names with colons between them; _ skips a column, and one ... stands for many");
    }
    std::size_t column = 0;
    for (const std::string_view name : given) {
      if (name == "...") {
        column += names_.size() + 1 - given.size();
      } else if (trim(name) == "_") {
        roles_[column++] = Role::skipped;
      } else {
        names_[column] = typed_[column] = trim(name);
        ++column;
      }
    }
    for (; column < names_.size(); ++column) roles_[column] = Role::skipped;
    if (first_used() == names_.size()) fail("columns= skips every column", "name at least the one with the ids");
  }

  void refuse_repeated_names() const {
    std::set<std::string_view> seen;
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (roles_[column] == Role::skipped || seen.insert(names_[column]).second) continue;
      fail("two columns are named " + quote(names_[column]),
           "rename one, or skip it with _ in the table option columns=");
    }
  }

  // Nodes may have attributes named "from" and "to" as well.
  std::optional<Ends> ends_of_links() const {
    if (std::ranges::any_of(typed_, names_ids)) return std::nullopt;
    if (const std::optional<Ends> typed = named_ends(typed_)) return typed;
    std::vector<std::string> used = names_;
    for (std::size_t column = 0; column < used.size(); ++column) {
      if (roles_[column] == Role::skipped) used[column].clear();
    }
    const std::optional<Ends> ends = named_ends(used);
    const std::size_t first = first_used();
    if (!ends || first == ends->source || first == ends->target || !may_hold_ids(first)) return ends;
    if (!context_.spec.columns.empty() || count_nodes(first) != 0) return std::nullopt;
    fail(fmt::format("cannot tell whether its rows are nodes with their ids in {}, or links from {} to {}",
                     quote(names_[first]), quote(names_[ends->source]), quote(names_[ends->target])),
         "add the table option columns=id:... for nodes, or columns=_:... for links");
  }

  // The first column, unless names or values speak for another.
  std::size_t ids() const {
    if (const auto typed = std::ranges::find_if(typed_, names_ids); typed != typed_.end())
      return typed - typed_.begin();
    const std::size_t first = first_used();
    if (header_ == nullptr || !context_.spec.columns.empty() || names_ids(names_[first])) return first;
    const bool has_nodes = count_nodes(first) != 0;
    if (has_nodes && may_hold_ids(first)) return first;
    if (const auto named = std::ranges::find_if(names_, names_ids); named != names_.end())
      return named - names_.begin();
    if (has_nodes || may_hold_ids(first)) return first;
    std::vector<std::size_t> of_nodes;
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (count_values(column) == rows_.size() && 2 * count_nodes(column) > rows_.size()) of_nodes.push_back(column);
    }
    return of_nodes.size() == 1 ? of_nodes[0] : first;
  }

  const SampleRow* header_;
  SampleRows rows_;
  const TableContext& context_;
  std::vector<std::string> names_;
  std::vector<Role> roles_;
  std::vector<std::string> typed_;  // The names that `columns=` gives; the others are empty.
};

}  // namespace

AttributeColumns assign_attributes(const TableHeader& header, std::size_t width, const TableContext& context) {
  return AttributeChooser(header, width, context).choose();
}

}  // namespace probpath
