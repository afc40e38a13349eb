#include "classify/discovery/hops.hpp"

#include <numeric>

#include "classify/model/link_graph.hpp"
#include "graph/graph_data.hpp"

namespace probpath {
namespace {

// Calls `visit(source, target, arc)`.
template <class Visit>
void for_each_edge(const GraphData& graph, const Visit& visit) {
  const Topology& topology = *graph.topology;
  for (const Layer& layer : topology.layers) {
    // Twins are joined by a similarity edge too, and would only spell its words again.
    const std::string& label = topology.labels[layer.label];
    if (label == twin_label(End::source) || label == twin_label(End::target)) continue;
    const Hop out = hop_of(layer.label, false);
    const Hop back = hop_of(layer.label, !layer.undirected);
    for (std::uint32_t edge = layer.first_edge; edge < layer.first_edge + layer.edge_count; ++edge) {
      const auto probability = static_cast<float>(graph.probabilities[edge]);
      if (topology.sources[edge] == topology.targets[edge] || probability == 0) continue;
      visit(topology.sources[edge], topology.targets[edge], HopGraph::Arc{out, back, probability});
    }
  }
}

}  // namespace

HopGraph::HopGraph(const Graph& graph)
    : labels(graph.labels().begin(), graph.labels().end()), starts(graph.node_count() + 1) {
  const GraphData& data = GraphData::of(graph);
  for_each_edge(data, [&](std::uint32_t source, std::uint32_t target, Arc) {
    ++starts[source + 1];
    ++starts[target + 1];
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  // Filling by head and then once more by tail sorts each row.
  struct Arrival {
    std::uint32_t tail;
    Arc arc;
  };
  LargeVector<Arrival> arrivals(starts.back());
  std::vector<std::uint32_t> next = starts;
  for_each_edge(data, [&](std::uint32_t source, std::uint32_t target, Arc arc) {
    arrivals[next[source]++] = {target, {arc.back, arc.out, arc.probability}};
    arrivals[next[target]++] = {source, arc};
  });
  heads.resize(arrivals.size());
  arcs.resize(arrivals.size());
  next = starts;
  for (std::uint32_t head = 0; head < node_count(); ++head) {
    for (const Arrival& arrival : std::span(arrivals).subspan(starts[head], degree(head))) {
      const std::uint32_t place = next[arrival.tail]++;
      heads[place] = head;
      arcs[place] = arrival.arc;
    }
  }
}

std::uint64_t HopGraph::arcs_two_away(std::uint32_t node) const {
  std::uint64_t count = 0;
  for (const std::uint32_t head : std::span(heads).subspan(starts[node], degree(node))) count += degree(head);
  return count;
}

}  // namespace probpath
