#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "circuit/circuit_backend.hpp"

namespace probpath {

// A circuit's vertices and arcs in any order. The sink is the only vertex of the highest level.
struct Draft {
  struct Vertex {
    std::uint32_t node;
    std::uint32_t level;
  };
  struct Arc {
    std::uint32_t tail;
    std::uint32_t head;
    std::uint32_t coin;
  };

  std::vector<Vertex> vertices;
  std::vector<Arc> arcs;
  bool cyclic = false;
  bool unsafe = false;
  bool may_recross = false;  // A walk may need a coin twice, if it has several arcs.

  void restart(const CompiledPattern& pattern) {
    vertices.clear();
    arcs.clear();
    cyclic = pattern.loops;
    unsafe = !pattern.safe;
    may_recross = false;
  }
};

// Lays out drafts as circuit.hpp describes them, on one thread.
class CircuitWriter {
 public:
  explicit CircuitWriter(std::uint32_t wanted_coins) : wanted_coins_(wanted_coins) {}

  // Adds a circuit to the pack, and returns the quickest method that suits it.
  CircuitMethod write(const Draft& draft, bool allows_cuts, CircuitPack& pack);
  // Adds a question of that circuit. The heads of its entries are vertices of the draft.
  CircuitJob write_question(std::span<const Draft::Arc> entries, std::uint32_t barred, CircuitPack& pack) const;

 private:
  void number_vertices(const Draft& draft);
  void sort_arcs(const Draft& draft);
  void give_slots();
  std::uint32_t keep_shared_slots();

  std::uint32_t wanted_coins_;
  std::uint32_t header_ = 0;            // Where the circuit starts.
  std::vector<std::uint32_t> numbers_;  // By vertex of the draft.
  std::vector<std::uint32_t> levels_;   // By number.
  std::vector<std::uint32_t> level_starts_;
  std::vector<Draft::Arc> arcs_;  // By tail.
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> slots_;       // By arc.
  std::vector<std::uint32_t> first_arcs_;  // By slot.
  std::vector<std::uint32_t> table_;
  bool spans_levels_ = false;  // Some coin enters two levels.
  bool is_tangled_ = false;    // Some coin has two arcs that do not undo each other.
};

}  // namespace probpath
