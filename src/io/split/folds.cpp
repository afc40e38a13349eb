#include "io/split/folds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <queue>
#include <utility>

#include "graph/identity.hpp"
#include "probpath/error.hpp"
#include "probpath/split.hpp"
#include "support/text.hpp"

namespace probpath {

std::uint64_t pair_key(std::string_view source, std::string_view target, bool directed) {
  if (!directed && target < source) std::swap(source, target);
  return mix_bits(text_hash(source)) + text_hash(target);
}

std::vector<std::uint32_t> random_folds(std::span<const std::uint64_t> keys, std::uint32_t folds, std::uint64_t seed) {
  // Mixing is a bijection, so this shuffles the keys and brings equal ones together.
  using Ticket = std::pair<std::uint64_t, std::size_t>;
  std::vector<Ticket> tickets(keys.size());
  for (std::size_t row = 0; row < keys.size(); ++row)
    tickets[row] = {mix_bits(mix_bits(keys[row]) + mix_bits(seed)), row};
  std::ranges::sort(tickets);
  std::vector<std::span<const Ticket>> groups;
  for (std::size_t begin = 0, end = 0; begin < tickets.size(); begin = end) {
    while (end < tickets.size() && tickets[end].first == tickets[begin].first) ++end;
    groups.emplace_back(&tickets[begin], end - begin);
  }
  if (folds == 0 || groups.size() < folds) {
    throw InputError({.cause = fmt::format("cannot make {} from {}", counted(folds, "fold"),
                                           counted(groups.size(), "distinct pair")),
                      .remedy = "ask for fewer folds"});
  }

  // Each group goes to the smallest fold. The largest go first, so that single rows even out what they leave.
  std::ranges::sort(groups, {},
                    [](std::span<const Ticket> group) { return std::pair(-std::ssize(group), group[0].first); });
  using Load = std::pair<std::size_t, std::uint32_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (std::uint32_t fold = 0; fold < folds; ++fold) loads.emplace(0, fold);
  std::vector<std::uint32_t> fold_of(keys.size());
  for (const std::span<const Ticket> group : groups) {
    const auto [rows, fold] = loads.top();
    loads.pop();
    loads.emplace(rows + group.size(), fold);
    for (const Ticket& ticket : group) fold_of[ticket.second] = fold;
  }
  return fold_of;
}

std::vector<std::uint32_t> assign_folds(const Links& links, const SplitOptions& options) {
  std::vector<std::uint64_t> keys;
  keys.reserve(links.rows.size());
  for (const Link& link : links.rows)
    keys.push_back(pair_key(links.names.at(link.source), links.names.at(link.target), options.directed));
  return random_folds(keys, options.folds, options.seed);
}

}  // namespace probpath
