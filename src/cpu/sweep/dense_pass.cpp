// Sweeps from many anchors that each reach much of a small graph are bound by the second-level cache. They run here, in
// *dense* tables, which have a row for every node and so need no index. A *tile* of anchors sweeps together and reads
// each edge's mask once. It takes half of a block's worlds at a time, so that its tables stay in that cache.
//
// The constants here are untuned: no comparison with other values is recorded.
#include <algorithm>
#include <array>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "cpu/sweep/dense_sweeper.hpp"
#include "support/parallel.hpp"

namespace probpath::cpu {
namespace {

bool overlap(const HalfMask& a, const HalfMask& b) {
  std::uint32_t both = 0;
  for (std::uint32_t lane = 0; lane < kHalfLanes; ++lane) both |= a.words[lane] & b.words[lane];
  return both != 0;
}

// One thread's part in one pass.
class DenseWorker {
 public:
  DenseWorker(const PassJob& job, HalfBlock half, const PassArcs& arcs)
      : worlds_(half_of(job.worlds, half.index)),
        job_(job),
        half_(half),
        pass_(job.pass),
        side_(side_of(pass_.anchor)),
        entering_(arcs.last_hops),
        sweeper_(job.context, pass_, arcs),
        neighbour_of_(job.context.node_count, kNoNode),
        found_(pass_.terms.size() + 1),
        at_anchor_(job.context.plan.frontiers[side_].size()) {
    for (const Term* term : pass_.terms) {
      recheck_frontiers_[0].insert(term->recheck_frontiers.begin(), term->recheck_frontiers.end());
      recheck_frontiers_[1].insert(term->recheck_frontiers_if_hidden.begin(), term->recheck_frontiers_if_hidden.end());
    }
    for (const LastHop& hop : pass_.last_hops) {
      if (hop.frontier != kStart) continue;
      whole_paths_.push_back(hop);
      leaving_.insert(reversed(hop.entering));
    }
  }

  void run(AnchorGroups tile) {
    std::array<std::uint32_t, kTile> anchors{};
    for (std::size_t nth = 0; nth < tile.size(); ++nth) anchors[nth] = end_of(tile[nth][0].pair, side_);
    sweeper_.sweep(worlds_, std::span(anchors).first(tile.size()));
    for (std::size_t nth = 0; nth < tile.size(); ++nth) finish_pairs(nth, tile[nth]);
  }

 private:
  std::uint32_t far_end(const Item& item) const { return end_of(item.pair, opposite(side_)); }

  CarriedHalves carried(const Item& item) const {
    const std::uint32_t stride = half_.is_alone ? kHalfLanes : kLanes;
    const std::size_t first_lane = half_.is_alone || job_.slots == 0 ? 0 : half_.index * kHalfLanes;
    auto* const words = reinterpret_cast<std::uint32_t*>(job_.carry.data());
    return {words + std::size_t{item.place} * job_.slots * stride + first_lane, job_.slots, stride};
  }

  void aim_hops(std::size_t nth) {
    hops_.clear();
    for (std::size_t first = 0; first < pass_.last_hops.size(); first += pass_.last_hops[first].tile) {
      const std::span<const LastHop> tile = std::span(pass_.last_hops).subspan(first, pass_.last_hops[first].tile);
      if (tile[0].frontier == kStart) continue;
      DenseHops& hops = hops_.emplace_back(
          DenseHops{entering_.place_of(tile[0].entering), job_.context.arcs[tile[0].entering].masks});
      for (const LastHop& hop : tile) {
        hops.rows[hops.count] = sweeper_.table(hop.frontier, nth).rows;
        hops.terms[hops.count++] = hop.term;
      }
    }
  }

  void mark_neighbours(std::uint32_t anchor) {
    for (const RelationId id : leaving_) {
      for (const std::uint32_t head : job_.context.arcs[id].heads_of(anchor)) neighbour_of_[head] = anchor;
    }
  }

  void finish_pairs(std::size_t nth, std::span<const Item> items) {
    const bool has_worlds = overlap(worlds_, worlds_);
    const auto later = [&](std::size_t at) -> const Item& { return items[std::min(at, items.size() - 1)]; };
    aim_hops(nth);
    mark_neighbours(end_of(items[0].pair, side_));
    for (std::size_t at = 0; at < items.size(); ++at) {
      const Item& item = items[at];
      // All of these lie far from the cache.
      prefetch_all(job_.counts(later(at + 1)));
      entering_.prefetch_offsets(far_end(later(at + 2)));
      entering_.prefetch_arcs(far_end(later(at + 1)));
      if (has_worlds && job_.has_paths(item.pair)) {
        join_last_hops(nth, item, carried(later(at + 1)));
        flag_rechecks(nth, item);
      } else {
        std::ranges::fill(found_, HalfMask{});
      }
      if (item.pair.source == item.pair.target) found_.back() = worlds_;
      Mask* const listed = job_.listed(item);
      job_.context.kernels.dense.fold(job_.contributions(item), found_.data(), carried(item), job_.counts(item).data(),
                                      listed == nullptr ? nullptr : listed->words + half_.index * kHalfLanes);
    }
  }

