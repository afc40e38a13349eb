// The order of a batch's work: a pass for each anchor, and in each pass the pairs grouped by their anchor.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu/cpu_backend.hpp"
#include "cpu/mask_store.hpp"
#include "support/progress.hpp"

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
  std::vector<Contribution>
      contributions;  // Their terms are places in `terms`; the place after the last is the empty word.
  std::vector<Contribution> late_contributions;  // The same for pairs whose target is swept first; see Part.
  std::vector<FrontierId> frontiers;             // For a shared anchor, as is the next.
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

// For each anchor, its items. Anchors that reach the same nodes tend to stand together.
using AnchorGroups = std::span<const std::span<const Item>>;

// Some of a batch's pairs, as stages to run in order. It cannot be copied, since the stages point into it.
//
// The masks carried between the source pass and the target pass take much memory. To halve it, half of the sources run
// first, then the targets, then the other, *late*, sources. At a target, an early pair's masks are consumed and a late
// pair's are stored in the same place. The two pairs stand together in their group, the early one at an even position.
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
  std::span<const Contribution> contributions(const Item& item) const {
    return item.is_late ? pass.late_contributions : pass.contributions;
  }
  std::span<Mask> carried(const Item& item) const { return carry.subspan(std::size_t{item.place} * slots, slots); }
  std::span<std::uint32_t> counts(const Item& item) const {
    const std::size_t width = context.plan.outputs.size();
    return answers.counts.empty() ? std::span<std::uint32_t>() : answers.counts.subspan(item.index * width, width);
  }
  Mask* listed(const Item& item) const { return answers.masks.empty() ? nullptr : &answers.masks[item.index]; }

  // `mattered(frontier, term)` tells whether the frontier holds the pair's far end in a world where the term succeeds.
  template <class Mattered>
  void flag_rechecks(const Item& item, const Mattered& mattered) const {
    const auto recheck_frontiers =
        batch.hidden(item.index).empty() ? &Term::recheck_frontiers : &Term::recheck_frontiers_if_hidden;
    for (std::uint32_t term = 0; term < pass.terms.size(); ++term) {
      if (std::ranges::none_of(pass.terms[term]->*recheck_frontiers, [&](FrontierId id) { return mattered(id, term); }))
        continue;
      for (const Contribution& contribution : pass.contributions) {
        if (std::ranges::count(contribution.terms, term) != 0) counts(item)[contribution.output] |= kNeedsRecheck;
      }
    }
  }
};

// See dense_pass.cpp. For a pass with a shared anchor. False if it has a closure, if its masks are drawn at each
// crossing, if the tables do not fit the budget, or if `tables` does not call for them.
bool suits_dense_tables(const PassJob& job, AnchorGroups anchors, unsigned workers, Tables tables);

struct HalfBlock {
  std::size_t index;  // 0 or 1.
  // Every pass is done with this half before any starts on the other, so the two can take turns in half of the memory
  // for carried masks.
  bool is_alone;
};

void run_dense_pass(const PassJob& job, HalfBlock half, AnchorGroups anchors, unsigned workers,
                    ProgressCounter& progress);

}  // namespace probpath::cpu
