#include "driver/terms.hpp"

#include <algorithm>
#include <utility>

namespace probpath::gpu {
namespace {

// The questions that a sweep serves, and one term's answers to them.
class Questions {
 public:
  Questions(const Sweep& sweep, Span<const std::uint64_t> served)
      : sweep_(sweep),
        count_(served.empty() ? sweep.tasks.count() : served.size * sweep.tasks.blocks),
        askers_(sweep.device, count_),
        goals_(sweep.device, count_) {
    launch(sweep.device, count_, AskQuestions{sweep.tasks, served, askers_.span(), goals_.span()});
  }

  void start_term() {
    successes_ = {};
    successes_ = Buffer<Mask>::filled(sweep_.device, count_);
    doubted_ = Buffer<std::uint8_t>::filled(sweep_.device, count_);
  }

  // A join of a shared frontier with each pair's far end.
  void join_far_ends(DeviceFrontier& frontier, RelationId from_far_end) {
    if (frontier.empty()) return;
    const Approach approach{sweep_.tasks, searchable(sweep_, frontier), sweep_.arcs(from_far_end), goals_.span()};
    reduce(sweep_.device, sweep_.tuning, count_, approach.into.max_degree,
           ReachGoals{approach, sweep_.coins, askers_.span(), false, successes_.span()});
  }

  // A join of the two sides of each pair.
  void join_sides(Meeting& meeting, const Join& join) {
    const JoinSides sides = sides_of(meeting, join);
    DeviceFrontier& near = meeting.frontiers[sides.near][sides.near_id];
    DeviceFrontier& far = meeting.frontiers[sides.far][sides.far_id];
    if (near.empty()) return;
    const auto reached = Buffer<Mask>::filled(sweep_.device, near.size());
    const Approach approach{sweep_.tasks, searchable(sweep_, far), sweep_.arcs(sides.from_near), near.keys.span()};
    reduce(sweep_.device, sweep_.tuning, near.size(), approach.into.max_degree,
           ReachGoals{approach, sweep_.coins, {}, false, reached.span()});
    reduce(sweep_.device, sweep_.tuning, count_, sides.near_id == kStart ? 1 : near.size(),
           FoldTasks{searchable(sweep_, near), reached.span(), successes_.span()});
  }

  void raise_doubts(DeviceFrontier& frontier, bool if_hidden) {
    if (frontier.empty() || (if_hidden && sweep_.tasks.pairs.hidden_edges.empty())) return;
    launch(sweep_.device, count_,
           RaiseDoubts{view(), searchable(sweep_, frontier), if_hidden, successes_.span(), doubted_.span()});
  }

  void record(std::uint32_t term, const Ledgers& ledgers) const {
    for (std::size_t output = 0; output < ledgers.size(); ++output) {
      const std::vector<std::uint32_t>& terms = sweep_.plan.outputs[output].terms;
      if (std::find(terms.begin(), terms.end(), term) == terms.end()) continue;
      const Ledger& ledger = ledgers[output];
      launch(sweep_.device, count_,
             RecordTerm{view(), successes_.span(), doubted_.span(), ledger.tallies.span(), ledger.unions.span()});
    }
  }

 private:
  QuestionsView view() const { return {sweep_.tasks, askers_.span(), goals_.span()}; }

  const Sweep& sweep_;
  std::size_t count_;
  Buffer<std::uint32_t> askers_;
  Buffer<std::uint64_t> goals_;
  Buffer<Mask> successes_;
  Buffer<std::uint8_t> doubted_;
};

Meeting meet(const Sweep& forward, Span<const Mask> pair_masks) {
  Meeting meeting{{forward, forward}};
  meeting.sweeps[kBackward].tasks.backward = true;
  const bool keys_first = prefers_keys_first(forward);
  for (const Side side : kSides) {
    std::vector<FrontierId> needed;
    if (!keys_first) needed = needed_frontiers(forward.plan, Anchor::pair, side);
    meeting.frontiers[side] = run_sweep(meeting.sweeps[side], needed, start_frontier(meeting.sweeps[side], pair_masks));
  }
  if (keys_first) sweep_keys_first(meeting);
  return meeting;
}

}  // namespace

void answer_shared_terms(const Sweep& sweep, Span<const std::uint64_t> served, const Ledgers& ledgers) {
  const Side side = sweep.side();
  const Anchor anchor = side == kForward ? Anchor::source : Anchor::target;
  Frontiers frontiers = run_sweep(sweep, needed_frontiers(sweep.plan, anchor, side), start_frontier(sweep, {}));
  Questions questions(sweep, served);
  for (std::uint32_t id = 0; id < sweep.plan.terms.size(); ++id) {
    const Term& term = sweep.plan.terms[id];
    if (term.anchor != anchor) continue;
    questions.start_term();
    for (const Join& join : term.joins) {
      questions.join_far_ends(frontiers[join.frontier(side)], join.leaving(opposite(side)));
    }
    for (const FrontierId doubt : term.doubts) questions.raise_doubts(frontiers[doubt], false);
    for (const FrontierId doubt : term.doubts_if_hidden) questions.raise_doubts(frontiers[doubt], true);
    questions.record(id, ledgers);
  }
}

void answer_pair_terms(const Sweep& forward, Span<const Mask> pair_masks, const Ledgers& ledgers) {
  Meeting meeting = meet(forward, pair_masks);
  Questions questions(forward, {});
  for (std::uint32_t id = 0; id < forward.plan.terms.size(); ++id) {
    const Term& term = forward.plan.terms[id];
    if (term.anchor != Anchor::pair) continue;
    questions.start_term();
    for (const Join& join : term.joins) questions.join_sides(meeting, join);
    questions.record(id, ledgers);
  }
}

}  // namespace probpath::gpu
