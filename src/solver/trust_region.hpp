// Trust-region Newton minimisation of a smooth, strictly convex function, with preconditioned conjugate gradients
// for each step: Lin, Weng and Keerthi, "Trust region Newton method for large-scale logistic regression", JMLR 2008.
#pragma once

#include <Eigen/Core>
#include <utility>

namespace probpath {

class Objective {
 public:
  struct ValueAndGradient {
    double value = 0;
    Eigen::VectorXd gradient;

    void operator+=(const ValueAndGradient& other) {
      value += other.value;
      gradient += other.gradient;
    }
  };

  virtual ~Objective() = default;

  virtual ValueAndGradient evaluate(const Eigen::VectorXd& point) = 0;
  // Accepts the point last evaluated. The two functions below use the Hessian there.
  virtual void accept_point() = 0;
  virtual Eigen::VectorXd hessian_times(const Eigen::VectorXd& direction) const = 0;
  // Solves with a positive definite matrix near the Hessian. The trust region is a ball in that matrix's norm.
  virtual Eigen::VectorXd precondition(const Eigen::VectorXd& residual) const = 0;
};

// |w - centre|^2 / 2 + cost * a loss on some data. The classifier, the ranker and the relational regression each derive
// from it, and supply only the loss and a preconditioner.
class PenalizedLoss : public Objective {
 public:
  PenalizedLoss(double cost, Eigen::VectorXd centre) : cost_(cost), centre_(std::move(centre)) {}

  ValueAndGradient evaluate(const Eigen::VectorXd& point) final;
  Eigen::VectorXd hessian_times(const Eigen::VectorXd& direction) const final;

 protected:
  double cost() const { return cost_; }

 private:
  virtual ValueAndGradient loss(const Eigen::VectorXd& point) = 0;
  virtual Eigen::VectorXd loss_hessian_times(const Eigen::VectorXd& direction) const = 0;

  double cost_;
  Eigen::VectorXd centre_;
};

inline constexpr double kTolerance = 1e-6;       // Just above the rounding error of a loss in single precision.
inline constexpr double kRoughTolerance = 1e-3;  // Enough to compare two costs.

// Stops once a step promises to lower the value by less than `tolerance` times the value.
Eigen::VectorXd minimize(Objective& objective, Eigen::VectorXd start, double tolerance);

}  // namespace probpath
