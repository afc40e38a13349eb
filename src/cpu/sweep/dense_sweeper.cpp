// The constants here are untuned: no comparison with other values is recorded.
#include "cpu/sweep/dense_sweeper.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <set>

namespace probpath::cpu {
namespace {

std::size_t table_count(const Pass& pass) { return kTile * (1 + pass.frontiers.size()); }

// Odd, so that the rows of one node in several tables fall into different sets of the cache.
std::size_t table_stride(std::uint32_t node_count) { return (std::size_t{node_count} + 1) | 1U; }

// A step from the anchor alone is never pulled.
std::set<RelationId> step_relations(const Plan& plan, const Pass& pass) {
  std::set<RelationId> relations;
  for (const FrontierId id : pass.frontiers) {
    for (const auto& [input, relation] : plan.frontiers[side_of(pass.anchor)][id].feeds) {
      if (relation == kStay) continue;
      relations.insert(relation);
      if (input != kStart) relations.insert(reversed(relation));
    }
  }
  return relations;
}

std::vector<RelationId> hop_relations(const Pass& pass) {
  std::set<RelationId> relations;
  for (const LastHop& hop : pass.last_hops) {
    if (hop.frontier != kStart) relations.insert(hop.entering);
  }
  return {relations.begin(), relations.end()};
}

// After a pull, which has marked the nodes that `entering` has arcs for. The others keep their rows if it `adds`.
void relist(const DenseArcs& entering, bool adds, DenseTable& table) {
  const DenseTable old = table;
  const std::uint32_t* const offsets = entering.offsets();
  std::uint32_t size = 0;
  for (const std::uint32_t node : old.listed()) {
    if (offsets[node] != offsets[node + 1]) continue;
    if (adds) {
      old.nodes[size++] = node;
    } else {
      old.rows[node] = {};
      old.is_listed[node] = 0;
    }
  }
  for (const std::uint32_t node : entering.nodes()) {
    old.nodes[size] = node;
    size += old.is_listed[node];
  }
  table.size = size;
}

}  // namespace

std::size_t PassArcs::bytes_for(const Context& context, const Pass& pass) {
  std::size_t bytes = DenseArcs::bytes_for(context, hop_relations(pass));
  for (const RelationId id : step_relations(context.plan, pass)) bytes += DenseArcs::bytes_for(context, {&id, 1});
  return bytes;
}

PassArcs::PassArcs(const Context& context, const Pass& pass, std::size_t half)
    : last_hops(context, hop_relations(pass), half) {
  for (const RelationId id : step_relations(context.plan, pass)) steps.try_emplace(id, context, std::vector{id}, half);
}

std::size_t DenseSweeper::bytes_for(const Context& context, const Pass& pass) {
  constexpr std::size_t kRowBytes = sizeof(HalfMask) + sizeof(std::uint32_t) + sizeof(std::uint8_t);
  std::size_t most_arcs = 0;
  for (const RelationId id : step_relations(context.plan, pass))
    most_arcs = std::max<std::size_t>(most_arcs, context.arcs[id].count);
  return table_count(pass) * table_stride(context.node_count) * kRowBytes + most_arcs * sizeof(std::uint32_t);
}

DenseSweeper::DenseSweeper(const Context& context, const Pass& pass, const PassArcs& arcs)
    : plan_(context.plan),
      kernels_(context.kernels.dense),
      arcs_(arcs),
      pass_(pass),
      first_table_(plan_.frontiers[side_of(pass.anchor)].size()),
      rows_(table_count(pass) * table_stride(context.node_count)),
      nodes_(rows_.size()),
      is_listed_(rows_.size()),
      held_(context.node_count) {
  std::ranges::fill(rows_, HalfMask{});
  for (std::size_t nth = 0; nth < pass.frontiers.size(); ++nth) first_table_[pass.frontiers[nth]] = kTile * (1 + nth);
  for (std::size_t at = 0; at < rows_.size(); at += table_stride(context.node_count)) {
    tables_.push_back({.rows = &rows_[at], .nodes = &nodes_[at], .is_listed = &is_listed_[at]});
  }
}

void DenseSweeper::sweep(const HalfMask& worlds, std::span<const std::uint32_t> anchors) {
  const std::span<DenseTable> starts = tile_of(kStart, anchors.size());
  for (std::size_t nth = 0; nth < anchors.size(); ++nth) {
    kernels_.clear(starts[nth]);
    starts[nth].rows[anchors[nth]] = worlds;
    starts[nth].list(anchors[nth]);
  }
  for (const FrontierId id : pass_.frontiers) {
    const std::span<DenseTable> tile = tile_of(id, anchors.size());
    // The last feed is the likeliest to be pulled, which saves emptying the table.
    const std::vector<Feed>& feeds = plan_.frontiers[side_of(pass_.anchor)][id].feeds;
    for (auto feed = feeds.rbegin(); feed != feeds.rend(); ++feed) advance(worlds, *feed, tile, feed != feeds.rbegin());
    // No path comes back to its start.
    for (std::size_t nth = 0; plan_.simple && nth < anchors.size(); ++nth) tile[nth].rows[anchors[nth]] = {};
  }
}

// Unless it `adds`, the feed replaces what the tables hold. A push pays for each arc that leaves a frontier. A pull
// visits every arc of the relation, but writes each row once, and the tile shares the reading of masks.
void DenseSweeper::advance(const HalfMask& worlds, const Feed& feed, std::span<DenseTable> out, bool adds) {
  constexpr std::size_t kPullsPerPush = 5;
  const std::span<const DenseTable> in = tile_of(feed.input, out.size());
  const DenseArcs* const leaving = feed.relation == kStay ? nullptr : &arcs_.steps.at(feed.relation);
  if (leaving != nullptr && feed.input != kStart) {
    std::size_t arcs = 0;
    for (const DenseTable& table : in) arcs += leaving->rough_degrees(table.listed());
    if (kPullsPerPush * arcs > leaving->size() + leaving->nodes().size()) {
      const DenseArcs& entering = arcs_.steps.at(reversed(feed.relation));
      // Choosing among the arcs pays if it leaves out a good part of them.
      const bool chooses = 2 * arcs < in.size() * entering.size();
      kernels_.pull(entering, worlds, in.data(), out, adds, chooses ? arcs_from(in, entering) : nullptr);
      for (DenseTable& table : out) relist(entering, adds, table);
      return;
    }
  }
  for (std::size_t nth = 0; nth < in.size(); ++nth) {
    if (!adds) kernels_.clear(out[nth]);
    if (leaving == nullptr) {
      kernels_.merge(in[nth], out[nth]);
    } else {
      kernels_.push(*leaving, in[nth], out[nth]);
    }
  }
}

// Those whose other end some table lists. Choosing them takes no branch on an end.
const std::uint32_t* DenseSweeper::arcs_from(std::span<const DenseTable> tile, const DenseArcs& entering) {
  std::ranges::fill(held_, 0);
  for (const DenseTable& table : tile)
    std::transform(held_.begin(), held_.end(), table.is_listed, held_.begin(), std::bit_or<>());
  const std::uint32_t count = entering.size();
  chosen_.resize(std::max(chosen_.size(), count + kArcsAhead + 1));
  const std::uint32_t* const ends = entering.ends();
  const std::uint8_t* const held = held_.data();
  std::uint32_t* next = chosen_.data();
#pragma GCC unroll 8
  for (std::size_t arc = 0; arc < count; ++arc) {
    const std::size_t is_held = held[ends[arc]];
    *next = static_cast<std::uint32_t>(arc);
    next += is_held;
  }
  std::fill_n(next, kArcsAhead + 1, count);
  return chosen_.data();
}

}  // namespace probpath::cpu
