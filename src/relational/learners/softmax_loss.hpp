#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "relational/learners/design.hpp"
#include "solver/trust_region.hpp"

namespace probpath::relational {

// |w|^2 / 2 + cost * the log loss of some examples, whose scores are the log priors plus their rows times w.
// Unlike LogisticLoss it takes sparse rows, and fits all classes together, as a sampler needs.
// Rows add up within fixed parts, and the parts in order, so no result depends on the number of threads.
class SoftmaxLoss final : public Objective {
 public:
  // The design and the examples must outlive it.
  SoftmaxLoss(const Design& design, const Examples& examples, std::vector<std::size_t> rows, double cost);

  // A point has this many weights for each column: one a class, and then zeros.
  static std::size_t stride(std::size_t classes) { return (classes + 3) / 4 * 4; }

  Slope evaluate(const Eigen::VectorXd& point) override;
  void settle() override;
  Eigen::VectorXd hessian_times(const Eigen::VectorXd& direction) const override;
  Eigen::VectorXd precondition(const Eigen::VectorXd& residual) const override;

 private:
  using Weigh = std::function<double(std::size_t, std::span<float>)>;
  Slope weighted_sum(const Eigen::VectorXd& vector, const Weigh& weigh) const;

  const Design& design_;
  const Examples& examples_;
  std::vector<std::size_t> rows_;
  double cost_;
  std::size_t stride_;
  std::vector<float> priors_;
  std::vector<float> probabilities_;  // For each of `rows_`, one a class.
  std::vector<float> trial_probabilities_;
  Eigen::VectorXd diagonal_;
};

}  // namespace probpath::relational
