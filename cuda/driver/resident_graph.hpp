// The parts of a graph that are on a device. Each is uploaded when first needed, and stays between calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>

#include "driver/device.hpp"
#include "kernels/crossing.hpp"
#include "kernels/views.hpp"
#include "plan/plan.hpp"
#include "probpath/graph.hpp"

namespace probpath::gpu {

struct EdgeRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  std::size_t size() const { return end - begin; }
  bool covers(EdgeRange other) const { return begin <= other.begin && other.end <= end; }
  bool operator==(const EdgeRange&) const = default;
};

class ResidentGraph {
 public:
  ResidentGraph(Graph graph, Device& device) : graph_(std::move(graph)), device_(device) {}

  std::uint32_t node_count() const { return static_cast<std::uint32_t>(graph_.node_count()); }
  // The smallest range that holds the edges of all the plan's uncertain relations.
  EdgeRange uncertain_edges(const Plan& plan) const;
  bool has_table(EdgeRange edges, const BlockRange& blocks) const;

  // Valid until `evict`.
  ArcsView arcs(const Relation& relation);
  // Valid until the next call, or `evict`.
  CoinsView coins(EdgeRange edges, const BlockRange& blocks, bool with_table);

  void drop_table() { table_ = {}; }
  // Frees what the plan does not use. Returns whether there was any.
  bool evict(const Plan& plan);

 private:
  struct Arcs {
    Buffer<std::uint32_t> offsets;
    Buffer<std::uint32_t> heads;
    Buffer<std::uint32_t> edges;
  };
  struct Coins {
    EdgeRange edges;
    Buffer<std::uint64_t> identities;
    Buffer<std::uint32_t> thresholds;
  };
  struct Table {
    EdgeRange edges;
    BlockRange blocks;
    Buffer<Mask> masks;
  };

  Coins upload_coins(EdgeRange edges) const;

  Graph graph_;
  Device& device_;
  std::map<std::shared_ptr<const Adjacency>, Arcs> arcs_;
  Coins coins_;
  Table table_;
};

}  // namespace probpath::gpu
