// The route for a call whose patterns have at most three hops, and whose sweeps would be bound by their launches.
//
// It spells the plan out as words, which do not depend on where its terms are anchored, and answers those as terms
// anchored at the pair would. So no pair needs a recheck.
#include <algorithm>
#include <set>

#include "driver/sweep/answers.hpp"

namespace probpath::gpu {
namespace {

constexpr std::size_t kMostHops = 3;
// For one warp. A call with a busier pair is left to sweeps, which share long lists out.
constexpr std::uint64_t kMostLookups = 1 << 14;
// The host looks at every pair only in a graph where some might be that busy, and only in a call this small.
constexpr std::size_t kMostChecks = std::size_t{1} << 22;
constexpr std::size_t kSampledPairs = 128;

// Estimates, in lookups: starting on a word, a sweep's crossing, and the launches and waits of one step of a sweep.
constexpr double kWordCost = 16;
constexpr double kCrossingCost = 4;
constexpr double kStepCost = 1 << 21;

using Hops = std::vector<RelationId>;

// Adds the ways from the side's start to a frontier, each after `hops` and in the order that leads back to the start.
// Returns false if one is too long.
bool trace_back(const Plan& plan, Side side, FrontierId id, const Hops& hops, std::vector<Hops>& ways) {
  if (hops.size() > kMostHops) return false;
  if (id == kStart) ways.push_back(hops);
  const Frontier& frontier = plan.frontiers[side][id];
  return !frontier.in_closure() && std::ranges::all_of(frontier.feeds, [&](const Feed& feed) {
    Hops longer = hops;
    if (feed.relation != kStay) longer.push_back(side == kForward ? feed.relation : reversed(feed.relation));
    return trace_back(plan, side, feed.input, longer, ways);
  });
}

bool spell_join(const Plan& plan, const Join& join, std::set<Hops>& words) {
  std::vector<Hops> beginnings;
  if (!trace_back(plan, kForward, join.forward, {join.relation}, beginnings)) return false;
  std::vector<Hops> whole;
  for (Hops& beginning : beginnings) {
    std::ranges::reverse(beginning);
    if (!trace_back(plan, kBackward, join.backward, beginning, whole)) return false;
  }
  words.insert(whole.begin(), whole.end());
  return true;
}

std::optional<ShortWords> spell_out(const Plan& plan) {
  ShortWords all;
  for (const Output& output : plan.outputs) {
    std::set<Hops> words;
    for (const std::uint32_t term : output.terms) {
      for (const Join& join : plan.terms[term].joins) {
        if (!spell_join(plan, join, words)) return std::nullopt;
      }
    }
    const std::size_t begin = all.words.size();
    for (const Hops& hops : words) {
      all.words.push_back(hops.size() == 1 ? ShortWord{.middle = hops[0]}
                                           : ShortWord{hops[0], hops[1], hops.size() == 2 ? kNone : reversed(hops[2])});
    }
    all.outputs.push_back(range_from(begin, all.words));
  }
  return all;
}

// What WalkWords does for one output. Without a pair, the most that it could do for any.
std::uint64_t lookups(const Plan& plan, std::span<const ShortWord> words, std::optional<Pair> pair) {
  const auto fan = [&](RelationId relation, Side side) -> std::uint64_t {
    if (relation == kNone) return 1;
    const Adjacency& arcs = *plan.relations[relation].arcs;
    return arcs.degree(pair ? end_of(*pair, side) : arcs.busiest_node);
  };
  std::uint64_t sum = 0;
  for (const ShortWord word : words) {
    const std::uint64_t own = word.has_two_hops()
                                  ? std::min(fan(word.first, kForward), fan(word.turned().last, kBackward))
                                  : fan(word.first, kForward) * fan(word.last, kBackward);
    sum += std::min(own, kMostLookups + 1);
  }
  return sum;
}

bool spares_every_warp(const Plan& plan, const ShortWords& all, std::span<const Pair> pairs) {
  std::size_t checks = 0;
  return std::ranges::all_of(all.outputs, [&](Range output) {
    const auto words = std::span(all.words).subspan(output.begin, output.end - output.begin);
    if (lookups(plan, words, std::nullopt) <= kMostLookups) return true;
    checks += pairs.size() * words.size();
    return checks <= kMostChecks &&
           std::ranges::all_of(pairs, [&](Pair pair) { return lookups(plan, words, pair) <= kMostLookups; });
  });
}

bool pays(const Plan& plan, const ShortWords& all, std::span<const Pair> pairs, std::uint32_t blocks) {
  const std::size_t sampled = std::min(kSampledPairs, pairs.size());
  std::uint64_t sum = 0;
  for (std::size_t nth = 0; nth < sampled; ++nth) sum += lookups(plan, all.words, pairs[nth * pairs.size() / sampled]);
  const double each =
      static_cast<double>(sum) / static_cast<double>(sampled) + kWordCost * static_cast<double>(all.words.size());
  std::size_t steps = 1;
  for (const Anchor anchor : {Anchor::source, Anchor::target, Anchor::pair}) {
    for (const Side side : kSides) steps += needed_frontiers(plan, anchor, side).size();
  }
  return each * static_cast<double>(pairs.size()) <=
         kCrossingCost * plan.expected_crossings + kStepCost * static_cast<double>(steps) / blocks;
}

}  // namespace

std::optional<ShortWords> plan_direct(const Context& context, std::span<const Pair> pairs, std::uint32_t blocks) {
  std::optional<ShortWords> all = spell_out(context.plan);
  const bool taken = all && chosen(context.tuning.direct, pays(context.plan, *all, pairs, blocks)) &&
                     spares_every_warp(context.plan, *all, pairs);
  return taken ? all : std::nullopt;
}

void answer_directly(const Context& context, const ShortWords& words, const PairsView& pairs, const CoinsView& coins,
                     const OutputAccumulator& accumulator) {
  if (words.words.empty()) return;
  context.tuning.report(Route::direct);
  std::vector<ArcsView> relations(context.plan.relations.size());
  for (const ShortWord word : words.words) {
    for (const RelationId id : {word.first, word.middle, word.has_two_hops() ? word.turned().last : word.last}) {
      if (id != kNone && relations[id].offsets.empty()) relations[id] = context.arcs(id);
    }
  }
  std::vector<DirectOutput> outputs;
  for (const Range own : words.outputs) outputs.push_back({own, accumulator.column(outputs.size())});
  Device& device = context.device;
  const auto relation_table = Buffer<ArcsView>::copy_of(device, relations);
  const auto word_table = Buffer<ShortWord>::copy_of(device, words.words);
  const auto output_table = Buffer<DirectOutput>::copy_of(device, outputs);
  launch(device, pairs.ends.size * coins.blocks.count() * outputs.size(),
         WalkWords{pairs, coins, relation_table.span(), word_table.span(), output_table.span(), accumulator.view()});
}

}  // namespace probpath::gpu
