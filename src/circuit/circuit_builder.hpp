#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "circuit/circuit_backend.hpp"

namespace probpath {

// Compiles one question after another, on one thread. It grows the vertices of one state after another from whichever
// end is cheaper, joins the two sides, and drops what lies on no walk. The circuit depends only on the question.
class CircuitBuilder {
 public:
  // Scratch memory past `budget` bytes throws MemoryShortfall, after which the builder must not be used.
  CircuitBuilder(const CircuitGraph& graph, std::size_t budget) : graph_(graph), budget_(budget) {}

  // Adds its parts to the pack. It has no arcs if no world succeeds.
  Circuit build(const SteppedPattern& pattern, Pair pair, CircuitPack& pack);

 private:
  static constexpr std::uint32_t kNothing = 0xFFFFFFFFU;

  struct Vertex {
    std::uint32_t node;
    std::uint32_t entries = kNothing;  // Lists of links: those into it, and those from it to the sink.
    std::uint32_t exits = kNothing;
    std::uint32_t number = kNothing;  // In the circuit.
    bool needed = false;              // It leads to the sink.
    bool entered_always = false;      // Some link into it, or from it to the sink, has no coin.
    bool exits_always = false;
  };
  struct Link {
    std::uint32_t tail;
    std::uint32_t coin;
    std::uint32_t next;
  };
  // For each node, 1 more than its vertex in one state, or 0.
  using Index = std::vector<std::uint32_t>;

  void start(const SteppedPattern& pattern, Pair pair);
  void check_memory(std::size_t more_links) const;
  std::size_t arcs_leaving(const Step& step, Side side) const;
  std::size_t cost(const StateGroups::Group& group, Side side) const;
  void settle(const StateGroups::Group& group, Side side);
  void expand(const Step& step, Side side, std::uint32_t vertex, Index& index);
  void meet(const Step& step);
  bool may_cross(const Step& step, Side side, std::uint32_t near, std::uint32_t far) const;
  void link(const Step& step, Side side, std::uint32_t near, std::uint32_t arc, std::uint32_t far);
  void forget(StateId state, Index& index) const;
  void keep_needed();
  std::uint32_t number_vertices(CircuitPack& pack);
  void write_arcs(const Circuit& circuit, CircuitPack& pack) const;
  void list_repeats(const Circuit& circuit, CircuitPack& pack);

  const CircuitGraph& graph_;
  std::size_t budget_;
  const SteppedPattern* pattern_ = nullptr;
  std::array<std::uint32_t, 2> ends_{};
  std::vector<Vertex> vertices_;
  std::vector<Link> links_;
  std::vector<std::vector<std::uint32_t>> members_;  // By state: its vertices.
  std::vector<Side> sides_;                          // By state.
  std::array<std::vector<std::uint32_t>, 2> grown_;  // By Side: its vertices, in the order they were reached.
  std::vector<std::uint32_t> order_;
  std::vector<std::size_t> expanded_;  // By step: how many members of the state that it leaves are done.
  std::vector<Index> indexes_;         // One for each state of a group. All 0 between uses.
  std::vector<std::uint32_t> scratch_;
  std::vector<CoinUse> chains_;
};

}  // namespace probpath
