#include "solver/regression.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "solver/dense_kernels.hpp"
#include "solver/logistic_loss.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

// Just above the rounding error of the loss.
constexpr double kTolerance = 1e-6;
constexpr double kRoughTolerance = 1e-3;

}  // namespace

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
    probabilities[own] = 1 / (1 + std::exp(std::min(-score, 700.0)));  // Never 0, so neither is the total.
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
