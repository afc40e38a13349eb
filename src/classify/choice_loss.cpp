#include "classify/choice_loss.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "classify/trust_region.hpp"
#include "support/parallel.hpp"

// The analyzer cannot follow how Eigen's products choose between the stack and the heap for their scratch memory.
// NOLINTBEGIN(clang-analyzer-unix.Malloc,clang-analyzer-core.UndefinedBinaryOperatorResult,clang-analyzer-core.uninitialized.Assign)
namespace probpath {
namespace {

using Eigen::Index;

constexpr double kTolerance = 1e-5;
// Sums are in single precision within this many runs, and add up in order, so none depends on the number of threads.
constexpr std::size_t kTaskRuns = 128;

Eigen::Map<const Eigen::VectorXf> row_of(const Choices& choices, std::size_t row) {
  return {choices.features.row(row).data(), static_cast<Index>(choices.features.columns())};
}

class ChoiceLoss final : public Objective {
 public:
  ChoiceLoss(const Choices& choices, double cost) : choices_(choices), cost_(cost), trial_(choices.offsets.size()) {}

  Slope evaluate(const Eigen::VectorXd& point) override {
    const Slope data = weighted_sum(point, [&](std::size_t first, std::span<float> values) {
      for (std::size_t row = 0; row < values.size(); ++row) values[row] += choices_.offsets[first + row];
      const float highest = std::ranges::max(values);
      const double behind = highest - values[0];
      double total = 0;
      // The floor keeps later products from turning denormal, which is slow.
      for (float& value : values) total += value = std::exp(std::max(value - highest, -30.0F));
      for (float& value : values) value /= static_cast<float>(total);
      std::ranges::copy(values, &trial_[first]);
      values[0] -= 1;
      return behind + std::log(total);
    });
    return {.value = 0.5 * point.squaredNorm() + cost_ * data.value, .gradient = point + cost_ * data.gradient};
  }

  void settle() override {
    shares_ = trial_;
    factor_ = cost_ * sampled_hessian().cast<double>();
    // The extra share outweighs the sample's rounding errors, which could leave it indefinite.
    factor_.diagonal().array() = factor_.diagonal().array() * (1 + 1e-4) + 1;
    const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(factor_);
  }

  Eigen::VectorXd hessian_times(const Eigen::VectorXd& direction) const override {
    const Slope data = weighted_sum(direction, [&](std::size_t first, std::span<float> values) {
      float mean = 0;
      for (std::size_t row = 0; row < values.size(); ++row) mean += shares_[first + row] * values[row];
      for (std::size_t row = 0; row < values.size(); ++row) values[row] = shares_[first + row] * (values[row] - mean);
      return 0.0;
    });
    return direction + cost_ * data.gradient;
  }

  Eigen::VectorXd precondition(const Eigen::VectorXd& residual) const override {
    const auto lower = factor_.triangularView<Eigen::Lower>();
    return lower.transpose().solve(lower.solve(residual));
  }

 private:
  // `weigh(first_row, values)` turns a run's products with `vector` into weights that sum to 0. Returns the sum of what
  // it returns, and of all rows times their weights. Rows are taken relative to the first of their run, so that a
  // feature which never tells rivals apart keeps a weight of exactly 0.
  Slope weighted_sum(const Eigen::VectorXd& vector,
                     const std::function<double(std::size_t, std::span<float>)>& weigh) const {
    const Eigen::VectorXf narrow = vector.cast<float>();
    const std::size_t runs = choices_.starts.size() - 1;
    std::vector<Slope> parts((runs + kTaskRuns - 1) / kTaskRuns);
    parallel_for(runs, kTaskRuns, [&](std::size_t begin, std::size_t end) {
      Slope& part = parts[begin / kTaskRuns];
      Eigen::VectorXf sum = Eigen::VectorXf::Zero(vector.size());
      std::vector<float> values;
      for (std::size_t run = begin; run < end; ++run) {
        const std::size_t first = choices_.starts[run];
        values.resize(choices_.starts[run + 1] - first);
        for (std::size_t row = 0; row < values.size(); ++row) values[row] = row_of(choices_, first + row).dot(narrow);
        part.value += weigh(first, values);
        for (std::size_t row = 1; row < values.size(); ++row) {
          sum += values[row] * (row_of(choices_, first + row) - row_of(choices_, first));
        }
      }
      part.gradient = sum.cast<double>();
    });
    Slope total{.gradient = Eigen::VectorXd::Zero(vector.size())};
    for (const Slope& part : parts) {
      total.value += part.value;
      total.gradient += part.gradient;
    }
    return total;
  }

