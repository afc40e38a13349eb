#include "learn/convergence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

// Chosen on nine tenths of the training links of MovieLens 100K's second fold, where the loss on the other tenth is
// lowest when an epoch gains 1 or 2%.
constexpr double kSettled = 0.02;
// These are untuned.
constexpr std::size_t kStepsInWindow = 32;  // Fewer losses are too noisy to compare.
constexpr std::size_t kMostSteps = 32'000;
constexpr std::size_t kLeastPatience = 3;

}  // namespace

Convergence::Convergence(const Task& task, std::size_t steps_in_epoch, double least_loss)
    : has_classes_(task.has_classes()), steps_(steps_in_epoch), least_loss_(least_loss) {}

void Convergence::add_epoch(double training_loss) {
  const double change = training_loss - std::exchange(last_loss_, training_loss);
  squared_changes_.push_back(squared_changes_.back() + (sums_.size() == 1 ? 0 : change * change));
  sums_.push_back(sums_.back() + (training_loss - least_loss_));
}

// Classes are never fitted exactly, and the last small gains only fit their noise. Wanted probabilities may be, and
// then the loss falls ever more slowly towards 0. So their windows grow with the run.
std::size_t Convergence::window() const {
  return std::max((kStepsInWindow + steps_ - 1) / steps_, has_classes_ ? 0 : sums_.size() / 3);
}

double Convergence::mean(std::size_t windows_ago) const {
  const std::size_t end = sums_.size() - 1 - windows_ago * window();
  return (sums_[end] - sums_[end - window()]) / static_cast<double>(window());
}

// The first epochs take the longest steps and may overshoot, so they are compared with nothing. A fall that the noise
// could hide is no proof, so two standard errors are added to it. Those come from the changes from epoch to epoch.
bool Convergence::has_settled() const {
  const std::size_t width = window();
  if (sums_.size() < std::max<std::size_t>(3 * width, 4)) return false;
  const double fall = mean(1) - mean(0);
  if (fall > kSettled * mean(1)) return false;
  const double changes = squared_changes_.back() - squared_changes_[squared_changes_.size() - width];
  const double error = has_classes_ || width == 1 ? 0 : std::sqrt(changes / static_cast<double>(width * (width - 1)));
  return std::max(fall, 0.0) + 2 * error <= kSettled * mean(1);
}

std::uint32_t Convergence::most_epochs() const {
  return static_cast<std::uint32_t>(std::max<std::size_t>(kMostSteps / steps_, 100));
}

std::uint32_t Convergence::patience() const { return static_cast<std::uint32_t>(std::max(kLeastPatience, window())); }

std::string Convergence::describe_fall() const {
  if (sums_.size() <= 2 * window() || !(mean(1) > mean(0))) return {};
  return fmt::format("the loss fell by {:.2g}% in the last {}", 100 * (1 - mean(0) / mean(1)),
                     window() == 1 ? "epoch" : counted(window(), "epoch"));
}

Gaps::Gaps(std::span<const double> probabilities, std::span<const double> wanted)
    : cells_(static_cast<double>(wanted.size())) {
  for (std::size_t cell = 0; cell < wanted.size(); ++cell) {
    sum_ += std::abs(probabilities[cell] - wanted[cell]);
    if (std::abs(probabilities[cell] - wanted[cell]) <= most_) continue;
    most_ = std::abs(probabilities[cell] - wanted[cell]);
    worst_ = cell;
    worst_found_ = probabilities[cell];
  }
}

// The more cells, the larger the largest of their sampling errors.
bool Gaps::fit() const {
  constexpr double kCloseEnough = 0.003;
  return most_ <= kCloseEnough + 0.5 * std::sqrt(2 * std::log(cells_) / kWorlds);
}

bool Gaps::is_wide() const { return most_ > 0.05; }

std::string Gaps::describe(const Graph& graph, std::span<const Pair> pairs) const {
  std::string text =
      fmt::format("the path probabilities are off by {:.3f} on average, and by {:.3f} at most", sum_ / cells_, most_);
  if (!is_wide()) return text;
  const auto name = [&](NodeId node) {
    return node == kUnknownNode ? "an unknown node" : quote(graph.node(node).name);
  };
  return text +
         fmt::format(", from {} to {}, {}", name(pairs[worst_].source), name(pairs[worst_].target),
                     worst_found_ == 0 ? "where no world has a path" : fmt::format("which has {:.3f}", worst_found_));
}

}  // namespace probpath
