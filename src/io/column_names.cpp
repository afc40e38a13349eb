#include "io/column_names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/text.hpp"
#include "probpath/error.hpp"

namespace probpath {
namespace {

// Simplified, between blanks. No single letters for the ends: those are the ids of every small example.
constexpr std::string_view kSources =
    " source from src head subject sourceid sourcenode fromid fromnode fromnodeid user userid page"
    " node1 protein1 gene1 id1 ";
constexpr std::string_view kTargets =
    " target to dst dest destination tail object targetid targetnode toid tonode tonodeid item itemid movie movieid"
    " artistid friendid word node2 protein2 gene2 id2 ";
constexpr std::string_view kLabels = " label class relation rel predicate type edgetype edgelabel relationtype ";
constexpr std::string_view kNumbers = " probability prob p weight score combinedscore confidence rating ";
constexpr std::string_view kOfNoUse = " timestamp time date ";

bool lists(std::string_view names, std::string_view name) {
  return !name.empty() && names.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

}  // namespace

std::string_view role_name(Role role, TableKind kind) {
  switch (role) {
    case Role::source:
      return "source";
    case Role::target:
      return "target";
    case Role::label:
      return kind == TableKind::graph ? "label" : "class";
    case Role::probability:
      return "probability";
    default:
      return "_";
  }
}

std::string simplify_name(std::string_view name) {
  std::string simple = lower_case(name);
  std::erase_if(simple, [](char c) { return !is_digit(c) && (c < 'a' || c > 'z') && (c & 0x80) == 0; });
  return simple;
}

ColumnNames::ColumnNames(TableKind kind, std::string_view layout) : kind_(kind) {
  if (layout.empty()) return;
  for (const std::string_view column : split(layout, ':')) {
    const std::vector<std::string_view> parts = split(column, '=');
    const Role known = synonym(parts.front());
    earlier_.push_back(known == Role::unknown ? Role::skipped : known);
    if (parts.size() > 1 && !parts[1].empty()) earlier_names_.emplace_back(parts[1], earlier_.back());
  }
}

Role ColumnNames::synonym(std::string_view simplified) const {
  if (lists(kSources, simplified)) return Role::source;
  if (lists(kTargets, simplified)) return Role::target;
  if (lists(kLabels, simplified)) return Role::label;
  if (lists(kNumbers, simplified)) return kind_ == TableKind::graph ? Role::probability : Role::label;
  return lists(kOfNoUse, simplified) ? Role::skipped : Role::unknown;
}

Role ColumnNames::role(std::string_view name) const {
  const std::string simplified = simplify_name(name);
  for (const auto& [earlier_name, earlier_role] : earlier_names_) {
    if (earlier_name == simplified) return earlier_role;
  }
  return synonym(simplified);
}

std::vector<Role> ColumnNames::roles(std::span<const std::string> header) const {
  std::vector<Role> found;
  for (const std::string& name : header) found.push_back(role(name));
  return found;
}

std::vector<Role> ColumnNames::parse_option(std::string_view columns, const std::string& file) const {
  const auto fail = [&](const std::string& cause) {
    const std::string_view others = kind_ == TableKind::graph ? "label, probability" : "class";
    throw InputError({.file = file,
                      .cause = fmt::format("columns={} {}", columns, cause),
                      .remedy = fmt::format("list source, target, {} or _ with colons between them", others)});
  };
  std::vector<Role> found;
  for (const std::string_view name : split(columns, ':')) {
    const Role named = trim(name) == "_" ? Role::skipped : synonym(simplify_name(name));
    if (named == Role::unknown) fail("has the unknown name " + quote(name));
    if (named != Role::skipped && std::ranges::count(found, named) != 0) {
      fail(fmt::format("names the {} twice", role_name(named, kind_)));
    }
    found.push_back(named);
  }
  for (const Role needed : {Role::source, Role::target, Role::label}) {
    if (std::ranges::count(found, needed) == 0 && (needed != Role::label || kind_ == TableKind::links)) {
      fail(fmt::format("names no {}", role_name(needed, kind_)));
    }
  }
  return found;
}

std::string ColumnNames::record(std::span<const Role> roles, std::span<const std::string> header) const {
  std::vector<std::string> columns;
  for (std::size_t column = 0; column < roles.size(); ++column) {
    columns.emplace_back(role_name(roles[column], kind_));
    // A name needs recording only if it would be taken for something else.
    const std::string name = column < header.size() ? simplify_name(header[column]) : "";
    const Role usual = synonym(name);
    const bool both_unused = usual >= Role::skipped && roles[column] >= Role::skipped;
    if (!name.empty() && usual != roles[column] && !both_unused) columns.back().append("=").append(name);
  }
  while (!columns.empty() && columns.back() == "_") columns.pop_back();
  return join(columns, ":");
}

}  // namespace probpath
