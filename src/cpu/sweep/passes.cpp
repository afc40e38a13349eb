#include "cpu/sweep/passes.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace probpath::cpu {
namespace {

// The two least hashes among the nodes that an anchor's sweep reaches first. Anchors with close keys tend to reach the
// same nodes, so a tile of them reads fewer masks.
std::uint64_t neighbourhood_key(const Plan& plan, std::span<const FrontierId> frontiers, Side side,
                                std::uint32_t anchor) {
  if (frontiers.size() < 3) return anchor;  // Too few steps to saturate.
  const Adjacency& arcs = *plan.relations[plan.frontiers[side][frontiers[0]].feeds[0].relation].arcs;
  std::uint32_t least = ~0U;
  std::uint32_t second = ~0U;
  for (const std::uint32_t head : arcs.heads.subspan(arcs.offsets[anchor], arcs.degree(anchor))) {
    const std::uint32_t hash = (head + 1) * 0x9E3779B1U;
    second = std::min(second, std::max(least, hash));
    least = std::min(least, hash);
  }
  return std::uint64_t{least} << 32 | second;
}

std::vector<LastHop> last_hops(std::span<const Term* const> terms, Side side) {
  std::vector<LastHop> hops;
  for (std::uint32_t term = 0; term < terms.size(); ++term) {
    for (const Join& join : terms[term]->joins)
      hops.push_back({join.leaving(opposite(side)), join.frontier(side), term});
  }
  const auto kind = [](const LastHop& hop) { return std::pair(hop.entering, hop.frontier != kStart); };
  std::ranges::sort(hops, {}, [&](const LastHop& hop) { return std::tuple(kind(hop), hop.term, hop.frontier); });
  for (std::size_t first = 0; first < hops.size(); first += hops[first].tile) {
    std::uint32_t& tile = hops[first].tile;
    while (tile < kTile && first + tile < hops.size() && kind(hops[first + tile]) == kind(hops[first])) ++tile;
  }
  return hops;
}

Pass make_pass(const Plan& plan, Anchor anchor) {
  Pass pass{.anchor = anchor};
  std::vector<std::uint32_t> places(plan.terms.size());
  for (std::size_t term = 0; term < plan.terms.size(); ++term) {
    places[term] = static_cast<std::uint32_t>(pass.terms.size());
    if (plan.terms[term].anchor == anchor) pass.terms.push_back(&plan.terms[term]);
  }
  // An output without terms goes with a pass that runs anyway.
  const bool takes_empty = anchor == (plan.terms.empty() ? Anchor::pair : plan.terms[0].anchor);
  for (std::uint32_t output = 0; output < plan.outputs.size(); ++output) {
    Contribution contribution{.output = output};
    for (const std::uint32_t term : plan.outputs[output].terms) {
      if (plan.terms[term].anchor == anchor) contribution.terms.push_back(places[term]);
    }
    if (contribution.terms.empty() && !(takes_empty && plan.outputs[output].terms.empty())) continue;
    if (plan.outputs[output].empty_word) contribution.terms.push_back(static_cast<std::uint32_t>(pass.terms.size()));
    pass.contributions.push_back(std::move(contribution));
  }
  if (anchor != Anchor::pair) {
    pass.frontiers = needed_frontiers(plan, anchor, side_of(anchor));
    pass.last_hops = last_hops(pass.terms, side_of(anchor));
  }
  return pass;
}

}  // namespace

std::vector<Pass> passes_of(const Plan& plan) {
  std::vector<Pass> passes;
  for (const Anchor anchor : {Anchor::source, Anchor::target, Anchor::pair}) {
    if (Pass pass = make_pass(plan, anchor); !pass.contributions.empty()) passes.push_back(std::move(pass));
  }
  std::vector<Contribution*> latest(plan.outputs.size());
  std::uint32_t slots = 0;
  for (Pass& pass : passes) {
    for (Contribution& contribution : pass.contributions) {
      Contribution* const earlier = std::exchange(latest[contribution.output], &contribution);
      if (earlier == nullptr) continue;
      if (earlier->slot == Contribution::kNoSlot) earlier->slot = slots++;
      contribution.slot = earlier->slot;
      earlier->last = contribution.first = false;
    }
  }
  for (Pass& pass : passes) {
    pass.late_contributions = pass.contributions;
    for (Contribution& contribution : pass.late_contributions) std::swap(contribution.first, contribution.last);
  }
  return passes;
}

