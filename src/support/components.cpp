// Tarjan's algorithm, with a stack of its own because paths can be millions of nodes long.
#include "support/components.hpp"

#include <algorithm>

namespace probpath {

std::vector<std::uint32_t> strong_components(std::span<const std::uint32_t> offsets,
                                             std::span<const std::uint32_t> heads) {
  constexpr std::uint32_t kUnseen = 0;
  constexpr std::uint32_t kClosed = 0xFFFFFFFFU;
  struct Frame {
    std::uint32_t node, arc, number;
  };
  const std::size_t nodes = offsets.empty() ? 0 : offsets.size() - 1;
  std::vector<std::uint32_t> components(nodes);
  std::vector<std::uint32_t> low(nodes, kUnseen);
  std::vector<std::uint32_t> open;
  std::vector<Frame> path;
  std::uint32_t entered = 0;
  std::uint32_t closed = 0;
  const auto enter = [&](std::uint32_t node) {
    low[node] = ++entered;
    open.push_back(node);
    path.push_back({node, offsets[node], entered});
  };
  for (std::uint32_t root = 0; root < nodes; ++root) {
    if (low[root] == kUnseen) enter(root);
    while (!path.empty()) {
      const auto [node, arc, number] = path.back();
      if (arc == offsets[node + 1]) {
        path.pop_back();
        if (low[node] != number) continue;
        for (; low[node] != kClosed; open.pop_back()) {
          low[open.back()] = kClosed;
          components[open.back()] = closed;
        }
        ++closed;
      } else if (low[heads[arc]] == kUnseen) {
        enter(heads[arc]);
      } else {
        low[node] = std::min(low[node], low[heads[arc]]);
        ++path.back().arc;
      }
    }
  }
  return components;
}

}  // namespace probpath
