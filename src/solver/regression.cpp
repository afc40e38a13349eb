#include "solver/regression.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "solver/dense_kernels.hpp"
#include "solver/dense_loss.hpp"
#include "solver/logistic_loss.hpp"
#include "solver/numerics.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

using Eigen::Index;
constexpr int kMostBlockRows = 128;
using BlockColumn = Eigen::Array<float, Eigen::Dynamic, 1, Eigen::ColMajor, kMostBlockRows>;

// How many rows stay in the cache between a product with them and one with their transpose.
std::size_t block_rows(const FeatureMatrix& features) {
  constexpr std::size_t kCachedBytes = std::size_t{20} << 10;
  return std::clamp<std::size_t>(kCachedBytes / FeatureMatrix::row_bytes(features.columns()) / 16 * 16, 16,
                                 kMostBlockRows);
}

// The preconditioner's sample: it costs about as much as a few Hessian products, and has more rows than columns.
double sample_size(std::size_t rows, std::size_t columns) {
  const auto size = static_cast<double>(columns);
  return std::clamp(8 * static_cast<double>(rows) / size, 4 * size, 64 * size);
}

}  // namespace

LogisticLoss::LogisticLoss(const FeatureMatrix& features, std::span<const std::uint32_t> classes,
                           std::uint32_t positive, double cost, Eigen::VectorXd centre)
    : PenalizedLoss(cost, std::move(centre)),
      features_(features),
      classes_(classes),
      positive_(positive),

      trial_curvatures_(static_cast<Index>(classes.size())),
      preconditioner_(features.columns(), cost, sample_size(classes.size(), features.columns())) {
  for (std::size_t row = 0; row < classes.size(); row += block_rows(features)) block_starts_.push_back(row);
  block_starts_.push_back(classes.size());
}

Objective::ValueAndGradient LogisticLoss::loss(const Eigen::VectorXd& point) {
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
  return weigh_rows(features_, block_starts_, point, weigh);
}

void LogisticLoss::accept_point() {
  curvatures_ = trial_curvatures_;
  preconditioner_.update(curvatures_, [&](std::size_t row, float worth, std::span<float> cells) {
    const float scale = std::sqrt(worth * curvatures_[static_cast<Index>(row)]);
    std::ranges::transform(features_.row(row), cells.begin(), [scale](float value) { return scale * value; });
  });
}

Eigen::VectorXd LogisticLoss::loss_hessian_times(const Eigen::VectorXd& direction) const {
  const auto weigh = [&](std::size_t block, Eigen::Map<Eigen::ArrayXf> values) {
    values *= curvatures_.segment(static_cast<Index>(block_starts_[block]), values.size());
    return 0.0;
  };
  return weigh_rows(features_, block_starts_, direction, weigh).gradient;
}

std::vector<double> fit_regression(const FeatureMatrix& features, std::span<const std::uint32_t> classes,
                                   std::size_t class_count, const Penalty& penalty, const FitOptions& options) {
  const std::size_t size = features.columns();
  std::vector<double> weights(class_count * size);
  ProgressCounter progress(options.on_progress, class_count);
  parallel_workers(thread_count(), class_count, [&](unsigned, std::size_t positive) {
    const auto own_row = [&](std::span<const double> all) {
      Eigen::VectorXd row = Eigen::VectorXd::Zero(static_cast<Eigen::Index>(size));
      if (!all.empty()) std::copy_n(&all[positive * size], size, row.data());
      return row;
    };
    LogisticLoss loss(features, classes, static_cast<std::uint32_t>(positive), penalty.cost, own_row(penalty.centre));
    Eigen::VectorXd start = own_row(options.start);
    if (options.start.empty()) {
      // The best bias alone, which for a rare class is several Newton steps from 0.
      const auto members = static_cast<double>(std::ranges::count(classes, positive));
      start[0] = std::log((members + 1) / (static_cast<double>(classes.size()) - members + 1));
    }
    const Eigen::VectorXd best = minimize(loss, std::move(start), options.rough ? kRoughTolerance : kTolerance);
    std::copy_n(best.data(), size, &weights[positive * size]);
    progress.add(1);
  });
  return weights;
}

void class_probabilities(std::span<const double> weights, std::span<const float> features,
                         std::span<double> probabilities) {
  double total = 0;
  for (std::size_t own = 0; own < probabilities.size(); ++own) {
    const double score = std::inner_product(features.begin(), features.end(), &weights[own * features.size()], 0.0);
    probabilities[own] = sigmoid(std::max(score, -700.0));  // Never 0, so neither is the total.
    total += probabilities[own];
  }
  for (double& probability : probabilities) probability /= total;
}

std::vector<double> rough_probabilities(std::span<const double> weights, const FeatureMatrix& features,
                                        std::size_t begin, std::size_t end) {
  const std::size_t class_count = weights.size() / features.columns();
  std::vector<std::vector<float>> narrow(class_count);
  for (std::size_t own = 0; own < class_count; ++own) {
    narrow[own] = padded(weights.subspan(own * features.columns(), features.columns()));
  }
  std::vector<double> probabilities((end - begin) * class_count);
  parallel_for(end - begin, 512, [&](std::size_t first, std::size_t last) {
    const auto rows = static_cast<Eigen::Index>(last - first);
    Eigen::Map<Eigen::ArrayXXd> shares(&probabilities[first * class_count], static_cast<Eigen::Index>(class_count),
                                       rows);
    Eigen::ArrayXf values(rows);
    for (std::size_t own = 0; own < class_count; ++own) {
      multiply_rows(features, begin + first, narrow[own], {values.data(), last - first});
      values = (1 + (-values).min(80.0F).exp()).inverse();  // Never 0, so neither is the total.
      shares.row(static_cast<Eigen::Index>(own)) = values.cast<double>();
    }
    for (auto row : shares.colwise()) row *= 1 / std::accumulate(row.begin(), row.end(), 0.0);
  });
  return probabilities;
}

}  // namespace probpath
