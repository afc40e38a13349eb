// A circuit is a part of the product of a graph and a pattern, compiled so that a search looks nothing up. Its vertices
// are (node, state) pairs that lead to the *sink*. A question comes in by its *entries*, and a world succeeds if it
// joins an entry to the sink.
//
// A *shared* circuit is the whole sweep from one node, and serves all the questions that end there. Their entries are
// the arcs at their other ends. Any other circuit holds the walks of one question, which enters at vertex 0.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sampling/mask.hpp"
#include "support/host_device.hpp"

namespace probpath {

inline constexpr std::uint32_t kNoCircuitNode = 0xFFFFFFFFU;

// What a search of a circuit adds up for each wanted coin. The worlds that succeed are always counted.
enum class CoinStatistic : std::uint8_t {
  nothing,
  would_succeed,  // The worlds that fail, and would succeed with the coin.
  pivotal,        // Those, and the worlds that succeed and would fail without it.
  successes,      // Two sums: the worlds that succeed with the coin, and those that succeed without it.
};

// Which sums a call keeps.
struct Tally {
  CoinStatistic statistic = CoinStatistic::nothing;
  bool by_lane = false;  // Each lane of 32 worlds has its own, for standard errors.
  bool by_job = false;   // Each job has its own for each Circuit::coin. Otherwise all share one for each coin.

  PROBPATH_HD std::uint32_t lanes() const { return by_lane ? kLanes : 1; }
  PROBPATH_HD std::uint32_t kinds() const { return statistic == CoinStatistic::successes ? 2 : 1; }
  PROBPATH_HD std::uint32_t sum(std::uint32_t owner, std::uint32_t lane, std::uint32_t kind) const {
    return (owner * lanes() + lane) * kinds() + kind;
  }
};

// How the coins that a succeeding world needs are found.
enum class CircuitMethod : std::uint8_t {
  cuts,     // It has no cycle, and all the arcs of a coin enter one level.
  bridges,  // A coin has one arc, or two that undo each other.
  flips,
};

// A view of one question and its circuit, which lie in an array of words.
//
// The vertices are sorted by *level*, and the sink is the last. Outside cycles, every arc leads to a higher level. The
// arcs of a wanted coin share a *slot*. For cuts, all the arcs that are alone in that have slot 0. Otherwise each has
// one.
struct Circuit {
  static constexpr std::uint32_t kCyclic = 4;  // Flags beside the method.
  static constexpr std::uint32_t kRecrosses = 8;
  static constexpr std::uint32_t kUnsafe = 16;
  static constexpr std::uint32_t kHeaderWords = 5;

  struct Arc {
    std::uint32_t head;
    std::uint32_t slot;
  };
  struct Arrival {
    std::uint32_t tail;
    std::uint32_t arc;
  };

  // The question: where its circuit starts, `barred`, `entries`, and a head and a coin for each.
  const std::uint32_t* question;
  // The circuit: these five numbers, and then the arrays below.
  const std::uint32_t* header;
  std::uint32_t vertices = header[0];
  std::uint32_t arcs = header[1];
  std::uint32_t slots = header[2];
  std::uint32_t levels = header[3];
  std::uint32_t flags = header[4];
  std::uint32_t barred = question[1];  // The node whose vertices this question may not pass.
  std::uint32_t entries = question[2];
  const std::uint32_t* nodes = header + kHeaderWords;
  const std::uint32_t* starts = nodes + vertices;  // Of each vertex's arcs, and their end.
  const std::uint32_t* arc_words = starts + vertices + 1;
  const std::uint32_t* coins = arc_words + 2 * std::size_t{arcs};  // For cuts by arc, and otherwise by slot.
  // For cuts, where each level's vertices start. Otherwise the arcs by their heads.
  const std::uint32_t* rest = coins + coin_count();

  PROBPATH_HD Circuit(const std::uint32_t* words, std::uint32_t offset)
      : question(words + offset), header(words + question[0]) {}

  PROBPATH_HD CircuitMethod method() const { return static_cast<CircuitMethod>(flags & 3); }
  PROBPATH_HD bool cyclic() const { return (flags & kCyclic) != 0; }
  // A world's only walk may cross a coin twice.
  PROBPATH_HD bool recrosses() const { return (flags & kRecrosses) != 0; }
  // A walk is no proof: its nodes must differ.
  PROBPATH_HD bool unsafe() const { return (flags & kUnsafe) != 0; }
  PROBPATH_HD std::uint32_t sink() const { return vertices - 1; }

  PROBPATH_HD Arc arc(std::size_t number) const { return {arc_words[2 * number], arc_words[2 * number + 1]}; }
  PROBPATH_HD std::uint32_t entry_head(std::size_t entry) const { return question[3 + 2 * entry]; }
  PROBPATH_HD std::uint32_t entry_coin(std::size_t entry) const { return question[4 + 2 * entry]; }
  PROBPATH_HD std::uint32_t coin_count() const { return method() == CircuitMethod::cuts ? arcs : slots; }
  // The entries' coins follow the circuit's.
  PROBPATH_HD std::uint32_t coin(std::uint32_t place) const {
    return place < coin_count() ? coins[place] : entry_coin(place - coin_count());
  }

  PROBPATH_HD std::uint32_t first_vertex(std::uint32_t level) const { return rest[level]; }
  PROBPATH_HD std::uint32_t first_arrival(std::uint32_t head) const { return rest[head]; }
  PROBPATH_HD Arrival arrival(std::size_t number) const {
    return {rest[vertices + 1 + 2 * number], rest[vertices + 2 + 2 * number]};
  }

  // The masks that hold a bit for each of so many things.
  static PROBPATH_HD std::uint32_t rows_of_bits(std::uint32_t things) { return things / kBlockWorlds + 1; }
  // The same for a word each, with room to write past the end.
  static PROBPATH_HD std::uint32_t rows_of_words(std::uint32_t things) { return things / kLanes + 2; }
  // The masks of scratch memory that a search needs.
  PROBPATH_HD std::uint32_t rows() const {
    if (method() == CircuitMethod::cuts)
      return rows_of_bits(vertices) + rows_of_words(levels) + 2 * (rows_of_words(arcs) + levels + vertices) + slots +
             arcs + entries;
    const std::uint32_t for_flips = method() == CircuitMethod::bridges ? 0 : recrosses() ? 3 : 1;
    return 2 * (rows_of_bits(vertices) + vertices) + arcs + (1 + for_flips) * slots;
  }
};

}  // namespace probpath
