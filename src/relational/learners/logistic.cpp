// Multinomial logistic regression on the aggregates of a row's multisets.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "relational/learners/learners.hpp"
#include "solver/numerics.hpp"
#include "solver/trust_region.hpp"

namespace probpath::relational {
namespace {

constexpr std::size_t kMostParts = 16;
constexpr std::size_t kFewestPartRows = 512;
// Hsia, Chiang and Lin (ACML 2018) found the Hessian's diagonal a poor preconditioner until mixed with the identity.
constexpr double kDiagonalShare = 0.01;

using Four = Eigen::Array4f;

// Each column has this many weights: one a class, and then zeros up to a whole vector.
std::size_t stride_of(std::size_t classes) { return (classes + 3) / 4 * 4; }

Eigen::VectorXd no_weights(const Design& design, const Examples& examples) {
  return Eigen::VectorXd::Zero(static_cast<Eigen::Index>(design.columns() * stride_of(examples.class_count)));
}

// The log loss of some examples, whose scores are the log priors plus their rows times the weights. Unlike LogisticLoss
// it takes sparse rows, and fits all classes together, as a sampler needs. The design and the examples must outlive it.
class SoftmaxLoss final : public PenalizedLoss {
 public:
  SoftmaxLoss(const Design& design, const Examples& examples, std::vector<std::size_t> rows, double cost)
      : PenalizedLoss(cost, no_weights(design, examples)),
        design_(design),
        examples_(examples),
        rows_(std::move(rows)),
        stride_(stride_of(examples.class_count)),
        priors_(examples.log_priors()),
        trial_probabilities_(rows_.size() * examples.class_count) {}

  ValueAndGradient loss(const Eigen::VectorXd& point) override {
    return weighted_sum(point, [&](std::size_t place, std::span<float> scores) {
      const std::uint32_t truth = examples_.classes[rows_[place]];
      for (std::size_t own = 0; own < scores.size(); ++own) scores[own] += priors_[own];
      const float best = std::ranges::max(scores);
      const double shortfall = best - scores[truth];
      double total = 0;
      for (float& score : scores) {
        score = std::exp(std::max(score - best, -30.0F));  // Not so small that later products turn denormal.
        total += score;
      }
      for (float& score : scores) score = static_cast<float>(score / total);
      std::ranges::copy(scores, &trial_probabilities_[place * scores.size()]);
      scores[truth] -= 1;
      return shortfall + std::log(total);
    });
  }

  void accept_point() override {
    probabilities_ = trial_probabilities_;
    const std::size_t classes = examples_.class_count;
    // One figure for all classes of a column, which keeps their weights summing to 0.
    std::vector<double> curvatures(design_.columns());
    for (std::size_t place = 0; place < rows_.size(); ++place) {
      double spread = 0;
      for (const float share : std::span(probabilities_).subspan(place * classes, classes))
        spread += share * (1 - share);
      for (const Entry entry : design_.row(rows_[place]))
        curvatures[entry.value] += spread * entry.weight * entry.weight;
    }
    diagonal_.resize(static_cast<Eigen::Index>(curvatures.size() * stride_));
    for (std::size_t column = 0; column < curvatures.size(); ++column) {
      std::fill_n(diagonal_.data() + column * stride_, stride_,
                  1 + kDiagonalShare * cost() * curvatures[column] / static_cast<double>(classes));
    }
  }

  Eigen::VectorXd loss_hessian_times(const Eigen::VectorXd& direction) const override {
    const ValueAndGradient data = weighted_sum(direction, [&](std::size_t place, std::span<float> along) {
      const float* shares = &probabilities_[place * along.size()];
      float mean = 0;
      for (std::size_t own = 0; own < along.size(); ++own) mean += shares[own] * along[own];
      for (std::size_t own = 0; own < along.size(); ++own) along[own] = shares[own] * (along[own] - mean);
      return 0.0;
    });
    return data.gradient;
  }

  Eigen::VectorXd precondition(const Eigen::VectorXd& residual) const override {
    return residual.cwiseQuotient(diagonal_);
  }

