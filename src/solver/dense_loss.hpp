// What the losses on dense rows share: one pass over the rows, and a preconditioner.
#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <functional>
#include <span>

#include "solver/feature_matrix.hpp"
#include "solver/trust_region.hpp"

namespace probpath {

// Block b has the rows from starts[b] to starts[b + 1]. `weigh(b, values)` turns their products with `vector` into
// weights. Returns the sum of what it returns, and the sum of all rows times their weights. Sums are in single
// precision within a block, and blocks add up in a fixed order in double precision, so no result depends on the number
// of threads.
Objective::ValueAndGradient weigh_rows(const FeatureMatrix& features, std::span<const std::size_t> starts,
                                       const Eigen::VectorXd& vector,
                                       const std::function<double(std::size_t, Eigen::Map<Eigen::ArrayXf>)>& weigh);

// The Hessian of a regression, I + cost * the sum of curvature * x x', estimated from a sample of the rows and
// factored.
class Preconditioner {
 public:
  // Writes the x of a sampled row, scaled by the root of `worth`: the number of rows that it represents. Rows come in
  // order.
  using WriteRow = std::function<void(std::size_t row, float worth, std::span<float> cells)>;

  // About `sample` rows are taken, in proportion to their curvature.
  Preconditioner(std::size_t columns, double cost, double sample) : columns_(columns), cost_(cost), sample_(sample) {}

  // Does nothing while the curvatures are near those that it last saw: a factor costs as much as many products with the
  // true Hessian, and a slightly stale one adds few of those.
  void update(const Eigen::ArrayXf& curvatures, const WriteRow& write_row);

  Eigen::VectorXd solve(const Eigen::VectorXd& residual) const;

 private:
  std::size_t columns_;
  double cost_;
  double sample_;
  Eigen::ArrayXf curvatures_;
  Eigen::MatrixXd factor_;  // Cholesky's, in the lower half.
};

}  // namespace probpath
