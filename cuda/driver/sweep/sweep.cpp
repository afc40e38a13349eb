#include "driver/sweep/sweep.hpp"

#include <algorithm>
#include <utility>

namespace probpath::gpu {
namespace {

bool from_own_closure(const Frontier& frontier, const Feed& feed) {
  return frontier.closure_begin <= feed.input && feed.input < frontier.closure_end;
}

// The OR of a frontier's feeds from inside its closure, or of the others.
DeviceFrontier or_of_feeds(const Sweep& sweep, FrontierId id, Frontiers& inputs, bool inside) {
  const Frontier& frontier = sweep.definition(id);
  DeviceFrontier total;
  for (const Feed& feed : frontier.feeds) {
    if (feed.relation == kStay || from_own_closure(frontier, feed) != inside) continue;
    add(sweep, total, advance(sweep, inputs[feed.input], feed.relation));
  }
  // These come last so that they are copied into rows that are already there.
  for (const Feed& feed : frontier.feeds) {
    if (feed.relation == kStay && !inside) add_copy(sweep, total, inputs[feed.input]);
  }
  return total;
}

// Each round advances only the worlds that the round before gained.
void run_closure(const Sweep& sweep, FrontierId begin, FrontierId end, Frontiers& frontiers) {
  sweep.tuning.report(Route::closure);
  Frontiers gains(end);
  for (FrontierId id = begin; id < end; ++id) {
    gains[id] = or_of_feeds(sweep, id, frontiers, false);
    add_copy(sweep, frontiers[id], gains[id]);
  }
  while (!std::all_of(gains.begin() + begin, gains.end(), [](const DeviceFrontier& gain) { return gain.empty(); })) {
    Frontiers next(end);
    for (FrontierId id = begin; id < end; ++id) {
      next[id] = add_and_keep_gains(sweep, frontiers[id], or_of_feeds(sweep, id, gains, true));
    }
    gains = std::move(next);
  }
}

// For each frontier, the last of `needed` that it feeds, or kNone if a term reads it.
std::vector<FrontierId> last_readers(const Sweep& sweep, std::span<const FrontierId> needed) {
  std::vector<FrontierId> last(sweep.plan.frontiers[sweep.side()].size(), kStart);
  for (const FrontierId id : needed) {
    for (const Feed& feed : sweep.definition(id).feeds) last[feed.input] = std::max(last[feed.input], id);
  }
  last[kStart] = kNone;
  for (const Term& term : sweep.plan.terms) {
    for (const Join& join : term.joins) last[join.frontier(sweep.side())] = kNone;
    if (side_of(term.anchor) != sweep.side()) continue;
    for (const FrontierId id : term.recheck_frontiers) last[id] = kNone;
    for (const FrontierId id : term.recheck_frontiers_if_hidden) last[id] = kNone;
  }
  return last;
}

}  // namespace

Frontiers run_sweep(const Sweep& sweep, std::span<const FrontierId> needed, DeviceFrontier start) {
  Frontiers frontiers(sweep.plan.frontiers[sweep.side()].size());
  frontiers[kStart] = std::move(start);
  const std::vector<FrontierId> last_reader = last_readers(sweep, needed);
  FrontierId done = kStart;
  for (const FrontierId id : needed) {
    if (id <= done) continue;
    const Frontier& frontier = sweep.definition(id);
    if (frontier.in_closure()) {
      run_closure(sweep, frontier.closure_begin, frontier.closure_end, frontiers);
      done = frontier.closure_end - 1;
    } else {
      frontiers[id] = or_of_feeds(sweep, id, frontiers, false);
      done = id;
    }
    // A sweep of keys is walked again, backwards.
    if (sweep.keys_only) continue;
    for (FrontierId earlier = 0; earlier <= done; ++earlier) {
      if (last_reader[earlier] <= done) frontiers[earlier] = {};
    }
  }
  return frontiers;
}

}  // namespace probpath::gpu