 private:
  // `weigh(place, products)` turns a row's products with `vector` into its weights, in place. Returns the sum of what
  // that returns, and the sum of all rows times their weights.
  ValueAndGradient weighted_sum(const Eigen::VectorXd& vector,
                                const std::function<double(std::size_t, std::span<float>)>& weigh) const {
    const Eigen::VectorXf narrow = vector.cast<float>();
    const std::size_t grain = std::max(kFewestPartRows, rows_.size() / kMostParts + 1);
    const ValueAndGradient zero{.gradient = Eigen::VectorXd::Zero(vector.size())};
    return sum_in_order(rows_.size(), grain, zero, [&](std::size_t begin, std::size_t end) {
      double value = 0;
      Eigen::VectorXf sum = Eigen::VectorXf::Zero(narrow.size());
      std::vector<float> products(stride_);
      const std::size_t stride = stride_;
      for (std::size_t place = begin; place < end; ++place) {
        const Multiset row = design_.row(rows_[place]);
        for (std::size_t first = 0; first < stride; first += 4) {
          const float* weights = narrow.data() + first;
          Four product = Four::Zero();
          for (const Entry entry : row) product += entry.weight * Four::Map(weights + entry.value * stride);
          Four::Map(&products[first]) = product;
        }
        value += weigh(place, std::span(products).first(examples_.class_count));
        for (std::size_t first = 0; first < stride; first += 4) {
          float* sums = sum.data() + first;
          const Four weight = Four::Map(&products[first]);
          for (const Entry entry : row) Four::Map(sums + entry.value * stride) += entry.weight * weight;
        }
      }
      return ValueAndGradient{value, sum.cast<double>()};
    });
  }

  const Design& design_;
  const Examples& examples_;
  std::vector<std::size_t> rows_;
  std::size_t stride_;
  std::vector<float> priors_;
  std::vector<float> probabilities_;  // For each of `rows_`, one a class.
  std::vector<float> trial_probabilities_;
  Eigen::VectorXd diagonal_;
};

constexpr std::array kCosts = {0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0};
constexpr std::size_t kFirstCost = 4;
constexpr std::uint64_t kPenaltyFolds = 4;
constexpr std::size_t kEnoughForPenalty = 1000;

// A smaller scale is a stronger penalty. Neighbours are expected to say less than the row itself, and a pooled feature
// needs only to say how it differs from its pool. All four are defaults, not known to be tuned on any data set.
constexpr float kNeighbourSetScale = 0.7F;
constexpr float kNeighbourScale = 0.5F;
constexpr float kPooledScale = 0.5F;
constexpr float kSizeScale = 0.3F;

float scale_of(const Feature& feature, const Attribute& attribute) {
  if (feature.is_own()) return 1;
  return (attribute.is_set() ? kNeighbourSetScale : kNeighbourScale) * (feature.is_pooled ? kPooledScale : 1);
}

std::vector<Block> regression_blocks(const LearnerInput& input) {
  std::vector<Block> blocks;
  for (std::uint32_t at = 0; at < input.features.size(); ++at) {
    const Feature& feature = input.features[at];
    if (feature.is_degree()) {
      blocks.push_back({at, Aggregate::log_size, kSizeScale});
      continue;
    }
    const Attribute& attribute = input.schema.attributes[feature.attribute];
    const float scale = scale_of(feature, attribute);
    const Aggregate of_singles = feature.is_own() ? Aggregate::count : Aggregate::damped_share;
    blocks.push_back({at, attribute.is_set() ? Aggregate::unit_length : of_singles, scale});
    if (attribute.is_set() && feature.is_own()) blocks.push_back({at, Aggregate::log_size, kSizeScale});
    if (attribute.values.numeric() && feature.size > 2) blocks.push_back({at, Aggregate::mean_rank, 2 * scale});
  }
  return blocks;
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

double choose_cost(const LearnerInput& input) {
  const Design design(input, regression_blocks(input));
  std::vector<Fold> folds = make_folds(design, input.examples);
  const auto held_out_loss = [&](std::size_t cost) {
    double total = 0;
    for (Fold& fold : folds) {
      SoftmaxLoss loss(design, input.examples, fold.fitted, kCosts[cost]);
      fold.weights = minimize(loss, fold.weights, kRoughTolerance);
      total += SoftmaxLoss(design, input.examples, fold.held_out, 1).evaluate(fold.weights).value -
               0.5 * fold.weights.squaredNorm();
    }
    return total;
  };
  double least = held_out_loss(kFirstCost);
  const auto improves = [&](std::size_t cost) {
    const double loss = held_out_loss(cost);
    return loss < std::exchange(least, std::min(least, loss));
  };
  return kCosts[walk_downhill(kCosts.size(), kFirstCost, 1, improves)];
}

Conditional learn_logistic(const LearnerInput& input, double cost) {
  const std::vector<Block> blocks = regression_blocks(input);
  const Design design(input, blocks);
  std::vector<std::size_t> rows(input.examples.size());
  std::iota(rows.begin(), rows.end(), 0);
  SoftmaxLoss loss(design, input.examples, std::move(rows), cost);
  const Eigen::VectorXd best = minimize(loss, no_weights(design, input.examples), kTolerance);

  const std::size_t classes = input.examples.class_count;
  const auto weight = [&](std::size_t column, std::size_t own) {
    return static_cast<float>(best.data()[column * stride_of(classes) + own]);
  };
  Conditional model = input.start(Learner::logistic);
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
