// When a run has converged, and what it says of that. All of it follows from the curves, so a resumed run agrees.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "learn/task.hpp"

namespace probpath {

class Convergence {
 public:
  // `least_loss` is that of path probabilities which are all as wanted.
  Convergence(const Task& task, std::size_t steps_in_epoch, double least_loss);

  void add_epoch(double training_loss);

  // Whether the training loss has all but stopped falling.
  bool has_settled() const;
  // Those of a run that no number of epochs was asked of.
  std::uint32_t most_epochs() const;
  std::uint32_t patience() const;

  // As in "the loss fell by 12% in the last 3 epochs". Empty if they are too few to tell.
  std::string describe_fall() const;

 private:
  std::size_t window() const;
  double mean(std::size_t windows_ago) const;

  bool has_classes_;
  std::size_t steps_;
  double least_loss_;
  std::vector<double> sums_ = {0};             // Of what the epochs so far lost beyond the least.
  std::vector<double> squared_changes_ = {0};  // Their sums, likewise.
  double last_loss_ = 0;
};

// How far sampled path probabilities are from those wanted.
class Gaps {
 public:
  static constexpr std::uint32_t kWorlds = 16384;  // That `fit` expects them from.

  Gaps(std::span<const double> probabilities, std::span<const double> wanted);

  bool fit() const;
  // Whether some gap is far more than sampling or a late stop explain.
  bool is_wide() const;
  std::string describe(const Graph& graph, std::span<const Pair> pairs) const;

 private:
  double cells_;
  double sum_ = 0;
  double most_ = 0;
  std::size_t worst_ = 0;
  double worst_found_ = 0;
};

}  // namespace probpath
