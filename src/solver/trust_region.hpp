// Trust-region Newton minimisation of a smooth, strictly convex function, with preconditioned conjugate gradients
// for each step: Lin, Weng and Keerthi, "Trust region Newton method for large-scale logistic regression", JMLR 2008.
#pragma once

#include <Eigen/Core>

namespace probpath {

class Objective {
 public:
  struct Slope {
    double value = 0;
    Eigen::VectorXd gradient;
  };

  virtual ~Objective() = default;

  virtual Slope evaluate(const Eigen::VectorXd& point) = 0;
  // Makes the point last evaluated the one that the two functions below speak of.
  virtual void settle() = 0;
  virtual Eigen::VectorXd hessian_times(const Eigen::VectorXd& direction) const = 0;
  // Solves with a positive definite matrix near the Hessian. The trust region is a ball in that matrix's norm.
  virtual Eigen::VectorXd precondition(const Eigen::VectorXd& residual) const = 0;
};

// Stops once a step promises to lower the value by less than `tolerance` times the value.
Eigen::VectorXd minimize(Objective& objective, Eigen::VectorXd start, double tolerance);

}  // namespace probpath
