#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "relational/data/attributes.hpp"

namespace probpath::relational {

// A value of a multiset, and how often it occurs.
struct Entry {
  std::uint32_t value;
  float weight;

  auto operator<=>(const Entry&) const = default;
};

// Its values ascend, and its weights are above 0.
using Multiset = std::span<const Entry>;

// One attribute's values in one set of data, for each node of its type.
struct Cells {
  static constexpr std::uint32_t kUnknown = 0xFFFFFFFFU;
  static constexpr std::uint32_t kUnseen = kUnknown - 1;  // Known, but not among the attribute's values.

  NodeRange nodes;
  std::vector<std::uint32_t> codes;  // Only for a single value.
  std::vector<std::size_t> starts;   // Only for sets.
  std::vector<Entry> entries;

  std::uint32_t code(std::uint32_t node) const { return codes[node - nodes.begin]; }
  std::uint32_t& code(std::uint32_t node) { return codes[node - nodes.begin]; }
  Multiset set(std::uint32_t node) const {
    const std::size_t at = node - nodes.begin;
    return Multiset(entries).subspan(starts[at], starts[at + 1] - starts[at]);
  }
};

// One for each attribute. Throws InputError if one that is not a target has no column, or two tables disagree.
std::vector<Cells> encode(const Contents& contents, const Schema& schema);

}  // namespace probpath::relational
