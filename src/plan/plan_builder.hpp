#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "graph/graph_data.hpp"
#include "pattern/automaton.hpp"
#include "plan/plan.hpp"

namespace probpath {

// An automaton's states in groups that reach each other, ordered so that every transition stays or goes to a later one.
struct StateGroups {
  struct Group {
    std::vector<StateId> states;
    bool loops = false;
  };
  std::vector<Group> groups;
  std::vector<std::uint32_t> depths;  // For each state, the most groups that a word can pass before reaching it.

  explicit StateGroups(const Automaton& automaton);
  std::ptrdiff_t loop_count() const { return std::ranges::count(groups, true, &Group::loops); }
};

// Where a term's sweeps meet: states of at most this depth are reached from the source, the others from the target.
struct Cut {
  static constexpr std::uint32_t kAllForward = 0xFFFFFFFFU;
  Anchor anchor = Anchor::pair;
  std::uint32_t depth = 0;

  static Cut at_source() { return {Anchor::source, kAllForward}; }
  static Cut at_target() { return {Anchor::target, 0}; }
};

// Turns automata into terms. Equal relations, frontiers and terms are made once, which is how patterns share prefixes.
class PlanBuilder {
 public:
  PlanBuilder(const GraphData& graph, bool simple);

  // Adds the frontiers that the term needs, but not the term.
  Term make_term(const Automaton& automaton, const StateGroups& order, Cut cut);
  std::uint32_t add_term(const Term& term);
  RelationId relation(const std::vector<Symbol>& symbols);

  Plan& plan() { return plan_; }

 private:
  using FeedLists = std::vector<std::vector<Feed>>;
  // An arrival at a state: from another state or, without one, from the side's start.
  struct Arrival {
    std::optional<StateId> from;
    RelationId relation;
  };

  Relation make_relation(const std::vector<Symbol>& symbols) const;
  void add_group(Side side, const StateGroups::Group& group, const std::vector<std::vector<Arrival>>& arrivals,
                 std::vector<FrontierId>& frontier_of);
  FrontierId add_frontiers(Side side, FeedLists feeds, bool closure);
  bool make_cumulative(Term& term);
  std::vector<Join> unite_joins(const std::vector<Join>& joins, Side side);

  const GraphData& graph_;
  Plan plan_;
  std::map<std::vector<Symbol>, RelationId> relations_;
  std::array<std::map<FeedLists, FrontierId>, 2> frontiers_;
  std::map<Term, std::uint32_t> terms_;
};

// The symbols that cross the same edges the other way, sorted.
std::vector<Symbol> inverse_of(std::vector<Symbol> symbols, const Topology& topology);

}  // namespace probpath