  // A hidden edge joins the pair's ends, so only arcs from the anchor to the far end are checked against it. A simple
  // path can take such an arc only as its one hop.
  void join_last_hops(std::size_t nth, const Item& item, CarriedHalves wanted) {
    const std::uint32_t anchor = end_of(item.pair, side_);
    const bool sets_anchor_apart = !job_.context.plan.simple && !job_.batch.hidden(item.index).empty();
    const std::span<const FrontierId> apart = sets_anchor_apart ? pass_.frontiers : std::span<const FrontierId>();
    for (const FrontierId id : apart) at_anchor_[id] = std::exchange(sweeper_.table(id, nth).rows[anchor], {});
    job_.context.kernels.dense.gather(entering_, hops_, worlds_, far_end(item), found_, wanted);
    for (const FrontierId id : apart) sweeper_.table(id, nth).rows[anchor] = at_anchor_[id];
    if (!sets_anchor_apart && neighbour_of_[far_end(item)] != anchor) return;
    for (const LastHop& hop : sets_anchor_apart ? pass_.last_hops : whole_paths_) {
      cross_from_anchor(hop, item, sweeper_.table(hop.frontier, nth).rows[anchor]);
    }
  }

  void cross_from_anchor(const LastHop& hop, const Item& item, const HalfMask& worlds) {
    const Arcs& arcs = job_.context.arcs[hop.entering];
    const std::uint32_t anchor = end_of(item.pair, side_);
    const std::uint32_t end = arcs.offsets[far_end(item) + 1];
    for (std::uint32_t arc = arcs.first_toward(far_end(item), anchor); arc < end && arcs.heads[arc] == anchor; ++arc) {
      const std::uint32_t edge = arcs.edge(arc);
      if (Rules{.hidden = job_.batch.hidden(item.index)}.hides(edge)) continue;
      const HalfMask mask =
          arcs.masks == Masks::certain ? worlds : half_of(arcs.table[edge - arcs.table_edge], half_.index);
      for (std::uint32_t lane = 0; lane < kHalfLanes; ++lane) {
        found_[hop.term].words[lane] |= worlds.words[lane] & mask.words[lane];
      }
    }
  }

  void flag_rechecks(std::size_t nth, const Item& item) const {
    const std::uint32_t node = far_end(item);
    const bool hides = !job_.batch.hidden(item.index).empty();
    const auto is_reached = [&](FrontierId id) { return sweeper_.table(id, nth).is_listed[node] != 0; };
    if (std::ranges::none_of(recheck_frontiers_[hides ? 1 : 0], is_reached)) return;
    job_.flag_rechecks(item, [&](FrontierId id, std::uint32_t term) {
      return overlap(sweeper_.table(id, nth).rows[node], found_[term]);
    });
  }

  HalfMask worlds_;
  const PassJob& job_;
  HalfBlock half_;
  const Pass& pass_;
  Side side_;
  const DenseArcs& entering_;
  DenseSweeper sweeper_;
  std::vector<LastHop> whole_paths_;         // The last hops that start from the anchor.
  std::set<RelationId> leaving_;             // Their relations.
  std::vector<std::uint32_t> neighbour_of_;  // By node: the latest anchor from which one of those leads there.
  std::array<std::set<FrontierId>, 2> recheck_frontiers_;  // By any term: without, and with, a hidden edge.
  std::vector<DenseHops> hops_;
  std::vector<HalfMask> found_;
  std::vector<HalfMask> at_anchor_;
};

std::size_t bytes_for(const PassJob& job, unsigned workers) {
  return PassArcs::bytes_for(job.context, job.pass) +
         workers * (DenseSweeper::bytes_for(job.context, job.pass) + job.context.node_count * sizeof(std::uint32_t));
}

}  // namespace

bool suits_dense_tables(const PassJob& job, AnchorGroups anchors, unsigned workers, Tables tables) {
  constexpr double kLeastFill = 1.0 / 16;
  constexpr double kArcsPerByte = 1;  // That must be crossed to repay setting it up.
  const Context& context = job.context;
  if (tables == Tables::sparse || std::ranges::count(context.arcs, Masks::drawn, &Arcs::masks) != 0) return false;
  double most_nodes = 0;
  double arcs = 0;
  for (const FrontierId id : job.pass.frontiers) {
    const Frontier& frontier = context.plan.frontiers[side_of(job.pass.anchor)][id];
    if (frontier.in_closure()) return false;
    most_nodes = std::max(most_nodes, frontier.expected_nodes);
    arcs += frontier.expected_arcs * static_cast<double>(anchors.size());
  }
  std::size_t pairs = 0;
  for (const std::span<const Item> own : anchors) pairs += own.size();
  for (const LastHop& hop : job.pass.last_hops) {
    const Adjacency& entering = *context.plan.relations[hop.entering].arcs;
    arcs += static_cast<double>(pairs * entering.heads.size()) / std::max(entering.tail_count, 1U);
  }
  const std::size_t bytes = bytes_for(job, workers);
  if (bytes > context.budget.left()) return false;
  return tables == Tables::dense ||
         (anchors.size() >= 2 * kTile * workers && most_nodes >= kLeastFill * context.node_count &&
          arcs >= kArcsPerByte * static_cast<double>(bytes));
}

void run_dense_pass(const PassJob& job, HalfBlock half, AnchorGroups anchors, unsigned workers,
                    ProgressCounter& progress) {
  const PassArcs arcs(job.context, job.pass, half.index);
  std::vector<std::unique_ptr<DenseWorker>> own_workers(workers);
  parallel_workers(workers, (anchors.size() + kTile - 1) / kTile, [&](unsigned worker, std::size_t task) {
    if (!own_workers[worker]) own_workers[worker] = std::make_unique<DenseWorker>(job, half, arcs);
    const auto tile = anchors.subspan(task * kTile, std::min(kTile, anchors.size() - task * kTile));
    own_workers[worker]->run(tile);
    for (const std::span<const Item> pairs : tile) progress.add((pairs.size() + half.index) / 2);
  });
}

}  // namespace probpath::cpu
