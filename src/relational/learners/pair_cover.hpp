// Disjoint pairs of features.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace probpath::relational {

struct ScoredPair {
  std::uint32_t first;
  std::uint32_t second;
  double score;
};

// The most features that candidate pairs may join into one group for `exact_cover`.
inline constexpr std::size_t kLargestGroup = 24;

// The best pair first, then the best of those that share no feature with it, and so on.
std::vector<ScoredPair> greedy_cover(std::vector<ScoredPair> candidates);

// A matching of the greatest total score. Where a group would grow too large its weakest candidates are left out, but
// never those of the greedy cover, so the total is at least that one's.
std::vector<ScoredPair> exact_cover(std::vector<ScoredPair> candidates);

}  // namespace probpath::relational
