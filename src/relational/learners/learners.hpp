// Each learner maximises one target's factor of the pseudolikelihood: its likelihood given the known cells around it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "relational/data/multisets.hpp"
#include "relational/learners/conditional.hpp"

namespace probpath::relational {

struct Lesson {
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

Conditional learn_bayes(const Lesson& lesson);
Conditional learn_second_order_bayes(const Lesson& lesson, Cover cover);
Conditional learn_tree(const Lesson& lesson);

// `cost` is the weight of the data against the L2 penalty.
Conditional learn_logistic(const Lesson& lesson, double cost);
// The one with the least log loss on held-out examples.
double choose_cost(const Lesson& lesson);

}  // namespace probpath::relational
