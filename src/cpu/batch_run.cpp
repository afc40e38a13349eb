#include "cpu/batch_run.hpp"

#include <algorithm>
#include <memory>
#include <numeric>

#include "cpu/pair_search.hpp"
#include "cpu/sweeper.hpp"
#include "cpu/two_way_search.hpp"
#include "support/parallel.hpp"

namespace probpath::cpu {

// One pass over one part of the batch, in one block.
class BatchRun::PassRun {
 public:
  PassRun(BatchRun& run, const Pass& pass, const Part& part, const Context& context, const Block& block,
          Answers answers)
      : run_(run), pass_(pass), part_(part), context_(context), valid_(Mask::first(block.worlds)), answers_(answers) {}

  void run_shared(unsigned workers, ProgressCounter& progress) {
    const Side side = side_of(pass_.anchor);
    const Groups& groups = part_.groups[side];
    const std::size_t width = tile_width(workers, groups.size());
    std::vector<std::vector<Sweeper>> sweepers(workers);
    parallel_workers(workers, (groups.size() + width - 1) / width, [&](unsigned worker, std::size_t task) {
      while (sweepers[worker].size() < width) sweepers[worker].emplace_back(context_, side);
      const std::size_t first = task * width;
      const std::span<Sweeper> tile = std::span(sweepers[worker]).first(std::min(width, groups.size() - first));
      for (std::size_t i = 0; i < tile.size(); ++i) {
        const std::uint32_t anchor = end_of(pair_at(groups[first + i][0]), side);
        tile[i].start(anchor, valid_, Rules::between(context_.plan.simple, anchor, kNoNode, {}));
      }
      for (const FrontierId id : pass_.frontiers) Sweeper::compute(tile, id);
      for (std::size_t i = 0; i < tile.size(); ++i) finish_pairs(tile[i], groups[first + i], progress);
    });
  }

  void run_pairs(unsigned workers, ProgressCounter& progress) {
    const std::size_t pairs = part_.pairs.size();
    const std::size_t grain = std::clamp<std::size_t>(pairs / (64 * workers), 1, 64);
    std::vector<std::unique_ptr<Searches>> searches(workers);
    parallel_workers(workers, (pairs + grain - 1) / grain, [&](unsigned worker, std::size_t task) {
      if (!searches[worker]) searches[worker] = std::make_unique<Searches>(context_, pass_);
      const std::size_t end = std::min(pairs, (task + 1) * grain);
      for (auto place = static_cast<std::uint32_t>(task * grain); place < end; ++place) {
        search_pair(*searches[worker], place);
        deliver(place, searches[worker]->scratch);
      }
      progress.add(end - task * grain);
    });
  }

 private:
  // One pair's terms.
  struct Scratch {
    explicit Scratch(const Pass& pass) : found(pass.terms.size() + 1), in_doubt(found.size()) {}
    std::vector<Mask> found;
    std::vector<bool> in_doubt;
  };

  struct Searches {
    Searches(const Context& context, const Pass& pass) : meeting(context), scratch(pass) {
      for (const Term* term : pass.terms) {
        closures.push_back(has_closure(context.plan, *term) ? std::make_unique<TwoWaySearch>(context, *term) : nullptr);
      }
    }
    PairSearch meeting;
    std::vector<std::unique_ptr<TwoWaySearch>> closures;
    Scratch scratch;
  };

  Pair pair_at(std::uint32_t place) const { return run_.batch_.pairs[part_.pairs[place]]; }
  std::span<Mask> carried_at(std::uint32_t place) const {
    return std::span(run_.carry_).subspan(std::size_t{place} * run_.carried_, run_.carried_);
  }
  std::span<std::uint32_t> counts_at(std::uint32_t place) const {
    const std::size_t width = context_.plan.outputs.size();
    return answers_.counts.empty() ? std::span<std::uint32_t>()
                                   : answers_.counts.subspan(part_.pairs[place] * width, width);
  }
  bool has_paths(Pair pair) const { return !context_.plan.simple || pair.source != pair.target; }

  // Anchors go in tiles if that saves reading masks, and leaves enough tasks and memory.
  std::size_t tile_width(unsigned workers, std::size_t anchors) const {
    constexpr std::size_t kWidth = 3;  // More would push the frontiers of a few thousand nodes out of a 1 MB cache.

    const bool tabled = std::ranges::count(context_.arcs, Masks::tabled, &Arcs::masks) != 0;
    return tabled && anchors >= 4 * kWidth * workers &&
                   2 * kWidth * workers * run_.worker_bytes_ < context_.ledger.left()
               ? kWidth
               : 1;
  }

  void finish_pairs(const Sweeper& sweeper, std::span<const std::uint32_t> places, ProgressCounter& progress) const {
    constexpr std::size_t kPairsPerTask = 4096;  // Idle threads help with an anchor that has more.
    parallel_for(places.size(), kPairsPerTask, [&](std::size_t begin, std::size_t end) {
      Scratch scratch(pass_);
      std::vector<Gather> gathers;
      for (const LastHop& hop : pass_.last_hops)
        gathers.push_back({&sweeper.computed(hop.frontier), &scratch.found[hop.term]});
      for (const std::uint32_t place : places.subspan(begin, end - begin)) {
        prefetch_answers(place);
        join_last_hops(gathers, place, scratch);
        mark_doubts(sweeper, place, scratch);
        deliver(place, scratch);
      }
      progress.add(end - begin);
    });
  }

