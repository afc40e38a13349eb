// The constants here are untuned: no comparison with other values is recorded.
#include "cpu/closure/slice_core.hpp"

#include <algorithm>
#include <atomic>

#include "plan/world_search.hpp"
#include "support/parallel.hpp"

namespace probpath::cpu {
namespace {

// The share of its worlds that a sweep may leave unreached. Making up for that share costs the pairs' searches about as
// much as one more pass would cost.
double slack_for(const Closure& closure, std::size_t pairs, double worlds) {
  constexpr double kArcsToMakeUp = 16;  // For each pair and world.
  constexpr double kMostSlack = 0.1;
  if (closure.near_threshold) return 0;
  return std::min(kMostSlack, closure.product.inner_arcs() / (kArcsToMakeUp * worlds * static_cast<double>(pairs)));
}

}  // namespace

template <std::size_t kWidth>
SliceCore<kWidth>::SliceCore(const GraphData& graph, const Closure& closure, const SliceMasks<kWidth>& masks,
                             std::size_t pairs)
    : closure_(closure),
      masks_(masks),
      sweep_(graph, closure.product, masks, swept_moves(closure.product), swept_state(closure.product.states, kForward),
             closure.ends),
      slack_(slack_for(closure, pairs, Bits::kWorlds)) {}

template <std::size_t kWidth>
std::vector<Move> SliceCore<kWidth>::swept_moves(const Product& product) {
  std::vector<Move> moves;
  for (const Side side : kSides) {
    for (const Move& move : product.inner_moves(side)) {
      moves.push_back({swept_state(move.from, side), move.relation, swept_state(move.to, side)});
    }
  }
  return moves;
}

template <std::size_t kWidth>
std::size_t SliceCore<kWidth>::bytes_for(const GraphData& graph, const Product& product) {
  const std::size_t vertices = std::size_t{product.states - Product::kFirstInner} * graph.node_count();
  return vertices * (sizeof(Bits) + 2 * SliceSweep<kWidth>::kBytesPerVertex);
}

template <std::size_t kWidth>
void SliceCore<kWidth>::restart(const Bits& worlds) {
  worlds_ = worlds;
  rounds_ = 0;
  cursors_.fill(0);
  pick_hubs();
}

template <std::size_t kWidth>
bool SliceCore<kWidth>::grow() {
  if (!has_hubs()) return false;
  if (rounds_ > 0) {
    const std::span<const Bits> reached = sweep_.reached();
    earlier_.resize(reached.size() / 2);
    for (std::size_t place = 0; place < earlier_.size(); ++place) {
      earlier_[place] = (rounds_ > 1 ? earlier_[place] : Bits{}) | (reached[2 * place] & reached[2 * place + 1]);
    }
  }
  sweep_.restart(rounds_++ > 0 ? std::span<const Bits>(earlier_) : std::span<const Bits>());
  for (std::size_t nth = 0; nth < hubs_.size(); ++nth) {
    const auto [state, node] = closure_.candidates[nth];
    for (const Side side : kSides) sweep_.seed({swept_state(state, side), node}, hubs_[nth]);
  }
  hubs_.clear();
  // A world that is not fully swept can seem to have a second hub. So the sweep goes on until it ends or none does.
  const auto cursors = cursors_;
  double slack = rounds_ == 1 ? slack_ : 0;
  do {
    has_converged_ = sweep_.run(slack);
    slack /= 8;
    cursors_ = cursors;
    if (closure_.core == Core::complete) pick_hubs();
  } while (!has_converged_ && has_hubs());
  return true;
}

template <std::size_t kWidth>
void SliceCore<kWidth>::pick_hubs() {
  constexpr std::size_t kWorldsPerTask = 8;
  hubs_.assign(closure_.candidates.size(), {});
  parallel_for(Bits::kWorlds, kWorldsPerTask, [&](std::size_t begin, std::size_t end) {
    WorldSearch probe = WorldSearch::for_hubs(closure_.product, closure_.giant_size);
    for (auto world = static_cast<std::uint32_t>(begin); world < end; ++world) {
      const auto in_core = [&](std::uint32_t nth) { return !empty() && at(closure_.candidates[nth]).test(world); };
      const auto holds = [&](std::uint32_t edge) { return masks_.holds(edge, world); };
      // A sweep that has stopped early may have missed a candidate, but not all that lies around it.
      const auto leads_to_hub = [&](Side side) {
        return !empty() && std::ranges::any_of(probe.trail(side).visits, [&](const auto& visit) {
          return meets_hub(side, visit.first).test(world);
        });
      };
      while (worlds_.test(world)) {
        const auto hub = probe.next_hub(closure_, cursors_[world], in_core, holds);
        if (hub && leads_to_hub(kForward) && leads_to_hub(kBackward)) continue;
        if (hub) std::atomic_ref(hubs_[*hub].parts[world / 64]) |= std::uint64_t{1} << world % 64;
        break;
      }
    }
  });
}

template class SliceCore<kNarrow>;
template class SliceCore<kWide>;

}  // namespace probpath::cpu
