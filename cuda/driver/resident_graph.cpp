#include "driver/resident_graph.hpp"

#include <algorithm>
#include <vector>

#include "driver/lists.hpp"
#include "graph/graph_data.hpp"

namespace probpath::gpu {
namespace {

EdgeRange hull(EdgeRange a, EdgeRange b) {
  if (a.size() == 0) return b;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

}  // namespace

EdgeRange ResidentGraph::uncertain_edges(const Plan& plan) const {
  EdgeRange edges;
  for (const Relation& relation : plan.relations) {
    if (relation.certain) continue;
    for (const Symbol symbol : relation.symbols) {
      const Layer& layer = GraphData::of(graph_).topology->layers[symbol.layer];
      edges = hull(edges, {layer.first_edge, layer.first_edge + layer.edge_count});
    }
  }
  return edges;
}

bool ResidentGraph::has_table(EdgeRange edges, const BlockRange& blocks) const {
  return !table_.masks.empty() && table_.edges == edges && table_.blocks == blocks;
}

ArcsView ResidentGraph::arcs(const Relation& relation) {
  const Adjacency& host = *relation.arcs;
  auto resident = arcs_.find(relation.arcs);
  if (resident == arcs_.end()) {
    Arcs uploaded;
    uploaded.offsets = Buffer<std::uint32_t>::copy_of(device_, host.offsets);
    uploaded.heads = Buffer<std::uint32_t>::copy_of(device_, host.heads);
    uploaded.edges = Buffer<std::uint32_t>::copy_of(device_, host.edges);
    resident = arcs_.emplace(relation.arcs, std::move(uploaded)).first;
  }
  return {.offsets = resident->second.offsets.span(),
          .heads = resident->second.heads.span(),
          .edges = resident->second.edges.span(),
          .first_edge = host.first_edge,
          .max_degree = host.degree(host.busiest_node),
          .certain = relation.certain};
}

ResidentGraph::Coins ResidentGraph::upload_coins(EdgeRange edges) const {
  constexpr std::size_t kStaged = std::size_t{1} << 18;
  const GraphData& data = GraphData::of(graph_);
  Coins coins{.edges = edges};
  coins.identities =
      Buffer<std::uint64_t>::copy_of(device_, data.topology->identities.subspan(edges.begin, edges.size()));
  coins.thresholds = {device_, edges.size()};
  std::vector<std::uint32_t> staged(std::min(kStaged, edges.size()));
  for (std::size_t done = 0; done < edges.size(); done += kStaged) {
    const auto probabilities = data.probabilities.subspan(edges.begin + done, std::min(kStaged, edges.size() - done));
    std::transform(probabilities.begin(), probabilities.end(), staged.begin(), threshold_of);
    device_.upload(coins.thresholds.data() + done, staged.data(), probabilities.size() * sizeof(std::uint32_t));
  }
  return coins;
}

CoinsView ResidentGraph::coins(EdgeRange edges, const BlockRange& blocks, bool with_table) {
  if (!with_table || !has_table(edges, blocks)) drop_table();
  if (edges.size() == 0) return {.blocks = blocks};
  if (!coins_.edges.covers(edges)) {
    const EdgeRange both = hull(coins_.edges, edges);
    coins_ = {};
    coins_ = upload_coins(both);
  }
  CoinsView view{.identities = coins_.identities.span().slice(edges.begin - coins_.edges.begin, edges.size()),
                 .thresholds = coins_.thresholds.span().slice(edges.begin - coins_.edges.begin, edges.size()),
                 .first_edge = edges.begin,
                 .blocks = blocks};
  if (with_table && table_.masks.empty()) {
    Buffer<Mask> masks(device_, edges.size() * blocks.count());
    launch(device_, masks.size(), DrawTable{view, masks.span()});
    table_ = {edges, blocks, std::move(masks)};
  }
  view.table = table_.masks.span();
  return view;
}

bool ResidentGraph::evict(const Plan& plan) {
  const std::size_t before = device_.used();
  std::erase_if(arcs_, [&](const auto& resident) {
    return std::none_of(plan.relations.begin(), plan.relations.end(),
                        [&](const Relation& relation) { return relation.arcs == resident.first; });
  });
  const EdgeRange edges = uncertain_edges(plan);
  if (coins_.edges != edges) coins_ = {};
  if (table_.edges != edges) drop_table();
  return device_.used() < before;
}

}  // namespace probpath::gpu
