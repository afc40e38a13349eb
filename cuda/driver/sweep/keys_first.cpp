// Meeting in the middle on a large graph, where few of the nodes that either side reaches lie on a path between the
// ends. Sweep with keys alone, at 8 bytes an entry and no random numbers; mark the entries that a join matches and,
// backwards, those that lead to them; then compute rows for the marked entries only.
#include <algorithm>
#include <ranges>
#include <utility>

#include "driver/sweep/sweep.hpp"

namespace probpath::gpu {
namespace {

// Below this a frontier is not worth a second pass. Above a share of the graph, too many entries survive.
constexpr double kFewestNodes = 16;
constexpr double kLargestShare = 1.0 / 64;

using Marks = std::vector<Buffer<std::uint8_t>>;  // By FrontierId, then entry.

DeviceFrontier keys_of(Device& device, const DeviceFrontier& frontier) {
  DeviceFrontier copy{.keys = {device, frontier.size()}, .one_a_task = frontier.one_a_task};
  if (!copy.empty()) device.copy(copy.keys.data(), frontier.keys.data(), copy.size() * sizeof(std::uint64_t));
  return copy;
}

// Collects the searches that one launch makes.
class Marker {
 public:
  explicit Marker(const Sweep& sweep) : sweep_(sweep) {}

  void add(DeviceFrontier& from, RelationId into_goals, const DeviceFrontier& goals, Span<std::uint8_t> from_marks,
           Span<std::uint8_t> goal_marks) {
    if (from.empty() || goals.empty()) return;
    bridges_.push_back({goals.view(), searchable(sweep_, from), sweep_.arcs(into_goals), goal_marks, from_marks});
  }
  void mark() const {
    scan_bridges(sweep_, bridges_, [](const BridgesView& bridges) { return MarkMatches{bridges}; });
  }

 private:
  const Sweep& sweep_;
  std::vector<Bridge> bridges_;
};

void mark_joins(Meeting& outline, const std::array<Marks, 2>& marks) {
  Marker marker(outline.sweeps[kForward]);
  for (const Term& term : outline.sweeps[kForward].plan.terms) {
    if (term.anchor != Anchor::pair) continue;
    for (const Join& join : term.joins) {
      const JoinSides sides = sides_of(outline, join);
      marker.add(outline.frontiers[sides.far][sides.far_id], sides.from_near,
                 outline.frontiers[sides.near][sides.near_id], marks[sides.far][sides.far_id].span(),
                 marks[sides.near][sides.near_id].span());
    }
  }
  marker.mark();
}

// Moves the marked keys of `outline` to `survivors`, last frontier first, marking what feeds them.
void keep_marked(const Sweep& sweep, std::span<const FrontierId> needed, Frontiers& outline, const Marks& marks,
                 Frontiers& survivors) {
  for (const FrontierId id : std::views::reverse(needed)) {
    DeviceFrontier& goals = survivors[id];
    goals.keys = flagged_entries(sweep.device, outline[id], marks[id]).keys;
    outline[id] = {};
    Marker marker(sweep);
    for (const Feed& feed : sweep.definition(id).feeds) {
      if (feed.input == kStart) continue;
      marker.add(outline[feed.input], reversed(feed.relation), goals, marks[feed.input].span(), {});
    }
    marker.mark();
  }
}

void compute_rows(const Sweep& sweep, FrontierId id, Frontiers& frontiers) {
  DeviceFrontier& goals = frontiers[id];
  if (goals.empty()) return;
  goals.rows = Buffer<Mask>::filled(sweep.device, goals.size());
  for (const Feed& feed : sweep.definition(id).feeds) {
    const FrontierView input = searchable(sweep, frontiers[feed.input]);
    const Approach approach{sweep.tasks, input, sweep.arcs(reversed(feed.relation)), goals.keys.span()};
    reduce(sweep.device, sweep.tuning, goals.size(), approach.into.max_degree,
           ReachGoals{.approach = approach, .coins = sweep.coins, .enters = true, .rows = goals.rows.span()});
  }
}

}  // namespace

JoinSides sides_of(const Meeting& meeting, const Join& join) {
  if (meeting.frontiers[kForward][join.forward].size() < meeting.frontiers[kBackward][join.backward].size()) {
    return {kForward, join.forward, kBackward, join.backward, join.relation};
  }
  return {kBackward, join.backward, kForward, join.forward, reversed(join.relation)};
}

bool prefers_keys_first(const Context& context) {
  double largest = 0;
  for (const Side side : kSides) {
    for (const FrontierId id : needed_frontiers(context.plan, Anchor::pair, side)) {
      const Frontier& frontier = context.plan.frontiers[side][id];
      if (frontier.in_closure()) return false;
      largest = std::max(largest, frontier.expected_nodes);
    }
  }
  return chosen(context.tuning.keys_first,
                kFewestNodes <= largest && largest <= kLargestShare * context.graph.node_count());
}

void sweep_keys_first(Meeting& meeting) {
  const Context& context = meeting.sweeps[kForward];
  context.tuning.report(Route::keys_first);
  Meeting outline{meeting.sweeps};
  std::array<std::vector<FrontierId>, 2> needed;
  std::array<Marks, 2> marks;
  for (const Side side : kSides) {
    needed[side] = needed_frontiers(context.plan, Anchor::pair, side);
    outline.sweeps[side].keys_only = true;
    outline.frontiers[side] =
        run_sweep(outline.sweeps[side], needed[side], keys_of(context.device, meeting.frontiers[side][kStart]));
    for (const DeviceFrontier& frontier : outline.frontiers[side]) {
      marks[side].push_back(Buffer<std::uint8_t>::filled(context.device, frontier.size()));
    }
  }
  mark_joins(outline, marks);
  for (const Side side : kSides) {
    keep_marked(outline.sweeps[side], needed[side], outline.frontiers[side], marks[side], meeting.frontiers[side]);
  }
  for (const Side side : kSides) {
    for (const FrontierId id : needed[side]) compute_rows(meeting.sweeps[side], id, meeting.frontiers[side]);
  }
}

}  // namespace probpath::gpu
