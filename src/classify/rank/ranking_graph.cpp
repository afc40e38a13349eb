#include "classify/rank/ranking_graph.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "classify/model/link_graph.hpp"
#include "graph/graph_data.hpp"

namespace probpath {

Graph make_model_graph(const Recipe& recipe, const Graph& base, std::span<const Observation> links,
                       std::span<const SimilarityOptions> similarities) {
  Graph graph = make_link_graph(recipe, base, links, similarities);
  if (!recipe.ranks) return graph;
  const Topology& topology = *GraphData::of(graph).topology;
  const std::vector<std::string>& names = recipe.classes.names;
  std::vector<double> probabilities(graph.probabilities().begin(), graph.probabilities().end());
  const auto is_link = [&](const Observation& link) { return std::binary_search(links.begin(), links.end(), link); };
  for (const Layer& layer : topology.layers) {
    const auto name = std::ranges::find(names, topology.labels[layer.label]);
    if (name == names.end() || layer.undirected != recipe.layout.undirected) continue;
    const std::uint32_t end = layer.first_edge + layer.edge_count;
    std::vector<double> sent(graph.node_count());
    std::vector<double> received(graph.node_count());
    for (std::uint32_t edge = layer.first_edge; edge < end; ++edge) {
      ++sent[topology.sources[edge]];
      ++received[topology.targets[edge]];
    }
    if (layer.undirected) {
      std::ranges::transform(sent, received, sent.begin(), std::plus{});
      received = sent;
    }
    for (std::uint32_t edge = layer.first_edge; edge < end; ++edge) {
      const Observation link{topology.sources[edge], topology.targets[edge],
                             static_cast<std::uint32_t>(name - names.begin())};
      const bool is_users_own =
          base.edge_count() != 0 && !is_link(link) && !(layer.undirected && is_link(link.reversed()));
      if (is_users_own) continue;
      // With a square root, paths in a dense graph would be too unlikely for a thousand worlds to tell apart.
      probabilities[edge] = recipe.link_probability / std::sqrt(std::sqrt(sent[link.source] * received[link.target]));
    }
  }
  return graph.with_probabilities(std::move(probabilities));
}

}  // namespace probpath