std::uint32_t carried_slots(std::span<const Pass> passes) {
  std::uint32_t slots = 0;
  for (const Pass& pass : passes) {
    for (const Contribution& contribution : pass.contributions)
      slots += contribution.first && !contribution.last ? 1 : 0;
  }
  return slots;
}

std::vector<Item> sorted_by_end(std::span<const Item> items, Side side, std::uint32_t node_count) {
  const auto end = [side](const Item& item) { return end_of(item.pair, side); };
  std::vector<Item> result(items.begin(), items.end());
  if (node_count > 2 * items.size()) {
    std::ranges::sort(result, {}, end);
    return result;
  }
  std::vector<std::uint32_t> next(node_count + 1);
  for (const Item& item : items) ++next[end(item) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (const Item& item : items) result[next[end(item)]++] = item;
  return result;
}

Part::Part(std::span<const Item> items, const Plan& plan, std::span<const Pass> passes, std::uint32_t node_count)
    : items_(items), places_(items.size()) {
  if (carried_slots(passes) == 0 || passes.back().anchor == Anchor::pair) {
    for (const Pass& pass : passes) {
      if (pass.anchor != Anchor::pair) group(items, plan, pass, node_count);
      stages_.push_back({&pass, pass.anchor == Anchor::pair ? AnchorGroups() : groups_[side_of(pass.anchor)]});
    }
    return;
  }
  group(items, plan, passes[kForward], node_count);
  std::vector<std::span<const Item>>& sources = groups_[kForward];
  // Tiles take turns, so that each target has about as many pairs of either kind.
  for (std::size_t nth = 0; nth < sources.size(); ++nth) {
    for (Item& item : own_items(kForward, sources[nth])) item.is_late = nth / kTile % 2;
  }
  const auto late = std::ranges::stable_partition(sources, [](std::span<const Item> own) { return !own[0].is_late; });
  group(by_side_[kForward], plan, passes[kBackward], node_count);
  share_places();
  stages_ = {{&passes[kForward], {sources.begin(), late.begin()}},
             {&passes[kBackward], groups_[kBackward]},
             {&passes[kForward], late}};
}

void Part::group(std::span<const Item> items, const Plan& plan, const Pass& pass, std::uint32_t node_count) {
  const Side side = side_of(pass.anchor);
  by_side_[side] = sorted_by_end(items, side, node_count);
  std::vector<std::pair<std::uint64_t, std::span<const Item>>> keyed;
  for (std::span<const Item> rest = by_side_[side]; !rest.empty(); rest = rest.subspan(keyed.back().second.size())) {
    const std::uint32_t anchor = end_of(rest[0].pair, side);
    const auto end = std::ranges::find_if(rest, [&](const Item& item) { return end_of(item.pair, side) != anchor; });
    keyed.emplace_back(neighbourhood_key(plan, pass.frontiers, side, anchor), std::span(rest.begin(), end));
  }
  std::ranges::sort(keyed, {}, [](const auto& entry) { return entry.first; });
  for (const auto& [key, own] : keyed) groups_[side].push_back(own);
}

std::span<Item> Part::own_items(Side side, std::span<const Item> group) {
  return std::span(by_side_[side])
      .subspan(static_cast<std::size_t>(group.data() - by_side_[side].data()), group.size());
}

void Part::share_places() {
  std::vector<std::uint32_t> moved_to(items_.size());
  std::array<std::vector<Item>, 2> kinds;
  std::uint32_t place = 0;
  for (const std::span<const Item> pairs : groups_[kBackward]) {
    for (std::vector<Item>& kind : kinds) kind.clear();
    for (const Item& item : pairs) kinds[item.is_late].push_back(item);
    auto out = own_items(kBackward, pairs).begin();
    for (std::size_t nth = 0; nth < std::max(kinds[0].size(), kinds[1].size()); ++nth, ++place) {
      for (const std::vector<Item>& kind : kinds) {
        if (nth >= kind.size()) continue;
        moved_to[kind[nth].place] = place;
        *out = kind[nth];
        out++->place = place;
      }
    }
  }
  for (Item& item : by_side_[kForward]) item.place = moved_to[item.place];
  places_ = place;
}

}  // namespace probpath::cpu
