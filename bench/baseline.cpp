#include "bench/baseline.hpp"

#include <algorithm>
#include <utility>

#include "bench/positions.hpp"
#include "graph/graph_data.hpp"
#include "graph/identity.hpp"

namespace probpath::bench {
namespace {

// A coin is a hash of its world and edge, so one that is met twice need not be remembered.
struct World {
  const std::uint32_t* thresholds;
  std::uint64_t key;

  bool operator()(std::uint32_t edge) const {
    return mix_bits(key + edge * 0x9E3779B97F4A7C15ULL) >> 33 < thresholds[edge];
  }
};

// `r sim{1,4}` is cheaper from the target, where the single hop comes last and is only looked up.
bool is_cheaper_backwards(const Syntax& branch) {
  return branch.kind == Syntax::Kind::sequence && branch.parts.front().parts.empty() &&
         !branch.parts.back().parts.empty();
}

}  // namespace

// One alternative of a pattern's outermost `|`.
class Baseline::Branch {
 public:
  Branch(const Syntax& syntax, Search search, const Topology& topology)
      : search_(search),
        backwards_(is_cheaper_backwards(syntax)),
        positions_(positions_of(syntax, backwards_, topology)) {
    tables_.resize(positions_.size());
    for (std::size_t number = 1; number < positions_.size(); ++number) {
      const Position& position = positions_[number];
      ranks_ = std::max(ranks_, position.rank + 1);
      if (position.accepting) tables_[number].last_arcs.resize(topology.nodes.size());
      if (!position.next.empty()) tables_[position.family].visits.resize(topology.nodes.size());
    }
  }

  void aim(Ends ends) {
    mark_last_arcs(false);
    ends_ = backwards_ ? Ends{ends.target, ends.source} : ends;
    mark_last_arcs(true);
  }

  bool finds_path(World world) {
    if (search_ == Search::backtracking) return Backtracker(positions_, ends_, world).finds_path();
    if (ends_.source == ends_.target && (positions_[0].accepting || search_ != Search::walks)) {
      return positions_[0].accepting;
    }
    start_visits();
    stack_.clear();
    if (arrive(ends_.source, 0, world)) return true;
    while (!stack_.empty()) {
      const auto [node, position] = stack_.back();
      stack_.pop_back();
      if (advance(node, position, world)) return true;
    }
    return false;
  }

 private:
  struct Tables {
    std::vector<std::uint32_t> last_arcs;  // By node: 1 + the first of the target's reversed arcs to it, or 0.
    std::vector<std::uint32_t> visits;     // By node: `stamp_` + the highest rank at which this world has seen it.
  };

  void mark_last_arcs(bool on) {
    for (std::size_t number = 1; number < positions_.size(); ++number) {
      if (!positions_[number].accepting) continue;
      const Adjacency& arcs = *positions_[number].reversed_arcs;
      for (std::uint32_t arc = arcs.offsets[ends_.target + 1]; arc > arcs.offsets[ends_.target]; --arc) {
        tables_[number].last_arcs[arcs.heads[arc - 1]] = on ? arc : 0;
      }
    }
  }

  void start_visits() {
    if (stamp_ >= 0x80000000U) {
      for (Tables& tables : tables_) std::fill(tables.visits.begin(), tables.visits.end(), 0);
      stamp_ = 0;
    }
    stamp_ += ranks_;
  }

  // Whether one more hop ends the path. If not, leaves the longer ways on for later.
  bool arrive(std::uint32_t node, std::uint32_t position, World world) {
    for (const std::uint32_t next : positions_[position].next) {
      if (positions_[next].accepting && takes_last_hop(node, next, world)) return true;
      if (!positions_[next].next.empty()) stack_.emplace_back(node, next);
    }
    return false;
  }

  bool takes_last_hop(std::uint32_t node, std::uint32_t position, World world) const {
    const std::uint32_t first = tables_[position].last_arcs[node];
    if (first == 0) return false;
    const Adjacency& arcs = *positions_[position].reversed_arcs;
    for (std::uint32_t arc = first - 1; arc < arcs.offsets[ends_.target + 1] && arcs.heads[arc] == node; ++arc) {
      if (world(arcs.edge(arc))) return true;
    }
    return false;
  }

  bool advance(std::uint32_t node, std::uint32_t position, World world) {
    const Adjacency& arcs = *positions_[position].arcs;
    std::uint32_t* const visits = tables_[positions_[position].family].visits.data();
    const std::uint32_t visit = stamp_ + positions_[position].rank;
    for (std::uint32_t arc = arcs.offsets[node], end = arcs.offsets[node + 1]; arc < end; ++arc) {
      if (!world(arcs.edge(arc))) continue;
      const std::uint32_t head = arcs.heads[arc];
      if (visits[head] >= visit) continue;
      if (search_ != Search::walks && (head == node || head == ends_.source || head == ends_.target)) continue;
      visits[head] = visit;
      if (arrive(head, position, world)) return true;
    }
    return false;
  }

  Search search_;
  bool backwards_;
  std::vector<Position> positions_;
  std::vector<Tables> tables_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> stack_;  // A node, and the position whose arcs leave it.
  Ends ends_{};
  std::uint32_t ranks_ = 1;
  std::uint32_t stamp_ = 0;
};

Baseline::Baseline(const Graph& graph, std::span<const Pattern> patterns, Paths paths) {
  thresholds_.reserve(graph.edge_count());
  for (const double probability : graph.probabilities()) {
    thresholds_.push_back(static_cast<std::uint32_t>(probability * 0x1p31));
  }
  const Topology& topology = *GraphData::of(graph).topology;
  for (const Pattern& pattern : patterns) {
    const Syntax& syntax = Syntax::of(pattern);
    const Search search = search_for(pattern, paths, topology);
    const std::span<const Syntax> branches = syntax.kind == Syntax::Kind::choice ? syntax.parts : std::span(&syntax, 1);
    patterns_.emplace_back();
    for (const Syntax& branch : branches) patterns_.back().emplace_back(branch, search, topology);
  }
}

Baseline::~Baseline() = default;

std::vector<std::uint32_t> Baseline::hits(Pair pair, std::uint32_t worlds, std::uint64_t seed) {
  std::vector<std::uint32_t> counts(patterns_.size());
  if (pair.source == kUnknownNode || pair.target == kUnknownNode) return counts;
  for (std::size_t pattern = 0; pattern < patterns_.size(); ++pattern) {
    std::vector<Branch>& branches = patterns_[pattern];
    for (Branch& branch : branches) {
      branch.aim({static_cast<std::uint32_t>(pair.source), static_cast<std::uint32_t>(pair.target)});
    }
    for (std::uint32_t number = 0; number < worlds; ++number) {
      const World world{thresholds_.data(), mix_bits(mix_bits(seed) + number)};
      const auto finds_path = [&](Branch& branch) { return branch.finds_path(world); };
      counts[pattern] += std::any_of(branches.begin(), branches.end(), finds_path) ? 1 : 0;
    }
  }
  return counts;
}

}  // namespace probpath::bench
