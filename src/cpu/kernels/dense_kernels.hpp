// The loops of dense_pass.cpp, compiled once for each instruction set. Their arcs are tabled or certain.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "cpu/kernels/kernels.hpp"
#include "cpu/sweep/dense_arcs.hpp"

namespace probpath::cpu {

// A frontier with a row for every node of the graph. Only the rows of its `size` listed nodes hold any world.
struct DenseTable {
  HalfMask* rows = nullptr;
  std::uint32_t* nodes = nullptr;  // With room for one more than the graph has.
  std::uint8_t* is_listed = nullptr;
  std::uint32_t size = 0;

  std::span<const std::uint32_t> listed() const { return {nodes, size}; }

  // Without a branch.
  void list(std::uint32_t node) {
    nodes[size] = node;
    size += 1 - is_listed[node];
    is_listed[node] = 1;
  }
};

// Last hops over the same arcs.
struct DenseHops {
  std::uint32_t relation;  // Its place in the DenseArcs.
  Masks masks;
  std::uint32_t count;
  std::array<const HalfMask*, kTile> rows;
  std::array<std::uint32_t, kTile> terms;
};

// One half of the masks that a pair carries between passes.
struct CarriedHalves {
  std::uint32_t* words;
  std::uint32_t slots;
  std::uint32_t stride;  // In words.

  std::uint32_t* operator[](std::size_t slot) const { return words + slot * stride; }
};

struct DenseKernels {
  void (*clear)(DenseTable& table);

  // out |= in.
  void (*merge)(const DenseTable& in, DenseTable& out);

  // out[y] |= in[x] & mask, for every arc x -> y.
  void (*push)(const DenseArcs& leaving, const DenseTable& in, DenseTable& out);

  // The same for up to kTile pairs of tables, by visiting every node; each mask is read once for the whole tile.
  // Unless it `adds`, it overwrites the row of each node that has an arc. It marks nodes in `is_listed`, but leaves the
  // lists to the caller. The inputs lie within `worlds`. If it is given `chosen`, it reads only those arcs:
  // they ascend, and kArcsAhead + 1 copies of the number of arcs follow them.
  void (*pull)(const DenseArcs& entering, const HalfMask& worlds, const DenseTable* in, std::span<const DenseTable> out,
               bool adds, const std::uint32_t* chosen);

  // found[term] = the OR of rows[x] & mask, over the term's hops and their arcs x -> node. Meanwhile it fetches
  // `wanted` into the cache.
  void (*gather)(const DenseArcs& entering, std::span<const DenseHops> hops, const HalfMask& worlds, std::uint32_t node,
                 std::span<HalfMask> found, CarriedHalves wanted);

  // Kernels::fold for one half of the masks.
  void (*fold)(std::span<const Contribution> contributions, const HalfMask* terms, CarriedHalves carried,
               std::uint32_t* counts, std::uint32_t* listed);
};

}  // namespace probpath::cpu
