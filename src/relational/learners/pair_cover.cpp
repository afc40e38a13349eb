#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "relational/learners/learners.hpp"

namespace probpath::relational {
namespace {

void sort_best_first(std::vector<ScoredPair>& pairs) {
  std::ranges::sort(pairs, {}, [](const ScoredPair& pair) { return std::tuple(-pair.score, pair.first, pair.second); });
}

// The lowest free feature either stays single or takes a partner. That reaches a Fibonacci number of the subsets:
// about 120,000 for 24 features.
class Matcher {
 public:
  explicit Matcher(const std::vector<ScoredPair>& group) {
    std::map<std::uint32_t, std::uint32_t> bits;
    for (const ScoredPair& pair : group) {
      for (const std::uint32_t feature : {pair.first, pair.second})
        bits.try_emplace(feature, static_cast<std::uint32_t>(bits.size()));
    }
    moves_.resize(bits.size());
    for (const ScoredPair& pair : group) {
      const std::uint32_t one = bits[pair.first];
      const std::uint32_t other = bits[pair.second];
      moves_[std::min(one, other)].push_back({1U << one | 1U << other, &pair});
    }
  }

  void add_best(std::vector<ScoredPair>& cover) {
    for (std::uint32_t free = (1U << moves_.size()) - 1; free != 0;) {
      const Move move = solve(free).move;
      if (move.pair != nullptr) cover.push_back(*move.pair);
      free &= ~move.taken;
    }
  }

 private:
  struct Move {
    std::uint32_t taken = 0;
    const ScoredPair* pair = nullptr;
  };
  struct Best {
    double total = 0;
    Move move;
  };

  Best solve(std::uint32_t free) {
    if (free == 0) return {};
    if (const auto known = solved_.find(free); known != solved_.end()) return known->second;
    const int lowest = std::countr_zero(free);
    Best best{solve(free & (free - 1)).total, {1U << lowest, nullptr}};
    for (const Move& move : moves_[lowest]) {
      if ((free & move.taken) != move.taken) continue;
      const double total = move.pair->score + solve(free & ~move.taken).total;
      if (total > best.total) best = {total, move};
    }
    return solved_[free] = best;
  }

  std::vector<std::vector<Move>> moves_;  // By the lower of a pair's bits.
  std::unordered_map<std::uint32_t, Best> solved_;
};

}  // namespace

std::vector<ScoredPair> greedy_cover(std::vector<ScoredPair> candidates) {
  sort_best_first(candidates);
  std::vector<ScoredPair> cover;
  std::set<std::uint32_t> taken;
  for (const ScoredPair& pair : candidates) {
    if (taken.contains(pair.first) || taken.contains(pair.second)) continue;
    taken.insert({pair.first, pair.second});
    cover.push_back(pair);
  }
  return cover;
}

std::vector<ScoredPair> exact_cover(std::vector<ScoredPair> candidates) {
  sort_best_first(candidates);
  std::uint32_t features = 0;
  for (const ScoredPair& pair : candidates) features = std::max({features, pair.first + 1, pair.second + 1});
  std::vector<std::uint32_t> group_of(features);
  std::iota(group_of.begin(), group_of.end(), 0);
  const auto join = [&](const ScoredPair& pair) {
    const std::uint32_t one = group_of[pair.first];
    const std::uint32_t other = group_of[pair.second];
    const auto size =
        std::ranges::count_if(group_of, [&](std::uint32_t group) { return group == one || group == other; });
    if (std::cmp_less_equal(size, kLargestGroup)) std::ranges::replace(group_of, other, one);
  };
  std::ranges::for_each(greedy_cover(candidates), join);
  std::ranges::for_each(candidates, join);

  std::map<std::uint32_t, std::vector<ScoredPair>> groups;
  for (const ScoredPair& pair : candidates) {
    if (group_of[pair.first] == group_of[pair.second]) groups[group_of[pair.first]].push_back(pair);
  }
  std::vector<ScoredPair> cover;
  for (const auto& entry : groups) Matcher(entry.second).add_best(cover);
  sort_best_first(cover);
  return cover;
}

}  // namespace probpath::relational
