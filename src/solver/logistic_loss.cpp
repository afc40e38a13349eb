#include "solver/logistic_loss.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solver/weighted_rows.hpp"

namespace probpath {
namespace {

using Eigen::Index;
using BlockColumn = Eigen::Array<float, Eigen::Dynamic, 1, Eigen::ColMajor, kMostBlockRows>;

// As many rows as cost a few products with the true Hessian, but enough to show every direction.
double sample_size(std::size_t rows, std::size_t columns) {
  const auto size = static_cast<double>(columns);
  return std::clamp(8 * static_cast<double>(rows) / size, 4 * size, 64 * size);
}

}  // namespace

LogisticLoss::LogisticLoss(const FeatureMatrix& features, std::span<const std::uint32_t> classes,
                           std::uint32_t positive, double cost, Eigen::VectorXd centre)
    : features_(features),
      classes_(classes),
      positive_(positive),
      cost_(cost),
      centre_(std::move(centre)),
      trial_curvatures_(static_cast<Index>(classes.size())),
      preconditioner_(features.columns(), cost, sample_size(classes.size(), features.columns())) {
  for (std::size_t row = 0; row < classes.size(); row += block_rows(features)) block_starts_.push_back(row);
  block_starts_.push_back(classes.size());
}

Objective::Slope LogisticLoss::evaluate(const Eigen::VectorXd& point) {
  const auto weigh = [&](std::size_t block, Eigen::Map<Eigen::ArrayXf> values) {
    const std::size_t first = block_starts_[block];
    // At most 1, so nothing overflows; and not so small that later products turn denormal, which is slow.
    const BlockColumn odds = (-values.abs().min(30.0F)).exp();
    const BlockColumn likelier = (1 + odds).inverse();
    const BlockColumn rarer = odds * likelier;
    trial_curvatures_.segment(static_cast<Index>(first), values.size()) = rarer * likelier;
    BlockColumn shortfalls(values.size());
    const std::uint32_t* const classes = &classes_[first];
    const std::uint32_t positive = positive_;
    for (Index row = 0; row < values.size(); ++row) {
      const float sign = classes[row] == positive ? 1.0F : -1.0F;
      const float margin = sign * values[row];
      const float if_wrong = likelier[row];
      const float if_right = rarer[row];
      shortfalls[row] = std::min(margin, 0.0F);
      values[row] = -sign * (margin < 0 ? if_wrong : if_right);
    }
    // Each factor is between 1 and 2, so one logarithm serves the block.
    return std::log((1 + odds.cast<double>()).prod()) - shortfalls.sum();
  };
  const Slope data = weigh_rows(features_, block_starts_, point, weigh);
  const Eigen::VectorXd offset = point - centre_;
  return {.value = 0.5 * offset.squaredNorm() + cost_ * data.value, .gradient = offset + cost_ * data.gradient};
}

void LogisticLoss::settle() {
  curvatures_ = trial_curvatures_;
  preconditioner_.update(curvatures_, [&](std::size_t row, float worth, std::span<float> cells) {
    const float scale = std::sqrt(worth * curvatures_[static_cast<Index>(row)]);
    std::ranges::transform(features_.row(row), cells.begin(), [scale](float value) { return scale * value; });
  });
}

Eigen::VectorXd LogisticLoss::hessian_times(const Eigen::VectorXd& direction) const {
  const auto weigh = [&](std::size_t block, Eigen::Map<Eigen::ArrayXf> values) {
    values *= curvatures_.segment(static_cast<Index>(block_starts_[block]), values.size());
    return 0.0;
  };
  return direction + cost_ * weigh_rows(features_, block_starts_, direction, weigh).gradient;
}

}  // namespace probpath
