// The order of a batch's work: a pass for each anchor, and in each pass the pairs grouped by their anchor.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/mask_store.hpp"
#include "plan/backend.hpp"

namespace probpath::cpu {

// A join of a shared term. Those that scan the same arcs stand together, in tiles.
struct LastHop {
  RelationId entering;
  FrontierId frontier;
  std::uint32_t term;
  std::uint32_t tile = 1;  // The size of the tile that it starts.
};

struct Pass {
  Anchor anchor;
  std::vector<const Term*> terms;
  std::vector<Share> shares;          // Their terms are places in `terms`; the place after the last is the empty word.
  std::vector<Share> late_shares;     // The same for pairs whose target is swept first; see Part.
  std::vector<FrontierId> frontiers;  // For a shared anchor, as is the next.
  std::vector<LastHop> last_hops;
};

// In the order of Anchor, without those that have nothing to do.
std::vector<Pass> passes_of(const Plan& plan);
// How many masks a pair carries from one pass to another.
std::uint32_t carried_slots(std::span<const Pass> passes);

// A pair, its place in the batch, and the place of the masks that it carries.
struct Item {
  Pair pair;
  std::uint32_t index;
  std::uint32_t place : 31;
  std::uint32_t is_late : 1;
};

std::vector<Item> sorted_by_end(std::span<const Item> items, Side side, std::uint32_t node_count);

// The items of each of some anchors, with like anchors next to each other.
using AnchorGroups = std::span<const std::span<const Item>>;

// Some of a batch's pairs, as stages to run in order. It cannot be copied, since the stages point into it.
//
// Masks that are carried between the two ends' passes take much memory. So only half of the sources go first, then the
// targets, then the *late* sources. A target takes up the masks of an early pair, and leaves those of a late pair in
// their place. Two such pairs stand next to each other in their group, the early one at an even position.
class Part {
 public:
  struct Stage {
    const Pass* pass;
    AnchorGroups anchors;  // Empty for Anchor::pair.
  };

  // The items' places are their positions.
  Part(std::span<const Item> items, const Plan& plan, std::span<const Pass> passes, std::uint32_t node_count);
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;

  std::span<const Item> items() const { return items_; }
  std::span<const Stage> stages() const { return stages_; }
  // For carried masks; at most one for each item.
  std::size_t places() const { return places_; }

 private:
  void group(std::span<const Item> items, const Plan& plan, const Pass& pass, std::uint32_t node_count);
  std::span<Item> own_items(Side side, std::span<const Item> group);
  void share_places();

  std::span<const Item> items_;
  std::array<std::vector<Item>, 2> by_side_;
  std::array<std::vector<std::span<const Item>>, 2> groups_;
  std::vector<Stage> stages_;
  std::size_t places_;
};

// Where a run's answers go: added to `counts`, or written to `masks`, as in Backend.
struct Answers {
  std::span<std::uint32_t> counts;
  std::span<Mask> masks;
};

// One pass over one part of a batch, in one block.
struct PassJob {
  Mask worlds;
  const Context& context;
  const Batch& batch;
  const Pass& pass;
  std::span<Mask> carry;
  std::uint32_t slots;  // Of each pair in `carry`.
  Answers answers;

  bool has_paths(Pair pair) const { return !context.plan.simple || pair.source != pair.target; }
  std::span<const Share> shares(const Item& item) const { return item.is_late ? pass.late_shares : pass.shares; }
  std::span<Mask> carried(const Item& item) const { return carry.subspan(std::size_t{item.place} * slots, slots); }
  std::span<std::uint32_t> counts(const Item& item) const {
    const std::size_t width = context.plan.outputs.size();
    return answers.counts.empty() ? std::span<std::uint32_t>() : answers.counts.subspan(item.index * width, width);
  }
  Mask* listed(const Item& item) const { return answers.masks.empty() ? nullptr : &answers.masks[item.index]; }

  // `mattered(frontier, term)` tells whether the frontier holds the pair's far end in a world where the term succeeds.
  template <class Mattered>
  void mark_doubts(const Item& item, const Mattered& mattered) const {
    const auto doubts = batch.hidden(item.index).empty() ? &Term::doubts : &Term::doubts_if_hidden;
    for (std::uint32_t term = 0; term < pass.terms.size(); ++term) {
      if (std::ranges::none_of(pass.terms[term]->*doubts, [&](FrontierId id) { return mattered(id, term); })) continue;
      for (const Share& share : pass.shares) {
        if (std::ranges::count(share.terms, term) != 0) counts(item)[share.output] |= kInDoubt;
      }
    }
  }
};

}  // namespace probpath::cpu
