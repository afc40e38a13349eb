// Answers patterns of at most three hops in one launch, with no frontiers. For each arc that leaves the source and each
// that enters the target, a lane looks for an arc between their far ends; the warp then ANDs each path's masks.
#pragma once

#include <cstdint>

#include "kernels/accumulator.hpp"

namespace probpath::gpu {

// The relations of a path. One of two hops has no `last`, and one of one hop has only a `middle`.
struct ShortWord {
  std::uint32_t first = kNone;
  std::uint32_t middle = kNone;
  std::uint32_t last = kNone;  // Reversed: as it leaves the target.

  // A word of two hops, to be looked for from its target. Relations come in twos, as in a Plan.
  PROBPATH_HD ShortWord turned() const { return {kNone, first, middle ^ 1U}; }
  PROBPATH_HD bool has_two_hops() const { return first != kNone && last == kNone; }
};

struct DirectOutput {
  Range words;
  Column column;
};

// Item: a block, a pair and an output, in that order.
struct WalkWords {
  static constexpr Scope kScope = Scope::warp;
  PairsView pairs;
  CoinsView coins;
  Span<const ArcsView> relations;
  Span<const ShortWord> words;
  Span<const DirectOutput> outputs;
  AccumulatorView accumulator;

  // A node next to one end of a pair, and the edge to it. Where a word has no such hop, the end itself.
  struct Neighbour {
    std::uint32_t node;
    std::uint32_t edge;  // kNone if there is no mask to AND.
    bool open;
  };

  PROBPATH_DEVICE void operator()(std::uint32_t item) const {
    const std::uint32_t question = item / accumulator.outputs;
    const std::uint32_t block = question / accumulator.pairs;
    const std::uint32_t pair = question % accumulator.pairs;
    if (!pairs.has_terms(pair)) return;
    const DirectOutput& output = outputs[item % accumulator.outputs];
    WarpMask found = WarpMask::none();
    for (std::uint32_t word = output.words.begin; word < output.words.end; ++word) {
      found |= walk(from_quieter_end(words[word], pair), block, pair);
    }
    if (found.any())
      accumulator.enter(output.column, block, pair, found & WarpMask::first(coins.blocks.block(block).worlds));
  }

  PROBPATH_DEVICE std::uint32_t fan(std::uint32_t relation, std::uint32_t node) const {
    return relation == kNone ? 1 : relations[relation].degree(node);
  }

  PROBPATH_DEVICE ShortWord from_quieter_end(ShortWord word, std::uint32_t pair) const {
    if (!word.has_two_hops()) return word;
    const ShortWord turned = word.turned();
    return fan(turned.last, pairs.end(pair, true)) < fan(word.first, pairs.end(pair, false)) ? turned : word;
  }

  PROBPATH_DEVICE Neighbour neighbour(std::uint32_t relation, std::uint32_t pair, bool of_target,
                                      std::uint32_t nth) const {
    const std::uint32_t end = pairs.end(pair, of_target);
    if (relation == kNone) return {end, kNone, true};
    const ArcsView& arcs = relations[relation];
    const std::uint32_t arc = arcs.offsets[end] + nth;
    const std::uint32_t node = arcs.heads[arc];
    const std::uint32_t edge = arcs.edge(arc);
    // A hidden edge joins the two ends.
    const bool open = node == pairs.end(pair, !of_target) ? !pairs.simple && pairs.may_cross(pair, end, node, edge)
                                                          : pairs.may_cross(kNone, end, node, edge);
    return {node, arcs.certain ? kNone : edge, open};
  }

  // The driver has checked that the lookups are few.
  PROBPATH_DEVICE WarpMask walk(ShortWord word, std::uint32_t block, std::uint32_t pair) const {
    const std::uint32_t width = fan(word.last, pairs.end(pair, true));
    const std::uint32_t lookups = fan(word.first, pairs.end(pair, false)) * width;
    const ArcsView& middle = relations[word.middle];
    WarpMask found = WarpMask::none();
    for (std::uint32_t begin = 0; begin < lookups; begin += kLanes) {
      Lanes<std::uint32_t> first_edges{};
      Lanes<std::uint32_t> last_edges{};
      Lanes<std::uint32_t> tails{};
      Lanes<Range> arcs{};
      each_lane([&](Lane lane) {
        if (begin + lane.number >= lookups) return;
        const Neighbour tail = neighbour(word.first, pair, false, (begin + lane.number) / width);
        const Neighbour head = neighbour(word.last, pair, true, (begin + lane.number) % width);
        if (tail.open && head.open) arcs[lane] = middle.between(tail.node, head.node);
        first_edges[lane] = tail.edge;
        last_edges[lane] = head.edge;
        tails[lane] = tail.node;
      });
      // There are several arcs where edges are parallel.
      while (ballot([&](Lane lane) { return arcs[lane].begin != arcs[lane].end; }) != 0) {
        Lanes<std::uint32_t> edges;
        each_lane([&](Lane lane) {
          edges[lane] = kNone;
          if (arcs[lane].begin == arcs[lane].end) return;
          const std::uint32_t arc = arcs[lane].begin++;
          if (pairs.may_cross(pair, tails[lane], middle.heads[arc], middle.edge(arc))) edges[lane] = middle.edge(arc);
        });
        for (std::uint32_t lanes = ballot([&](Lane lane) { return edges[lane] != kNone; }); lanes != 0;
             lanes &= lanes - 1) {
          const std::uint32_t lane = first_lane(lanes);
          found |= edge_mask(coins, block, first_edges.from(lane)) & edge_mask(coins, block, last_edges.from(lane)) &
                   edge_mask(coins, block, middle.certain ? kNone : edges.from(lane));
        }
      }
    }
    return found;
  }
};

}  // namespace probpath::gpu
