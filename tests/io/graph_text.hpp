#pragma once

#include <fmt/core.h>

#include <string>

#include "probpath/graph.hpp"

namespace probpath::testing {

// "a>knows>b=0.5 user:1~sim~user:2=1", in the graph's order.
inline std::string edges_of(const Graph& graph) {
  const auto name = [](const Node& node) {
    return fmt::format("{}{}{}", node.type, node.type.empty() ? "" : ":", node.name);
  };
  std::string text;
  for (std::size_t index = 0; index < graph.edge_count(); ++index) {
    const Edge edge = graph.edge(index);
    text += fmt::format("{0}{1}{2}{3}{2}{4}={5}", index == 0 ? "" : " ", name(edge.source), edge.undirected ? '~' : '>',
                        edge.label, name(edge.target), edge.probability);
  }
  return text;
}

}  // namespace probpath::testing
