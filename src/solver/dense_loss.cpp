#include "solver/dense_loss.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <vector>

#include "solver/dense_kernels.hpp"
#include "solver/numerics.hpp"

// The analyzer cannot follow how Eigen's products choose between the stack and the heap for their scratch memory.
// NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-core.UndefinedBinaryOperatorResult,clang-analyzer-core.uninitialized.Assign)
namespace probpath {
namespace {

// The factor is stale once the curvatures have changed by this share of their sum.
constexpr float kMostDrift = 0.5F;
constexpr std::size_t kBlockRows = 64;
constexpr std::size_t kTaskBands = 32;

}  // namespace

Objective::ValueAndGradient weigh_rows(const FeatureMatrix& features, std::span<const std::size_t> starts,
                                       const Eigen::VectorXd& vector,
                                       const std::function<double(std::size_t, Eigen::Map<Eigen::ArrayXf>)>& weigh) {
  constexpr std::size_t kTaskBlocks = 64;
  const std::vector<float> narrow = padded({vector.data(), features.columns()});
  const Objective::ValueAndGradient zero{.gradient = Eigen::VectorXd::Zero(vector.size())};
  return sum_in_order(starts.size() - 1, kTaskBlocks, zero, [&](std::size_t begin, std::size_t end) {
    Objective::ValueAndGradient part = zero;
    std::vector<float> sum(narrow.size());
    // Eigen rounds its exponential differently before the first aligned place, so the alignment must not vary.
    LargeVector<float> values;
    for (std::size_t block = begin; block < end; ++block) {
      values.resize(starts[block + 1] - starts[block]);
      multiply_rows(features, starts[block], narrow, values);
      part.value += weigh(block, {values.data(), static_cast<Eigen::Index>(values.size())});
      std::ranges::fill(sum, 0);
      add_rows(features, starts[block], values, sum);
      part.gradient += Eigen::Map<const Eigen::VectorXf>(sum.data(), vector.size()).cast<double>();
    }
    return part;
  });
}

void Preconditioner::update(const Eigen::ArrayXf& curvatures, const WriteRow& write_row) {
  const float total = curvatures.sum();
  if (curvatures_.size() != 0 && (curvatures - curvatures_).abs().sum() <= kMostDrift * total) return;
  curvatures_ = curvatures;

  FeatureMatrix picked(kBlockRows, columns_);
  FeatureMatrix sum(picked.stride(), picked.stride());
  for (std::size_t row = 0; row < sum.rows(); ++row) std::ranges::fill(sum.row(row), 0);
  std::size_t filled = 0;
  const auto flush = [&] {
    parallel_for(sum.rows() / FeatureMatrix::kLanes, kTaskBands, [&](std::size_t begin, std::size_t end) {
      for (std::size_t band = begin; band < end; ++band) {
        add_outer_products(picked, filled, band * FeatureMatrix::kLanes, sum);
      }
    });
    filled = 0;
  };
  const double spacing = std::max<double>(total, 1e-9) / sample_;
  double passed = 0;
  double due = spacing;
  for (Eigen::Index row = 0; row < curvatures.size(); ++row) {
    passed += std::min<double>(curvatures[row], spacing);
    if (passed < due) continue;
    due += spacing;
    const auto worth = static_cast<float>(std::max(1.0, spacing / curvatures[row]));
    write_row(static_cast<std::size_t>(row), worth, picked.row(filled));
    if (++filled == kBlockRows) flush();
  }
  flush();

  const auto size = static_cast<Eigen::Index>(columns_);
  const auto stride = static_cast<Eigen::Index>(sum.stride());
  using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  factor_ = cost_ * Eigen::Map<const Rows>(sum.row(0).data(), stride, stride).topLeftCorner(size, size).cast<double>();
  // The extra share outweighs the sample's rounding errors, which could leave it indefinite.
  factor_.diagonal().array() = factor_.diagonal().array() * (1 + 1e-4) + 1;
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(factor_);
}

Eigen::VectorXd Preconditioner::solve(const Eigen::VectorXd& residual) const {
  const auto lower = factor_.triangularView<Eigen::Lower>();
  return lower.transpose().solve(lower.solve(residual));
}

}  // namespace probpath
// NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-core.UndefinedBinaryOperatorResult,clang-analyzer-core.uninitialized.Assign)