  // They are far from the cache, and needed once the joins are done.
  void prefetch_answers(std::uint32_t place) const {
    const auto prefetch = [](std::span<const std::byte> bytes) {
      for (std::size_t at = 0; at < bytes.size(); at += 64) __builtin_prefetch(&bytes[at]);
    };
    prefetch(std::as_bytes(counts_at(place)));
    prefetch(std::as_bytes(carried_at(place)));
  }

  void join_last_hops(std::span<const Gather> gathers, std::uint32_t place, Scratch& scratch) const {
    context_.kernels.clear(scratch.found);
    const Pair pair = pair_at(place);
    if (!has_paths(pair)) return;
    const bool simple = context_.plan.simple;
    for (std::size_t first = 0; first < gathers.size(); first += pass_.last_hops[first].tile) {
      const LastHop& hop = pass_.last_hops[first];
      // A simple path can cross an edge between its ends only as its one hop.
      const Rules rules{.simple = simple,
                        .hidden = simple && hop.frontier != kStart ? std::span<const std::uint32_t>()
                                                                   : run_.batch_.hidden(part_.pairs[place])};
      context_.kernels.gather(context_.arcs[hop.entering], rules, gathers.subspan(first, hop.tile),
                              end_of(pair, opposite(side_of(pass_.anchor))), valid_);
    }
  }

  void mark_doubts(const Sweeper& sweeper, std::uint32_t place, Scratch& scratch) const {
    const std::uint32_t far_end = end_of(pair_at(place), opposite(side_of(pass_.anchor)));
    if (std::ranges::none_of(pass_.frontiers, [&](FrontierId id) { return sweeper.computed(id).find(far_end) != 0; }))
      return;
    const bool hides = !run_.batch_.hidden(part_.pairs[place]).empty();
    for (std::size_t i = 0; i < pass_.terms.size(); ++i) {
      const auto mattered = [&](FrontierId id) { return (sweeper.computed(id).at(far_end) & scratch.found[i]).any(); };
      scratch.in_doubt[i] =
          std::ranges::any_of(hides ? pass_.terms[i]->doubts_if_hidden : pass_.terms[i]->doubts, mattered);
    }
    for (const Share& share : pass_.shares) {
      for (const std::uint32_t term : share.terms) {
        if (scratch.in_doubt[term]) counts_at(place)[share.output] |= kInDoubt;
      }
    }
  }

  void search_pair(Searches& searches, std::uint32_t place) const {
    const std::uint32_t index = part_.pairs[place];
    const Pair pair = pair_at(place);
    const Mask worlds = answers_.masks.empty() ? valid_ : valid_ & answers_.masks[index];
    if (!has_paths(pair) || !worlds.any()) {
      context_.kernels.clear(searches.scratch.found);
      return;
    }
    const Rules rules = Rules::between(context_.plan.simple, end_of(pair, kForward), end_of(pair, kBackward),
                                       run_.batch_.hidden(index));
    searches.meeting.start(pair, worlds, rules);
    for (std::size_t i = 0; i < pass_.terms.size(); ++i) {
      const auto& closure = searches.closures[i];
      searches.scratch.found[i] =
          closure ? closure->answer(pair, worlds, rules) : searches.meeting.answer(*pass_.terms[i]);
    }
  }

  void deliver(std::uint32_t place, Scratch& scratch) const {
    const Pair pair = pair_at(place);
    scratch.found.back() = pair.source == pair.target ? valid_ : Mask::none();
    context_.kernels.fold(pass_.shares, scratch.found.data(), carried_at(place).data(), counts_at(place).data(),
                          answers_.masks.empty() ? nullptr : &answers_.masks[part_.pairs[place]]);
  }

