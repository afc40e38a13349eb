#include "engine/counter.hpp"

#include <algorithm>

#include "cpu/simple_paths.hpp"
#include "engine/refusals.hpp"
#include "plan/plan_builder.hpp"

#include "support/memory.hpp"

namespace probpath {
namespace {

OnProgress nth_of(const OnProgress& whole, std::size_t nth, std::size_t parts) {
  return part_of(whole, static_cast<double>(nth) / static_cast<double>(parts),
                 static_cast<double>(nth + 1) / static_cast<double>(parts));
}

bool may_doubt(const Plan& plan, const PairList& list) {
  return std::ranges::any_of(plan.terms, [&](const Term& term) {
    return !(list.hidden_edges.empty() ? term.doubts : term.doubts_if_hidden).empty();
  });
}

}  // namespace

std::size_t Counter::bytes_per_pair(std::span<const CompiledPattern* const> patterns) {
  constexpr std::size_t kListBytes = 48;
  const auto needs_masks = [](const CompiledPattern* pattern) {
    return !pattern->safe || StateGroups(pattern->whole).loop_count() != 0;
  };
  return kListBytes + patterns.size() * sizeof(std::uint32_t) +
         (std::ranges::any_of(patterns, needs_masks) ? 2 * sizeof(Mask) : 0);
}

Batch Counter::batch_of(const PairList& list, OnProgress on_progress) const {
  Batch batch = list.batch();
  batch.memory = memory;
  batch.on_progress = std::move(on_progress);
  return batch;
}

Plan Counter::pair_plan(std::span<const CompiledPattern* const> some, const PairList& list) const {
  PlanSettings by_pair = settings;
  by_pair.strategy = Strategy::meet;
  return make_schedule(graph, some, list.pairs, by_pair).plan;
}

void Counter::count(const Schedule& schedule, const PairList& list, std::span<std::uint32_t> counts,
                    const OnProgress& on_progress) const {
  std::vector<std::size_t> unsafe;
  for (std::size_t output = 0; output < patterns.size(); ++output) {
    if (!patterns[output]->safe) unsafe.push_back(output);
  }
  // How much is left to settle is not known beforehand; the shares of the progress are guesses.
  const bool doubts = may_doubt(schedule.plan, list);
  const double unsafe_from = unsafe.empty() ? 1 : 0.2;
  const double doubts_from = unsafe_from * (doubts ? 0.8 : 1);
  const double hubs_from = doubts_from * (schedule.plan.expected_crossings + 1) / (schedule.expected_crossings() + 1);

  backend.count(schedule.plan, batch_of(list, part_of(on_progress, 0, hubs_from)), worlds, counts);
  for (std::size_t nth = 0; nth < schedule.hub_routes.size(); ++nth) {
    const HubRoute& route = schedule.hub_routes[nth];
    const auto count_of = [&](std::size_t place) -> std::uint32_t& {
      return counts[place * patterns.size() + route.output];
    };
    for (std::size_t place = 0; place < list.size(); ++place) count_of(place) = 0;
    follow_hub(
        route, list, [&](std::size_t place, const Mask& found) { count_of(place) += found.count(); },
        nth_of(part_of(on_progress, hubs_from, doubts_from), nth, schedule.hub_routes.size()));
  }
  if (doubts) settle_doubts(list, counts, part_of(on_progress, doubts_from, unsafe_from));
  for (std::size_t nth = 0; nth < unsafe.size(); ++nth) {
    const std::size_t output = unsafe[nth];
    const PairList walked = list.where([&](std::size_t place) {
      return std::exchange(counts[place * patterns.size() + output], 0) != 0 &&
             (!is_wanted || is_wanted(place, output));
    });
    const auto add = [&](std::size_t place, const Mask& found) {
      counts[walked.origins[place] * patterns.size() + output] += found.count();
    };
    find_simple_paths(output, walked, add, nth_of(part_of(on_progress, unsafe_from, 1), nth, unsafe.size()));
  }
}

void Counter::find_worlds(const Schedule& schedule, const PairList& list, std::span<Mask> masks) const {
  const Found add = [&](std::size_t place, const Mask& found) { masks[place] |= found; };
  std::ranges::fill(masks, Mask::none());
  if (!patterns[0]->safe) return find_simple_paths(0, list, add, {});
  if (!schedule.hub_routes.empty()) return follow_hub(schedule.hub_routes[0], list, add, {});
  std::ranges::fill(masks, Mask::first(worlds.count));
  backend.narrow(may_doubt(schedule.plan, list) ? pair_plan(patterns, list) : schedule.plan, batch_of(list, {}),
                 worlds.block(0), masks);
}

void Counter::follow_hub(const HubRoute& route, const PairList& list, const Found& found,
                         const OnProgress& on_progress) const {
  const Batch whole = list.batch();
  std::array<PairList, 2> halves;
  for (const Pair pair : list.pairs) {
    halves[kForward].pairs.push_back({pair.source, route.hub});
    halves[kBackward].pairs.push_back({route.hub, pair.target});
  }
  std::array<LargeVector<Mask>, 2> masks = {LargeVector<Mask>(list.size()), LargeVector<Mask>(list.size())};
  for (std::uint32_t nth = 0; nth < worlds.block_count(); ++nth) {
    const Block block = worlds.block(nth);
    const Mask valid = Mask::first(block.worlds);
    const OnProgress progress = nth_of(on_progress, nth, worlds.block_count());
    for (const Side side : kSides) {
      std::ranges::fill(masks[side], valid);
      backend.narrow(side == kForward ? route.to_hub : route.from_hub,
                     batch_of(halves[side], nth_of(progress, side, 4)), block, masks[side]);
    }
    for (std::size_t place = 0; place < list.size(); ++place) {
      // The sweeps knew nothing of hidden edges, and a walk back to its source is no simple path.
      const bool proves =
          whole.hidden(place).empty() && !(settings.simple && list.pairs[place].source == list.pairs[place].target);
      const Mask to_hub = proves ? masks[kForward][place] : Mask::none();
      found(place, to_hub & masks[kBackward][place]);
      masks[kForward][place] = valid & ~to_hub;
      masks[kBackward][place] = to_hub & ~masks[kBackward][place];
    }
    for (const Side side : kSides) {
      backend.narrow(route.residue[side], batch_of(list, nth_of(progress, 2 + side, 4)), block, masks[side]);
      for (std::size_t place = 0; place < list.size(); ++place) found(place, masks[side][place]);
    }
  }
}

// Asks again, with searches that know both ends. Patterns go together if most of their doubts do, so that they share
// their sweeps; a pattern with few doubts goes alone, so that it is not run for all the pairs of the others.
void Counter::settle_doubts(const PairList& list, std::span<std::uint32_t> counts,
                            const OnProgress& on_progress) const {
  const std::size_t width = patterns.size();
  std::vector<std::size_t> doubts(width);
  for (std::size_t first = 0; first < counts.size(); first += width) {
    for (std::size_t output = 0; output < width; ++output) doubts[output] += counts[first + output] / kInDoubt;
  }
  const std::size_t most = std::ranges::max(doubts);
  std::vector<std::vector<std::size_t>> rounds(1);
  for (std::size_t output = 0; output < width; ++output) {
    if (doubts[output] == 0 || !patterns[output]->safe) continue;
    (doubts[output] > most / 4 ? rounds[0] : rounds.emplace_back()).push_back(output);
  }
  for (std::size_t nth = 0; nth < rounds.size(); ++nth) {
    const std::vector<std::size_t>& outputs = rounds[nth];
    if (outputs.empty()) continue;
    const PairList doubtful = list.where([&](std::size_t place) {
      return std::ranges::any_of(outputs,
                                 [&](std::size_t output) { return counts[place * width + output] >= kInDoubt; });
    });
    std::vector<const CompiledPattern*> some;
    some.reserve(outputs.size());
    for (const std::size_t output : outputs) some.push_back(patterns[output]);
    LargeVector<std::uint32_t> settled(doubtful.size() * outputs.size());
    backend.count(pair_plan(some, doubtful), batch_of(doubtful, nth_of(on_progress, nth, rounds.size())), worlds,
                  settled);
    for (std::size_t cell = 0; cell < settled.size(); ++cell) {
      counts[doubtful.origins[cell / outputs.size()] * width + outputs[cell % outputs.size()]] = settled[cell];
    }
  }
}

void Counter::find_simple_paths(std::size_t output, const PairList& list, const Found& found,
                                const OnProgress& on_progress) const {
  if (list.pairs.empty()) return;
  const CompiledPattern& pattern = *patterns[output];
  const Plan plan = pair_plan(patterns.subspan(output, 1), list);
  cpu::SimplePathSearch search(graph, pattern.whole, max_steps);
  LargeVector<Mask> masks(list.size());
  for (std::uint32_t nth = 0; nth < worlds.block_count(); ++nth) {
    const Block block = worlds.block(nth);
    const OnProgress progress = nth_of(on_progress, nth, worlds.block_count());
    std::ranges::fill(masks, Mask::first(block.worlds));
    backend.narrow(plan, batch_of(list, part_of(progress, 0, 0.25)), block, masks);
    Batch batch = batch_of(list, part_of(progress, 0.25, 1));
    batch.memory /= 2;  // The backend may keep a table of masks in the other half.
    if (const auto refused = search.narrow(batch, block, masks)) {
      throw too_many_steps(*graph.topology, list.pairs[*refused], pattern.name, max_steps);
    }
    for (std::size_t place = 0; place < list.size(); ++place) found(place, masks[place]);
  }
}

}  // namespace probpath
