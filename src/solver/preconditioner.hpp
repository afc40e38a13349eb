// The Hessian of a regression, I + cost * the sum of curvature * x x', estimated from a sample of the rows and
// factored.
#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <functional>
#include <span>

namespace probpath {

class Preconditioner {
 public:
  // Writes the x of one row, times the root of `worth`, which is how many rows like it the row stands for. Rows come in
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
