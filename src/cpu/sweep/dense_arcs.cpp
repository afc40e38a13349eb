#include "cpu/sweep/dense_arcs.hpp"

#include <utility>

#include "support/parallel.hpp"

namespace probpath::cpu {
namespace {

constexpr std::uint32_t kNoMask = 0xFFFFFFFFU;  // In place of the edge of a certain relation.

bool has_masks(const Plan& plan, std::span<const RelationId> relations) {
  return std::ranges::any_of(relations, [&](RelationId id) { return !plan.relations[id].certain; });
}

std::size_t arc_count(const Plan& plan, std::span<const RelationId> relations) {
  std::size_t arcs = 0;
  for (const RelationId id : relations) arcs += plan.relations[id].arcs->heads.size();
  return arcs;
}

}  // namespace

std::size_t DenseArcs::bytes_for(const Context& context, std::span<const RelationId> relations) {
  constexpr std::size_t kWord = sizeof(std::uint32_t);
  return arc_count(context.plan, relations) *
             (has_masks(context.plan, relations) ? 2 * kWord + sizeof(HalfMask) : kWord) +
         (relations.size() + 2) * context.node_count * kWord;
}

DenseArcs::DenseArcs(const Context& context, std::vector<RelationId> relations, std::size_t half)
    : relations_(std::move(relations)) {
  const Plan& plan = context.plan;
  const std::uint32_t node_count = context.node_count;
  const bool masked = has_masks(plan, relations_);
  offsets_.reserve(first_row(node_count) + 1);
  ends_.reserve(arc_count(plan, relations_));
  std::vector<std::uint32_t> edges;
  if (masked) edges.reserve(ends_.capacity());
  offsets_.push_back(0);
  for (std::uint32_t node = 0; node < node_count; ++node) {
    for (const RelationId id : relations_) {
      const Adjacency& arcs = *plan.relations[id].arcs;
      const bool certain = plan.relations[id].certain;
      for (std::uint32_t arc = arcs.offsets[node], end = arcs.offsets[node + 1]; arc < end; ++arc) {
        if (plan.simple && arcs.heads[arc] == node) continue;
        ends_.push_back(arcs.heads[arc]);
        if (masked) edges.push_back(certain ? kNoMask : arcs.edge(arc));
      }
      offsets_.push_back(static_cast<std::uint32_t>(ends_.size()));
    }
    if (size() != offsets_[first_row(node)]) nodes_.push_back(node);
  }

  constexpr std::size_t kArcsPerTask = 8192;
  if (!edges.empty()) masks_.resize(edges.size() + kArcsAhead);
  parallel_for(edges.size(), kArcsPerTask, [&](std::size_t begin, std::size_t end) {
    const Arcs& any = context.arcs[relations_[0]];  // All have the same table.
    for (std::size_t arc = begin; arc < end; ++arc) {
      if (edges[arc] != kNoMask) masks_[arc] = half_of(any.table[edges[arc] - any.table_edge], half);
    }
  });
}

}  // namespace probpath::cpu
