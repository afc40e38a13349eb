// Answers the terms of one anchor, for the questions that one sweep serves.
#include <algorithm>
#include <utility>

#include "driver/sweep/answers.hpp"

namespace probpath::gpu {
namespace {

// Describes the terms of one anchor in tables, so that a few launches answer them all.
class TermTables {
 public:
  // Only the anchor's side of the meeting is read, unless the anchor is the pair.
  TermTables(Meeting& meeting, Anchor anchor, const OutputAccumulator& accumulator)
      : meeting_(meeting), sweep_(meeting.sweeps[kForward]), accumulator_(accumulator) {
    const Plan& plan = sweep_.plan;
    std::vector<std::vector<Column>> columns(plan.terms.size());
    for (std::size_t output = 0; output < plan.outputs.size(); ++output) {
      for (const std::uint32_t term : plan.outputs[output].terms) columns[term].push_back(accumulator.column(output));
    }
    for (std::size_t term = 0; term < plan.terms.size(); ++term) {
      if (plan.terms[term].anchor == anchor) add_term(plan.terms[term], columns[term]);
    }
  }

  void answer(Span<const std::uint64_t> served) const {
    Device& device = sweep_.device;
    const TasksView& tasks = sweep_.tasks;
    const auto met = Buffer<Mask>::filled(device, met_rows_);
    scan_bridges(sweep_, bridges_,
                 [&](const BridgesView& bridges) { return CrossBridges{bridges, sweep_.coins, met.span()}; });

    const Buffer<SweptQuestion> questions(device, served.empty() ? tasks.count() : served.size * tasks.blocks);
    launch(device, questions.size(), AskQuestions{tasks, served, questions.span()});
    const auto terms = Buffer<TermEntry>::copy_of(device, terms_);
    const auto joins = Buffer<EndJoin>::copy_of(device, joins_);
    const auto rechecks = Buffer<FrontierView>::copy_of(device, rechecks_);
    const auto columns = Buffer<Column>::copy_of(device, columns_);
    reduce(device, sweep_.tuning, terms.size() * questions.size(), longest_,
           AnswerTerms{tasks, sweep_.coins, questions.span(), terms.span(), joins.span(), rechecks.span(),
                       columns.span(), met.span(), accumulator_.view(), longest_ <= sweep_.tuning.piece});
  }

 private:
  void add_term(const Term& term, std::span<const Column> columns) {
    TermEntry entry;
    const std::size_t first_join = joins_.size();
    for (const Join& join : term.joins) {
      if (join.backward == kStart && term.anchor != Anchor::target) {
        add_end_join(join, kForward);
      } else if (join.forward == kStart) {
        add_end_join(join, kBackward);
      } else {
        add_bridge(join, entry);
      }
    }
    entry.joins = range_from(first_join, joins_);
    if (accumulator_.flags_rechecks()) {
      entry.rechecks = add_rechecks(term.recheck_frontiers, side_of(term.anchor));
      if (!sweep_.tasks.pairs.hidden_edges.empty()) {
        entry.rechecks_if_hidden = add_rechecks(term.recheck_frontiers_if_hidden, side_of(term.anchor));
      }
    }
    const std::size_t first_column = columns_.size();
    columns_.insert(columns_.end(), columns.begin(), columns.end());
    entry.columns = range_from(first_column, columns_);
    terms_.push_back(entry);
  }

  void add_end_join(const Join& join, Side from) {
    DeviceFrontier& frontier = meeting_.frontiers[from][join.frontier(from)];
    if (frontier.empty()) return;
    const ArcsView into = sweep_.arcs(join.leaving(opposite(from)));
    joins_.push_back({searchable(sweep_, frontier), into, from == kForward});
    const std::size_t entries = frontier.one_a_task ? 1 : frontier.size();
    longest_ = std::max(longest_, std::min<std::size_t>(into.max_degree, entries * Intersection::kIndexAdvantage));
  }

  void add_bridge(const Join& join, TermEntry& entry) {
    const JoinSides sides = sides_of(meeting_, join);
    const DeviceFrontier& near = meeting_.frontiers[sides.near][sides.near_id];
    if (near.empty()) return;
    if (entry.first_met_row == kNone) {
      entry.first_met_row = met_rows_;
      met_rows_ = checked_length(sweep_.device, std::size_t{met_rows_} + sweep_.tasks.count());
    }
    bridges_.push_back({.goals = near.view(),
                        .from = searchable(sweep_, meeting_.frontiers[sides.far][sides.far_id]),
                        .into = sweep_.arcs(sides.from_near),
                        .first_row = entry.first_met_row});
  }

  Range add_rechecks(std::span<const FrontierId> ids, Side side) {
    const std::size_t first = rechecks_.size();
    for (const FrontierId id : ids) {
      DeviceFrontier& frontier = meeting_.frontiers[side][id];
      if (!frontier.empty()) rechecks_.push_back(searchable(sweep_, frontier));
    }
    return range_from(first, rechecks_);
  }

  Meeting& meeting_;
  const Sweep& sweep_;
  const OutputAccumulator& accumulator_;
  std::vector<TermEntry> terms_;
  std::vector<EndJoin> joins_;
  std::vector<Bridge> bridges_;
  std::vector<FrontierView> rechecks_;
  std::vector<Column> columns_;
  std::uint32_t met_rows_ = 0;
  std::size_t longest_ = 0;
};

}  // namespace

void answer_shared_terms(const Sweep& sweep, Span<const std::uint64_t> served, const OutputAccumulator& accumulator) {
  const Side side = sweep.side();
  const Anchor anchor = side == kForward ? Anchor::source : Anchor::target;
  Meeting meeting{{sweep, sweep}};
  meeting.frontiers[side] = run_sweep(sweep, needed_frontiers(sweep.plan, anchor, side), start_frontier(sweep));
  TermTables(meeting, anchor, accumulator).answer(served);
}

void answer_pair_terms(const Sweep& forward, const OutputAccumulator& accumulator) {
  Meeting meeting{{forward, forward}};
  meeting.sweeps[kBackward].tasks.backward = true;
  const bool keys_first = prefers_keys_first(forward);
  for (const Side side : kSides) {
    std::vector<FrontierId> needed;
    if (!keys_first) needed = needed_frontiers(forward.plan, Anchor::pair, side);
    meeting.frontiers[side] = run_sweep(meeting.sweeps[side], needed, start_frontier(meeting.sweeps[side]));
  }
  if (keys_first) sweep_keys_first(meeting);
  TermTables(meeting, Anchor::pair, accumulator).answer({});
}

}  // namespace probpath::gpu
