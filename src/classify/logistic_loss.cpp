#include "classify/logistic_loss.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "support/parallel.hpp"

// The analyzer cannot follow how Eigen's products choose between the stack and the heap for their scratch memory.
// NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-core.UndefinedBinaryOperatorResult,clang-analyzer-core.uninitialized.Assign)
namespace probpath {
namespace {

using Eigen::Index;
using Rows = Eigen::Map<const Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

// Small enough to stay in the cache between a product with the block and one with its transpose.
constexpr Index kBlockRows = 128;
constexpr std::size_t kTaskRows = 64 * kBlockRows;
using BlockColumn = Eigen::Array<float, Eigen::Dynamic, 1, Eigen::ColMajor, kBlockRows>;

// Calls `weigh(first_row, products, weights)` for each block, with its rows' products with `vector`. Returns the sum of
// what that returns, and the sum of all rows times the weights that it sets.
Objective::Slope weighted_sum(const FeatureMatrix& features, const Eigen::VectorXd& vector,
                              const std::function<double(Index, const BlockColumn&, BlockColumn&)>& weigh) {
  const Eigen::VectorXf narrow = vector.cast<float>();
  const Objective::Slope zero{.gradient = Eigen::VectorXd::Zero(vector.size())};
  std::vector<Objective::Slope> parts((features.rows() + kTaskRows - 1) / kTaskRows, zero);
  parallel_for(features.rows(), kTaskRows, [&](std::size_t begin, std::size_t end) {
    Objective::Slope& part = parts[begin / kTaskRows];
    Eigen::VectorXf block_sum(vector.size());
    BlockColumn products;
    BlockColumn weights;
    for (std::size_t first = begin; first < end; first += kBlockRows) {
      const Rows block(features.row(first).data(), std::min(kBlockRows, static_cast<Index>(end - first)),
                       vector.size());

      products.resize(block.rows());
      // Row by row, which reads memory in order; a matrix product reads eight rows at once, and waits for them.
      for (Index row = 0; row < block.rows(); ++row) products[row] = block.row(row).dot(narrow);
      part.value += weigh(static_cast<Index>(first), products, weights);
      block_sum.noalias() = block.transpose() * weights.matrix();
      part.gradient += block_sum.cast<double>();
    }
  });
  Objective::Slope total = zero;
  for (const Objective::Slope& part : parts) {
    total.value += part.value;
    total.gradient += part.gradient;
  }
  return total;
}

// The lower half of the sum of curvature * x x', from about `wanted` rows taken in proportion to their curvature.
Eigen::MatrixXf sampled_hessian(const FeatureMatrix& features, const Eigen::ArrayXf& curvatures, double wanted) {
  const auto size = static_cast<Index>(features.columns());
  const double spacing = curvatures.cast<double>().sum() / wanted;
  Eigen::MatrixXf sum = Eigen::MatrixXf::Zero(size, size);
  Eigen::MatrixXf picked(size, kBlockRows);
  Index filled = 0;
  const auto flush = [&] { sum.selfadjointView<Eigen::Lower>().rankUpdate(picked.leftCols(std::exchange(filled, 0))); };
  double passed = 0;
  for (Index row = 0; row < curvatures.size(); ++row) {
    passed += std::min<double>(curvatures[row], spacing);
    if (passed < spacing) continue;
    passed -= spacing;
    const Eigen::Map<const Eigen::VectorXf> values(features.row(static_cast<std::size_t>(row)).data(), size);
    picked.col(filled++) = std::sqrt(std::max(curvatures[row], static_cast<float>(spacing))) * values;
    if (filled == kBlockRows) flush();
  }
  if (filled != 0) flush();
  return sum;
}

}  // namespace

LogisticLoss::LogisticLoss(const FeatureMatrix& features, std::span<const std::uint32_t> classes,
                           std::uint32_t positive, double cost, Eigen::VectorXd centre)
    : features_(features),
      cost_(cost),
      centre_(std::move(centre)),
      signs_(static_cast<Index>(features.rows())),
      trial_curvatures_(signs_.size()) {
  std::ranges::transform(classes, signs_.data(), [&](std::uint32_t own) { return own == positive ? 1.0F : -1.0F; });
}

Objective::Slope LogisticLoss::evaluate(const Eigen::VectorXd& point) {
  const Slope data = weighted_sum(features_, point, [&](Index first, const BlockColumn& scores, BlockColumn& slopes) {
    const auto signs = signs_.segment(first, scores.size());
    const BlockColumn margins = signs * scores;
    // At most 1, so nothing overflows; and not so small that later products turn denormal, which is slow.
    const BlockColumn odds = (-margins.abs().min(30.0F)).exp();
    const BlockColumn likelier = (1 + odds).inverse();
    slopes = -signs * (margins < 0).select(likelier, odds * likelier);
    trial_curvatures_.segment(first, scores.size()) = odds * likelier * likelier;
    const BlockColumn losses = odds.log1p() - margins.min(0.0F);
    return losses.cast<double>().sum();
  });
  const Eigen::VectorXd offset = point - centre_;
  return {.value = 0.5 * offset.squaredNorm() + cost_ * data.value, .gradient = offset + cost_ * data.gradient};
}

void LogisticLoss::settle() {
  curvatures_ = trial_curvatures_;
  // As many rows as cost a few products with the true Hessian, but enough to show every direction.
  const auto size = static_cast<double>(features_.columns());
  const double wanted = std::clamp(8 * static_cast<double>(features_.rows()) / size, 4 * size, 64 * size);
  factor_ = cost_ * sampled_hessian(features_, curvatures_, wanted).cast<double>();
  // The extra share outweighs the sample's rounding errors, which could leave it indefinite.
  factor_.diagonal().array() = factor_.diagonal().array() * (1 + 1e-4) + 1;
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(factor_);
}

Eigen::VectorXd LogisticLoss::hessian_times(const Eigen::VectorXd& direction) const {
  const Slope data = weighted_sum(features_, direction, [&](Index first, const BlockColumn& along, BlockColumn& bent) {
    bent = along * curvatures_.segment(first, along.size());
    return 0.0;
  });
  return direction + cost_ * data.gradient;
}

Eigen::VectorXd LogisticLoss::precondition(const Eigen::VectorXd& residual) const {
  const auto lower = factor_.triangularView<Eigen::Lower>();
  return lower.transpose().solve(lower.solve(residual));
}

}  // namespace probpath
// NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-core.UndefinedBinaryOperatorResult,clang-analyzer-core.uninitialized.Assign)
