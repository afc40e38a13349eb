#include <algorithm>

#include "probpath/error.hpp"
#include "probpath/graph.hpp"

namespace probpath {

Graph Graph::with_labels(std::span<const std::string> kept) const {
  for (const std::string& label : kept) {
    if (std::ranges::binary_search(labels(), label)) continue;
    throw InputError({.cause = "the graph has no label " + quote(label),
                      .remedy = labels().empty() ? "" : "did you mean " + quote(nearest(label, labels())) + "?"});
  }
  std::vector<Edge> edges;
  for (std::size_t index = 0; index < edge_count(); ++index) {
    const Edge one = edge(index);
    if (std::ranges::count(kept, one.label) != 0) edges.push_back(one);
  }
  return from_edges(edges);
}

}  // namespace probpath
