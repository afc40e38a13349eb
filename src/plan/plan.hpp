// A plan is what a backend executes: sweeps from the two ends of a pair, and joins between them.
//
// A *frontier* maps nodes to masks: the worlds in which the sweep reaches the node. Forward frontiers grow from the
// source, backward ones from the target. A term is an OR of joins, and a pattern's answer an OR of terms.
//
// A *task* runs one side's frontiers from one node. Terms anchored at the source or the target share a task among all
// the pairs with that end. Terms anchored at the pair have two tasks of their own, which know both ends.
//
// What is never crossed:
//  - With `simple`: a self-loop; in a frontier, an arc into the task's own start, nor, when the task knows both ends,
//    into the other end. A pair whose ends are equal has no terms at all, only `empty_word`.
//  - A pair's hidden edges: in every join, and in the frontiers of tasks that know both ends.
// A shared task cannot avoid the far end of each of its pairs. It flags the pairs for which that may matter (see
// Term::recheck_frontiers), and the caller *rechecks* them with a plan anchored at the pair.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/topology.hpp"

namespace probpath {

using RelationId = std::uint32_t;
using FrontierId = std::uint32_t;

enum Side : std::uint8_t { kForward = 0, kBackward = 1 };
inline constexpr std::array<Side, 2> kSides = {kForward, kBackward};
constexpr Side opposite(Side side) { return side == kForward ? kBackward : kForward; }
constexpr std::uint32_t end_of(Pair pair, Side side) {
  return static_cast<std::uint32_t>(side == kForward ? pair.source : pair.target);
}

// The arcs of a set of symbols. Relations come in twos: `reversed(id)` has the same edges, crossed the other way.
struct Relation {
  std::string name;
  std::vector<Symbol> symbols;
  std::shared_ptr<const Adjacency> arcs;
  bool certain = false;  // Every edge has probability 1.
};

constexpr RelationId reversed(RelationId relation) { return relation ^ 1U; }

inline constexpr RelationId kStay = 0xFFFFFFFFU;  // In a Feed: cross nothing, take the input as it is.
inline constexpr FrontierId kStart = 0;           // Holds only the task's own node, and has no feeds.

// frontier[y] |= input[x] & mask(edge), for each arc x -> y of the relation. On the backward side the relation is
// already the reversed one, so both sides run alike.
struct Feed {
  FrontierId input = kStart;
  RelationId relation = kStay;

  auto operator<=>(const Feed&) const = default;
};

// The OR of its feeds. Its inputs come before it, except in a closure: the frontiers from `closure_begin` to
// `closure_end` feed each other, never by kStay, until none grows. Outside a closure the two are equal.
struct Frontier {
  std::vector<Feed> feeds;
  FrontierId closure_begin = 0;
  FrontierId closure_end = 0;
  double expected_nodes = 1;  // The planner's estimate for one task, to size batches with.
  double expected_arcs = 0;

  bool in_closure() const { return closure_begin != closure_end; }
};

// The OR of forward[x] & mask(edge) & backward[y] over the arcs x -> y of the relation.
struct Join {
  FrontierId forward = kStart;
  RelationId relation = 0;
  FrontierId backward = kStart;

  FrontierId frontier(Side side) const { return side == kForward ? forward : backward; }
  // The relation as it is crossed from that side.
  RelationId leaving(Side side) const { return side == kForward ? relation : reversed(relation); }
  auto operator<=>(const Join&) const = default;
};

enum class Anchor : std::uint8_t {
  source,  // Every join's `backward` is kStart.
  target,  // Every join's `forward` is kStart.
  pair,    // No frontier that it needs has a kStay feed, or is in a closure: see closure.hpp for those.
};

// The side that sweeps, for a shared anchor.
constexpr Side side_of(Anchor anchor) { return anchor == Anchor::source ? kForward : kBackward; }

struct Term {
  Anchor anchor = Anchor::source;
  std::vector<Join> joins;
  // A pair must be rechecked if, in some world, a join succeeds and one of these frontiers holds its far end. They are
  // on
  // the anchor's side, and a term anchored at the pair has none. A pair with a hidden edge uses the second list.
  std::vector<FrontierId> recheck_frontiers;
  std::vector<FrontierId> recheck_frontiers_if_hidden;

  auto operator<=>(const Term&) const = default;
};

struct Output {
  std::vector<std::uint32_t> terms;
  bool empty_word = false;  // A pair whose ends are equal succeeds in every world.
};

struct Plan {
  bool simple = true;
  std::vector<Relation> relations;
  std::array<std::vector<Frontier>, 2> frontiers;  // By Side. Some may be needed by no term.
  std::vector<Term> terms;
  std::vector<Output> outputs;
  double expected_crossings = 0;  // For the whole batch that it was made for, in one block.
};

// The layers of its relations, in order. With `skips_certain`, only of those that have masks to draw.
std::vector<std::uint32_t> crossed_layers(const Plan& plan, bool skips_certain = false);

// The frontiers of one side that the terms with this anchor need, in the order to compute them, without kStart.
std::vector<FrontierId> needed_frontiers(const Plan& plan, Anchor anchor, Side side);
std::vector<FrontierId> needed_frontiers(const Plan& plan, std::span<const Join> joins, Side side);

}  // namespace probpath
