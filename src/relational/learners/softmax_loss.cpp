#include "relational/learners/softmax_loss.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/parallel.hpp"

namespace probpath::relational {
namespace {

constexpr std::size_t kMostParts = 16;
constexpr std::size_t kFewestPartRows = 512;
// Hsia, Chiang and Lin (ACML 2018) found the Hessian's diagonal a poor preconditioner until mixed with the identity.
constexpr double kDiagonalShare = 0.01;

using Four = Eigen::Array4f;

}  // namespace

SoftmaxLoss::SoftmaxLoss(const Design& design, const Examples& examples, std::vector<std::size_t> rows, double cost)
    : design_(design),
      examples_(examples),
      rows_(std::move(rows)),
      cost_(cost),
      stride_(stride(examples.class_count)),
      priors_(examples.log_priors()),
      trial_probabilities_(rows_.size() * examples.class_count) {}

// `weigh(place, products)` turns a row's products with `vector` into its weights, in place. Returns the sum of what
// that returns, and the sum of all rows times their weights.
Objective::Slope SoftmaxLoss::weighted_sum(const Eigen::VectorXd& vector, const Weigh& weigh) const {
  const Eigen::VectorXf narrow = vector.cast<float>();
  const std::size_t grain = std::max(kFewestPartRows, rows_.size() / kMostParts + 1);
  std::vector<std::pair<double, Eigen::VectorXf>> parts((rows_.size() + grain - 1) / grain);
  parallel_for(rows_.size(), grain, [&](std::size_t begin, std::size_t end) {
    auto& [value, sum] = parts[begin / grain];
    sum.setZero(narrow.size());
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
  });
  Slope total{.gradient = Eigen::VectorXd::Zero(vector.size())};
  for (const auto& [value, sum] : parts) {
    total.value += value;
    total.gradient += sum.cast<double>();
  }
  return total;
}

Objective::Slope SoftmaxLoss::evaluate(const Eigen::VectorXd& point) {
  const Slope data = weighted_sum(point, [&](std::size_t place, std::span<float> scores) {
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
  return {.value = 0.5 * point.squaredNorm() + cost_ * data.value, .gradient = point + cost_ * data.gradient};
}

void SoftmaxLoss::settle() {
  probabilities_ = trial_probabilities_;
  const std::size_t classes = examples_.class_count;
  // One figure for all classes of a column, which keeps their weights summing to 0.
  std::vector<double> curvatures(design_.columns());
  for (std::size_t place = 0; place < rows_.size(); ++place) {
    double spread = 0;
    for (const float share : std::span(probabilities_).subspan(place * classes, classes)) spread += share * (1 - share);
    for (const Entry entry : design_.row(rows_[place])) curvatures[entry.value] += spread * entry.weight * entry.weight;
  }
  diagonal_.resize(static_cast<Eigen::Index>(curvatures.size() * stride_));
  for (std::size_t column = 0; column < curvatures.size(); ++column) {
    std::fill_n(diagonal_.data() + column * stride_, stride_,
                1 + kDiagonalShare * cost_ * curvatures[column] / static_cast<double>(classes));
  }
}

Eigen::VectorXd SoftmaxLoss::hessian_times(const Eigen::VectorXd& direction) const {
  const Slope data = weighted_sum(direction, [&](std::size_t place, std::span<float> along) {
    const float* shares = &probabilities_[place * along.size()];
    float mean = 0;
    for (std::size_t own = 0; own < along.size(); ++own) mean += shares[own] * along[own];
    for (std::size_t own = 0; own < along.size(); ++own) along[own] = shares[own] * (along[own] - mean);
    return 0.0;
  });
  return direction + cost_ * data.gradient;
}

Eigen::VectorXd SoftmaxLoss::precondition(const Eigen::VectorXd& residual) const {
  return residual.cwiseQuotient(diagonal_);
}

}  // namespace probpath::relational
