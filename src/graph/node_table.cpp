#include "graph/node_table.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "graph/identity.hpp"
#include "support/memory.hpp"

namespace probpath {
namespace {

constexpr auto kVacant = static_cast<std::uint32_t>(kUnknownNode);

}  // namespace

SharedArray<std::uint32_t> NodeTable::make_index(std::span<const std::uint64_t> hashes) {
  constexpr std::size_t kLookAhead = 16;
  LargeVector<std::uint32_t> slots(std::bit_ceil(2 * hashes.size() + 1), kVacant);
  const std::size_t last = slots.size() - 1;
  for (std::uint32_t id = 0; id < hashes.size(); ++id) {
    if (id + kLookAhead < hashes.size()) __builtin_prefetch(&slots[hashes[id + kLookAhead] & last]);
    std::size_t place = hashes[id] & last;
    while (slots[place] != kVacant) place = (place + 1) & last;
    slots[place] = id;
  }
  return SharedArray<std::uint32_t>(std::move(slots));
}

Node NodeTable::node(std::uint32_t id) const {
  const auto next_type = std::upper_bound(type_starts.begin(), type_starts.end(), id) - type_starts.begin();
  return {.name = {text.data() + name_starts[id], name_starts[id + 1] - name_starts[id]}, .type = types[next_type - 1]};
}

NodeId NodeTable::find(std::string_view name, std::string_view type) const {
  if (index.empty()) return kUnknownNode;
  const std::size_t last = index.size() - 1;
  for (std::size_t place = node_hash(type, name) & last; index[place] != kVacant; place = (place + 1) & last) {
    const Node candidate = node(index[place]);
    if (candidate.name == name && candidate.type == type) return NodeId{index[place]};
  }
  return kUnknownNode;
}

std::size_t NodeTable::bytes() const { return text.size_bytes() + name_starts.size_bytes() + index.size_bytes(); }

}  // namespace probpath
