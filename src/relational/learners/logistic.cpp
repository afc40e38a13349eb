#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "relational/learners/softmax_loss.hpp"

namespace probpath::relational {
namespace {

constexpr double kTolerance = 1e-6;
constexpr double kRoughTolerance = 1e-3;
constexpr std::array kCosts = {0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0};
constexpr std::size_t kFirstCost = 4;
constexpr std::uint64_t kPenaltyFolds = 4;
constexpr std::size_t kEnoughForPenalty = 1000;

// A smaller scale is a stronger penalty. Neighbours are expected to say less than the row itself, and a pooled feature
// needs only to say how it differs from its pool.
constexpr float kNeighbourSetScale = 0.7F;
constexpr float kNeighbourScale = 0.5F;
constexpr float kPooledScale = 0.5F;
constexpr float kSizeScale = 0.3F;

float scale_of(const Feature& feature, const Attribute& attribute) {
  if (feature.is_own()) return 1;
  return (attribute.is_set() ? kNeighbourSetScale : kNeighbourScale) * (feature.is_pooled ? kPooledScale : 1);
}

std::vector<Block> regression_blocks(const Lesson& lesson) {
  std::vector<Block> blocks;
  for (std::uint32_t at = 0; at < lesson.features.size(); ++at) {
    const Feature& feature = lesson.features[at];
    if (feature.is_degree()) {
      blocks.push_back({at, Aggregate::log_size, kSizeScale});
      continue;
    }
    const Attribute& attribute = lesson.schema.attributes[feature.attribute];
    const float scale = scale_of(feature, attribute);
    const Aggregate of_singles = feature.is_own() ? Aggregate::count : Aggregate::damped_share;
    blocks.push_back({at, attribute.is_set() ? Aggregate::unit_length : of_singles, scale});
    if (attribute.is_set() && feature.is_own()) blocks.push_back({at, Aggregate::log_size, kSizeScale});
    if (attribute.values.numeric() && feature.size > 2) blocks.push_back({at, Aggregate::mean_rank, 2 * scale});
  }
  return blocks;
}

Eigen::VectorXd no_weights(const Design& design, const Examples& examples) {
  return Eigen::VectorXd::Zero(static_cast<Eigen::Index>(design.columns() * SoftmaxLoss::stride(examples.class_count)));
}

struct Fold {
  std::vector<std::size_t> fitted;
  std::vector<std::size_t> held_out;
  Eigen::VectorXd weights;  // The last fit, from which the next starts.
};

std::vector<Fold> make_folds(const Design& design, const Examples& examples) {
  std::vector<Fold> folds;
  std::size_t held_out = 0;
  while (folds.size() < kPenaltyFolds && held_out < kEnoughForPenalty) {
    Fold fold{.weights = no_weights(design, examples)};
    for (std::size_t row = 0; row < examples.size(); ++row) {
      (examples.keys[row] % kPenaltyFolds == folds.size() ? fold.held_out : fold.fitted).push_back(row);
    }
    held_out += fold.held_out.size();
    folds.push_back(std::move(fold));
  }
  return folds;
}

}  // namespace

double choose_cost(const Lesson& lesson) {
  const Design design(lesson, regression_blocks(lesson));
  std::vector<Fold> folds = make_folds(design, lesson.examples);
  const auto held_out_loss = [&](std::size_t cost) {
    double total = 0;
    for (Fold& fold : folds) {
      SoftmaxLoss loss(design, lesson.examples, fold.fitted, kCosts[cost]);
      fold.weights = minimize(loss, fold.weights, kRoughTolerance);
      total += SoftmaxLoss(design, lesson.examples, fold.held_out, 1).evaluate(fold.weights).value -
               0.5 * fold.weights.squaredNorm();
    }
    return total;
  };
  // Upwards while that helps; downwards if it never did.
  std::size_t best = kFirstCost;
  double least = held_out_loss(best);
  const auto improves = [&](std::size_t cost) {
    const double loss = held_out_loss(cost);
    return loss < std::exchange(least, std::min(least, loss));
  };
  while (best + 1 < kCosts.size() && improves(best + 1)) ++best;
  while (best <= kFirstCost && best > 0 && improves(best - 1)) --best;
  return kCosts[best];
}

Conditional learn_logistic(const Lesson& lesson, double cost) {
  const std::vector<Block> blocks = regression_blocks(lesson);
  const Design design(lesson, blocks);
  std::vector<std::size_t> rows(lesson.examples.size());
  std::iota(rows.begin(), rows.end(), 0);
  SoftmaxLoss loss(design, lesson.examples, std::move(rows), cost);
  const Eigen::VectorXd best = minimize(loss, no_weights(design, lesson.examples), kTolerance);

  const std::size_t classes = lesson.examples.class_count;
  const auto weight = [&](std::size_t column, std::size_t own) {
    return static_cast<float>(best.data()[column * SoftmaxLoss::stride(classes) + own]);
  };
  Conditional model = lesson.start(Learner::logistic);
  for (std::size_t own = 0; own < classes; ++own) model.bias[own] += weight(0, own);
  for (std::size_t at = 0; at < blocks.size(); ++at) {
    Term& term = model.terms.emplace_back(Term{.aggregate = blocks[at].aggregate, .feature = blocks[at].feature});
    for (std::size_t column = design.first_column(at); column < design.first_column(at + 1); ++column) {
      for (std::size_t own = 0; own < classes; ++own) term.weights.push_back(blocks[at].scale * weight(column, own));
    }
  }
  return model;
}

}  // namespace probpath::relational
