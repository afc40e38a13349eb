#include "io/columns/layouts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "graph/identity.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

constexpr std::size_t kMostHashes = 4096;
constexpr double kMostLabels = 100'000;

double value_of(std::string_view cell) {
  return cell.empty() || cell[0] > '9' || cell[0] == '/' ? NAN : number_or_nan(cell);
}

}  // namespace

double Survey::Column::distinct() const {
  return static_cast<double>(hashes.size()) * (0x1p64 / static_cast<double>(limit));
}

bool Survey::Column::shares_values(const Column& other) const {
  return std::ranges::any_of(hashes, [&](std::uint64_t hash) { return other.hashes.contains(hash); });
}

bool Survey::add(std::span<const std::string_view> cells) {
  ++rows_;
  for (std::size_t nth = 0; nth < std::min(width_, columns_.size()); ++nth) {
    Column& column = columns_[nth];
    const std::string_view cell = cells[nth];
    const double value = value_of(cell);
    column.numbers += std::isnan(value) ? 0 : 1;
    column.has_decimals |= !std::isnan(value) && !is_whole(cell);
    column.has_fraction |= value > 0 && value < 1;
    column.is_probability = column.is_probability && (std::isnan(value) ? is_missing_value(cell) : value <= 1);
    column.is_half = column.is_half && (cell == "0" || cell == "5");
    if (nth == 3) break;
    column.has_node = column.has_node || context_.knows(cell);
    const std::uint64_t hash = text_hash(cell);
    if (hash >= column.limit || !column.hashes.insert(hash).second || column.hashes.size() <= kMostHashes) continue;
    column.limit = column.hashes.extract(std::prev(column.hashes.end())).value();
  }
  // A third column of thousands of names holds no probabilities and no labels.
  if (context_.kind == TableKind::graph && width_ > 3)
    return columns_[2].is_probability || columns_[2].hashes.size() < kMostHashes;
  if (context_.kind == TableKind::graph && rows_ % kMostHashes == 0 && columns_[2].hashes.size() == kMostHashes &&
      has_triples() == true)
    return false;
  const bool has_few_numbers = columns_[1].numbers == rows_ && columns_[1].hashes.size() < kMostHashes;
  return (has_few_numbers && context_.kind == TableKind::links) || may_have_triples() ||
         (width_ == 4 && (columns_[3].is_probability || columns_[3].is_half));
}

bool Survey::may_be_triple(std::span<const std::string_view> cells) {
  const double third = is_whole(cells[2]) ? NAN : value_of(cells[2]);
  return std::isnan(value_of(cells[1])) && !(third > 0 && third < 1);
}

// Later rows can only make this false.
bool Survey::may_have_triples() const {
  const auto& [first, second, third, fourth] = columns_;
  return second.numbers == 0 && !second.has_node && second.distinct() < kMostLabels && !third.has_fraction;
}

std::optional<bool> Survey::has_triples() const {
  const auto& [first, second, third, fourth] = columns_;
  if (!may_have_triples() || second.shares_values(first) || second.shares_values(third)) return false;
  if (context_.is_node) return third.has_node;
  const bool is_graph = context_.kind == TableKind::graph;
  if (2 * third.numbers > rows_ || third.is_probability) {
    if (third.has_decimals || third.is_probability || 2 * first.numbers <= rows_ || context_.spec.scale) return false;
  } else if (first.shares_values(third) || (is_graph && first.distinct() == 1)) {
    return true;
  }
  // Before a time, the third may be a date, which has as many values as targets do.
  if (width_ > 3 && !fourth.is_probability && !first.shares_values(third))
    return second.distinct() > third.distinct() ? std::optional(false) : std::nullopt;
  // Labels and classes are fewer than targets.
  if (second.distinct() > third.distinct()) return false;
  return is_graph || 2 * second.distinct() <= third.distinct() ? std::optional(true) : std::nullopt;
}

bool Survey::may_have_class_second() const {
  const auto& [first, second, third, fourth] = columns_;
  return context_.kind == TableKind::links && second.numbers == rows_ && second.hashes.size() < kMostHashes &&
         !third.has_decimals && 2 * second.distinct() <= third.distinct();
}

void Survey::refuse(std::string_view cause, std::string_view layouts) const {
  context_.ask_for_columns(fmt::format("it has {} columns with no names, which {}", width_, cause), layouts);
}

std::vector<Role> Survey::layout() const {
  using enum Role;
  const auto& [first, second, third, fourth] = columns_;
  const TableKind kind = context_.kind;
  if (kind == TableKind::words) {
    if (width_ > 3) refuse("fit no layout", "columns=node:_:word:count");
    return {source, target, probability};
  }
  const bool has_probabilities = kind == TableKind::graph || kind == TableKind::wanted_pairs;
  if (width_ == 4 && context_.spec.separator == Separator::comma && third.numbers == rows_ && !third.has_decimals &&
      !fourth.has_decimals &&
      (has_probabilities ? third.is_probability && !fourth.is_probability
                         : kind == TableKind::links && fourth.is_half)) {
    context_.fail(0, "its rows may end in a number with a decimal comma",
                  "write decimal points or put the numbers in quotes; if they are two columns, name them with the "
                  "table option columns=");
  }
  if (kind == TableKind::graph && width_ > 3) {
    constexpr double kManyLabels = 6;
    if (width_ > 4 || (third.is_probability && third.has_fraction) ||
        (!fourth.is_probability && !fourth.has_fraction && !context_.spec.scale))
      refuse("fit no layout",
             "columns=source:target:probability:_, columns=source:label:target or columns=source:target");
    const bool has_few = third.hashes.size() < kMostHashes && third.distinct() < second.distinct();
    const bool second_holds_nodes = first.shares_values(second) && (has_few || second.numbers == 0);
    if (!first.shares_values(third) && (second_holds_nodes || (has_few && second.distinct() >= kManyLabels &&
                                                               2 * third.distinct() < second.distinct()))) {
      refuse("do not look like source, label, target and probability",
             "columns=source:target:label:probability or columns=source:target:_:probability");
    }
    return {source, label, target, probability};
  }
  const std::optional<bool> are_triples = has_triples();
  const bool ends_in_probability = width_ == 4 && fourth.is_probability;
  if (!are_triples || (!*are_triples && ends_in_probability && fourth.has_fraction)) {
    refuse("may have the target second or third", kind == TableKind::links
                                                      ? "columns=source:target:class or columns=source:class:target"
                                                      : "columns=source:target or columns=source:_:target");
  }
  const bool needs_probability = kind == TableKind::wanted_pairs;
  if (*are_triples && ends_in_probability && needs_probability) return {source, label, target, probability};
  if (*are_triples) return {source, label, target};
  if (needs_probability && width_ > 3) refuse("fit no layout", "columns=source:target:probability");
  if (kind == TableKind::graph || needs_probability) return {source, target, probability};
  return kind == TableKind::links ? std::vector{source, target, label} : std::vector{source, target};
}

}  // namespace probpath