  BatchRun& run_;
  const Pass& pass_;
  const Part& part_;
  const Context& context_;
  Mask valid_;
  Answers answers_;
};

BatchRun::BatchRun(const Plan& plan, const Batch& batch, std::uint32_t node_count)
    : plan_(plan), batch_(batch), node_count_(node_count) {
  for (const Anchor anchor : {Anchor::source, Anchor::target, Anchor::pair}) add_pass(anchor);
  std::vector<Share*> latest(plan.outputs.size());
  for (Pass& pass : passes_) {
    for (Share& share : pass.shares) {
      Share* const earlier = std::exchange(latest[share.output], &share);
      if (earlier == nullptr) continue;
      if (earlier->slot == Share::kNoSlot) earlier->slot = carried_++;
      share.slot = earlier->slot;
      earlier->last = share.first = false;
    }
  }
}

std::vector<BatchRun::LastHop> BatchRun::last_hops(std::span<const Term* const> terms, Side side) {
  std::vector<LastHop> hops;
  for (std::uint32_t term = 0; term < terms.size(); ++term) {
    for (const Join& join : terms[term]->joins)
      hops.push_back({join.leaving(opposite(side)), join.frontier(side), term});
  }
  const auto kind = [](const LastHop& hop) { return std::pair(hop.entering, hop.frontier != kStart); };
  std::ranges::stable_sort(hops, {}, kind);
  for (std::size_t first = 0; first < hops.size(); first += hops[first].tile) {
    std::uint32_t& tile = hops[first].tile;
    while (tile < kTile && first + tile < hops.size() && kind(hops[first + tile]) == kind(hops[first])) ++tile;
  }
  return hops;
}

void BatchRun::add_pass(Anchor anchor) {
  Pass pass{.anchor = anchor};
  std::vector<std::uint32_t> places(plan_.terms.size());
  for (std::size_t term = 0; term < plan_.terms.size(); ++term) {
    places[term] = static_cast<std::uint32_t>(pass.terms.size());
    if (plan_.terms[term].anchor == anchor) pass.terms.push_back(&plan_.terms[term]);
  }
  for (std::uint32_t output = 0; output < plan_.outputs.size(); ++output) {
    Share share{.output = output};
    for (const std::uint32_t term : plan_.outputs[output].terms) {
      if (plan_.terms[term].anchor == anchor) share.terms.push_back(places[term]);
    }
    if (share.terms.empty() && (anchor != Anchor::pair || !plan_.outputs[output].terms.empty())) continue;
    if (plan_.outputs[output].empty_word) share.terms.push_back(static_cast<std::uint32_t>(pass.terms.size()));
    pass.shares.push_back(std::move(share));
  }
  if (pass.shares.empty()) return;
  if (anchor != Anchor::pair) pass.last_hops = last_hops(pass.terms, side_of(anchor));
  std::size_t bytes = 0;
  for (const Side side : kSides) {
    for (const FrontierId id : needed_frontiers(plan_, anchor, side)) {
      const Frontier& frontier = plan_.frontiers[side][id];
      if (anchor != Anchor::pair) pass.frontiers.push_back(id);
      // A two-way search stops long before its closure is whole.
      if (anchor != Anchor::pair || !frontier.in_closure())
        bytes += RowTable::bytes_for(frontier.expected_nodes, node_count_);
    }
  }
  worker_bytes_ = std::max(worker_bytes_, bytes);
  passes_.push_back(std::move(pass));
}

std::size_t BatchRun::order_bytes() const {
  return batch_.pairs.size() * 7 * sizeof(std::uint32_t) + carried_ * sizeof(Mask);
}

BatchRun::Groups BatchRun::group(std::span<const std::uint32_t> pairs, Side side) const {
  const auto end_at = [&](std::uint32_t place) { return end_of(batch_.pairs[pairs[place]], side); };
  Groups groups{.places = std::vector<std::uint32_t>(pairs.size())};
  if (node_count_ <= 2 * pairs.size()) {
    std::vector<std::uint32_t> next(node_count_ + 1);
    for (std::uint32_t place = 0; place < pairs.size(); ++place) ++next[end_at(place) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    for (std::uint32_t place = 0; place < pairs.size(); ++place) groups.places[next[end_at(place)]++] = place;
  } else {
    std::iota(groups.places.begin(), groups.places.end(), 0);
    std::ranges::sort(groups.places, {}, end_at);
  }
  for (std::uint32_t i = 0; i < pairs.size(); ++i) {
    if (i == 0 || end_at(groups.places[i]) != end_at(groups.places[i - 1])) groups.starts.push_back(i);
  }
  groups.starts.push_back(static_cast<std::uint32_t>(pairs.size()));
  return groups;
}

void BatchRun::prepare(std::size_t carry_budget) {
  const std::size_t pairs = batch_.pairs.size();
  order_.resize(pairs);
  std::iota(order_.begin(), order_.end(), 0);
  const std::size_t part_size =
      carried_ == 0 ? pairs : std::clamp<std::size_t>(carry_budget / (carried_ * sizeof(Mask)), 1, pairs);
  // The first pass then writes carried masks in order, and parts repeat only the sweeps from targets.
  if (carried_ != 0) order_ = group(order_, kForward).places;
  carry_ = LargeVector<Mask>(part_size * carried_);
  parts_.clear();
  for (std::size_t first = 0; first < pairs; first += part_size) {
    Part& part =
        parts_.emplace_back(Part{.pairs = std::span(order_).subspan(first, std::min(part_size, pairs - first))});
    for (const Pass& pass : passes_) {
      if (pass.anchor != Anchor::pair) part.groups[side_of(pass.anchor)] = group(part.pairs, side_of(pass.anchor));
    }
  }
}

void BatchRun::run(const Context& context, const Block& block, unsigned workers, Answers answers,
                   ProgressCounter& progress) {
  for (const Part& part : parts_) {
    for (const Pass& pass : passes_) {
      PassRun run(*this, pass, part, context, block, answers);
      if (pass.anchor == Anchor::pair) {
        run.run_pairs(workers, progress);
      } else {
        run.run_shared(workers, progress);
      }
    }
  }
}

}  // namespace probpath::cpu
