// Each learner maximises one target's factor of the pseudolikelihood: its likelihood given the known cells around it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "relational/data/multisets.hpp"
#include "relational/learners/conditional.hpp"

namespace probpath::relational {

struct LearnerInput {
  const Schema& schema;
  std::uint32_t target;
  std::span<const Feature> features;
  const Examples& examples;

  // A model of the class shares alone, for a learner to add terms to.
  Conditional start(Learner learner) const {
    return {.target = target,
            .learner = learner,
            .features = {features.begin(), features.end()},
            .bias = examples.log_priors()};
  }
};

// Only so many features, those that predict best alone, are tried in pairs.
inline constexpr std::size_t kMostPairCandidates = 64;

Conditional learn_bayes(const LearnerInput& input);
Conditional learn_second_order_bayes(const LearnerInput& input, Cover cover);
Conditional learn_tree(const LearnerInput& input);

// `cost` is the weight of the data against the L2 penalty.
Conditional learn_logistic(const LearnerInput& input, double cost);
// The one with the least log loss on held-out examples.
double choose_cost(const LearnerInput& input);

// The columns of one aggregate of one feature.
struct Block {
  std::uint32_t feature;
  Aggregate aggregate;
  float scale = 1;
};

// The examples' aggregates as one sparse matrix, which the tree and the regression both learn from.
class Design {
 public:
  // Column 0 is always 1.
  Design(const LearnerInput& input, std::span<const Block> blocks);

  std::uint32_t columns() const { return first_columns_.back(); }
  // For one past the last block too.
  std::uint32_t first_column(std::size_t block) const { return first_columns_[block]; }
  std::size_t block_of(std::uint32_t column) const;
  // An entry's value is its column.
  Multiset row(std::size_t index) const { return rows_.at(index, 0); }

 private:
  std::vector<std::uint32_t> first_columns_ = {1};
  MultisetTable rows_{1};
};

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
