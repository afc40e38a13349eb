#include "solver/trust_region.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "probpath/error.hpp"

namespace probpath {
namespace {

constexpr int kMaxSteps = 500;
// A step is solved only until its residual has shrunk this much: the quadratic model is no better than that.
constexpr double kResidualShare = 0.1;

struct Step {
  Eigen::VectorXd move;
  double length = 0;
  double predicted_fall = 0;  // The fall in value that the quadratic model expects.
  bool at_boundary = false;
};

// Steihaug's method. Lengths in the preconditioner's norm come from recurrences, since only its inverse is at hand.
Step solve_within(const Objective& objective, const Eigen::VectorXd& gradient, double radius) {
  Step step{.move = Eigen::VectorXd::Zero(gradient.size())};
  Eigen::VectorXd residual = -gradient;
  Eigen::VectorXd direction = objective.precondition(residual);
  double error = residual.dot(direction);
  const double enough = kResidualShare * kResidualShare * error;
  double move_move = 0;
  double move_direction = 0;
  double direction_direction = error;
  for (Eigen::Index round = 0; round < 2 * gradient.size() && error > enough; ++round) {
    const Eigen::VectorXd hessian_direction = objective.hessian_times(direction);
    const double to_minimum = error / direction.dot(hessian_direction);
    const double room = direction_direction * (radius * radius - move_move);
    const double to_boundary =
        (std::sqrt(move_direction * move_direction + room) - move_direction) / direction_direction;
    const double advance = std::min(to_minimum, to_boundary);
    step.move += advance * direction;
    residual -= advance * hessian_direction;
    move_move += advance * (2 * move_direction + advance * direction_direction);
    step.at_boundary = to_boundary < to_minimum;
    if (step.at_boundary) break;

    const Eigen::VectorXd preconditioned = objective.precondition(residual);
    const double next_error = residual.dot(preconditioned);
    const double keep = next_error / std::exchange(error, next_error);
    move_direction = keep * (move_direction + advance * direction_direction);
    direction_direction = error + keep * keep * direction_direction;
    direction = preconditioned + keep * direction;
  }
  step.length = std::sqrt(move_move);
  step.predicted_fall = 0.5 * step.move.dot(residual - gradient);
  return step;
}

double next_radius(double radius, const Step& step, double gain_ratio) {
  if (!(gain_ratio >= 0.25)) return 0.25 * step.length;
  return gain_ratio > 0.75 && step.at_boundary ? 4 * radius : radius;
}

}  // namespace

Objective::ValueAndGradient PenalizedLoss::evaluate(const Eigen::VectorXd& point) {
  const ValueAndGradient data = loss(point);
  const Eigen::VectorXd offset = point - centre_;
  return {.value = 0.5 * offset.squaredNorm() + cost_ * data.value, .gradient = offset + cost_ * data.gradient};
}

Eigen::VectorXd PenalizedLoss::hessian_times(const Eigen::VectorXd& direction) const {
  return direction + cost_ * loss_hessian_times(direction);
}

Eigen::VectorXd minimize(Objective& objective, Eigen::VectorXd start, double tolerance) {
  Eigen::VectorXd point = std::move(start);
  Objective::ValueAndGradient here = objective.evaluate(point);
  objective.accept_point();
  double radius = std::numeric_limits<double>::infinity();
  for (int taken = 0; taken < kMaxSteps; ++taken) {
    const Step step = solve_within(objective, here.gradient, radius);
    Eigen::VectorXd trial = point + step.move;
    // So near the minimum the model is more exact than a difference of two rounded values.
    if (step.predicted_fall <= tolerance * std::abs(here.value)) return trial;

    Objective::ValueAndGradient there = objective.evaluate(trial);
    const double gain_ratio = (here.value - there.value) / step.predicted_fall;
    radius = next_radius(radius, step, gain_ratio);
    if (gain_ratio > 1e-4) {
      point = std::move(trial);
      here = std::move(there);
      objective.accept_point();
    }
  }
  throw LimitError("the regression did not converge; lower `cost`, or use fewer patterns");
}

}  // namespace probpath