  // The lower half, from some rows taken in proportion to their curvature.
  Eigen::MatrixXf sampled_hessian() const {
    constexpr Index kBlockRows = 128;
    constexpr double kRowsPerFeature = 48;
    const auto size = static_cast<Index>(choices_.features.columns());
    double total = 0;
    for (const float share : shares_) total += share * (1 - share);
    const double spacing = std::max(total, 1e-9) / (kRowsPerFeature * static_cast<double>(size));
    Eigen::MatrixXf sum = Eigen::MatrixXf::Zero(size, size);
    Eigen::MatrixXf picked(size, kBlockRows);
    Index filled = 0;
    const auto flush = [&] {
      sum.selfadjointView<Eigen::Lower>().rankUpdate(picked.leftCols(std::exchange(filled, 0)));
    };
    double passed = 0;
    for (std::size_t run = 0; run + 1 < choices_.starts.size(); ++run) {
      for (std::size_t row = choices_.starts[run]; row < choices_.starts[run + 1]; ++row) {
        const double chance = std::min(1.0, shares_[row] * (1 - shares_[row]) / spacing);
        passed += chance;
        if (passed < 1) continue;
        passed -= 1;
        picked.col(filled++) =
            static_cast<float>(std::sqrt(shares_[row] / chance)) * (row_of(choices_, row) - mean(run));
        if (filled == kBlockRows) flush();
      }
    }
    if (filled != 0) flush();
    return sum;
  }

  Eigen::VectorXf mean(std::size_t run) const {
    Eigen::VectorXf sum = Eigen::VectorXf::Zero(static_cast<Index>(choices_.features.columns()));
    for (std::size_t row = choices_.starts[run]; row < choices_.starts[run + 1]; ++row) {
      sum += shares_[row] * row_of(choices_, row);
    }
    return sum;
  }

  const Choices& choices_;
  double cost_;
  std::vector<float> trial_;
  std::vector<float> shares_;  // Each row's softmax.
  Eigen::MatrixXd factor_;     // The lower Cholesky factor of the sampled Hessian.
};

double calibrated_bias(const Choices& choices, const Eigen::VectorXd& weights) {
  const Eigen::VectorXf narrow = weights.cast<float>();
  std::vector<double> odds_against(choices.offsets.size());
  std::vector<double> stands_for(odds_against.size());
  for (std::size_t row = 0; row < odds_against.size(); ++row) {
    odds_against[row] = std::exp(std::clamp<double>(-row_of(choices, row).dot(narrow), -300, 300));
    stands_for[row] = std::exp(choices.offsets[row]);
  }
  const std::size_t runs = choices.starts.size() - 1;
  for (std::size_t run = 0; run < runs; ++run) stands_for[choices.starts[run]] = 1;
  double low = -300;
  double high = 300;
  while (high - low > 1e-4) {
    const double middle = (low + high) / 2;
    const double scale = std::exp(-middle);
    double expected = 0;
    for (std::size_t row = 0; row < odds_against.size(); ++row) {
      expected += stands_for[row] / (1 + scale * odds_against[row]);
    }
    // Half a link less keeps the bias finite where no run has a rival.
    (expected > static_cast<double>(runs) - 0.5 ? high : low) = middle;
  }
  return low;
}

}  // namespace

std::vector<double> fit_choices(const Choices& choices, double cost) {
  ChoiceLoss loss(choices, cost);
  Eigen::VectorXd weights =
      minimize(loss, Eigen::VectorXd::Zero(static_cast<Index>(choices.features.columns())), kTolerance);
  weights[0] += calibrated_bias(choices, weights);
  return {weights.begin(), weights.end()};
}

}  // namespace probpath
// NOLINTEND(clang-analyzer-unix.Malloc,clang-analyzer-core.UndefinedBinaryOperatorResult,clang-analyzer-core.uninitialized.Assign)
