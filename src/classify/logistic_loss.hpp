#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <span>

#include "classify/feature_matrix.hpp"
#include "classify/trust_region.hpp"

namespace probpath {

// |w - centre|^2 / 2 + cost * sum of log(1 + exp(-y w.x)), where y is 1 for the rows of one class and -1 for the rest.
// Products are in single precision within fixed blocks of rows, and blocks add up in order in double precision, so no
// result depends on the number of threads. The features must outlive it.
class LogisticLoss final : public Objective {
 public:
  LogisticLoss(const FeatureMatrix& features, std::span<const std::uint32_t> classes, std::uint32_t positive,
               double cost, Eigen::VectorXd centre);

  Slope evaluate(const Eigen::VectorXd& point) override;
  void settle() override;
  Eigen::VectorXd hessian_times(const Eigen::VectorXd& direction) const override;
  Eigen::VectorXd precondition(const Eigen::VectorXd& residual) const override;

 private:
  const FeatureMatrix& features_;
  double cost_;
  Eigen::VectorXd centre_;
  Eigen::ArrayXf signs_;
  Eigen::ArrayXf curvatures_;  // Each row's p (1 - p).
  Eigen::ArrayXf trial_curvatures_;
  Eigen::MatrixXd factor_;  // The lower Cholesky factor of the Hessian of a sample of rows.
};

}  // namespace probpath
