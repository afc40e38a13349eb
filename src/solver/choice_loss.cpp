#include <algorithm>
#include <cmath>

#include "solver/dense_kernels.hpp"
#include "solver/dense_loss.hpp"
#include "solver/regression.hpp"
#include "solver/trust_region.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

using Eigen::Index;
using Column = Eigen::Map<Eigen::ArrayXf>;

constexpr double kChoiceTolerance = 1e-5;
constexpr double kSampledRowsPerFeature = 16;

// Subtracts each run's first row from all its rows, which changes no softmax. A feature that never tells negatives
// apart is then 0, and keeps a weight of exactly 0. Returns those first rows.
FeatureMatrix subtract_first_rows(Choices& choices) {
  FeatureMatrix firsts(choices.starts.size() - 1, choices.features.columns());
  parallel_for(firsts.rows(), 256, [&](std::size_t begin, std::size_t end) {
    for (std::size_t run = begin; run < end; ++run) {
      std::ranges::copy(choices.features.row(choices.starts[run]), firsts.row(run).begin());
      for (std::size_t row = choices.starts[run]; row < choices.starts[run + 1]; ++row) {
        const std::span<float> cells = choices.features.row(row);
        std::ranges::transform(cells, firsts.row(run), cells.begin(), std::minus{});
      }
    }
  });
  return firsts;
}

// A block of `weigh_rows` is a run.
class ChoiceLoss final : public PenalizedLoss {
 public:
  ChoiceLoss(const Choices& choices, double cost)
      : PenalizedLoss(cost, Eigen::VectorXd::Zero(static_cast<Index>(choices.features.columns()))),
        choices_(choices),
        trial_(static_cast<Index>(choices.offsets.size())),
        preconditioner_(choices.features.columns(), cost,
                        kSampledRowsPerFeature * static_cast<double>(choices.features.columns())) {}

  ValueAndGradient loss(const Eigen::VectorXd& point) override {
    return weigh_rows(choices_.features, choices_.starts, point, [&](std::size_t run, Column values) {
      const std::size_t first = choices_.starts[run];
      values += Eigen::Map<const Eigen::ArrayXf>(&choices_.offsets[first], values.size());
      const float highest = values.maxCoeff();
      const double behind = highest - values[0];
      // The floor keeps later products from turning denormal, which is slow.
      values = (values - highest).max(-30.0F).exp();
      const double total = values.cast<double>().sum();
      values /= static_cast<float>(total);
      trial_.segment(static_cast<Index>(first), values.size()) = values;
      return behind + std::log(total);  // The first row is 0, so its weight does not matter.
    });
  }

  void accept_point() override {
    shares_ = trial_;
    const std::vector<std::size_t>& starts = choices_.starts;
    std::vector<float> mean(choices_.features.stride());
    std::size_t next_run = 0;
    preconditioner_.update(shares_ * (1 - shares_), [&](std::size_t row, float worth, std::span<float> cells) {
      if (row >= starts[next_run]) {
        while (row >= starts[next_run]) ++next_run;
        const std::size_t first = starts[next_run - 1];
        std::ranges::fill(mean, 0);
        add_rows(choices_.features, first, {shares_.data() + first, starts[next_run] - first}, mean);
      }
      const float scale = std::sqrt(worth * shares_[static_cast<Index>(row)]);
      const std::span<const float> values = choices_.features.row(row);
      for (std::size_t nth = 0; nth < cells.size(); ++nth) cells[nth] = scale * (values[nth] - mean[nth]);
    });
  }

  Eigen::VectorXd loss_hessian_times(const Eigen::VectorXd& direction) const override {
    const ValueAndGradient data =
        weigh_rows(choices_.features, choices_.starts, direction, [&](std::size_t run, Column values) {
          const auto shares = shares_.segment(static_cast<Index>(choices_.starts[run]), values.size());
          values = shares * (values - (shares * values).sum());
          return 0.0;
        });
    return data.gradient;
  }

  Eigen::VectorXd precondition(const Eigen::VectorXd& residual) const override {
    return preconditioner_.solve(residual);
  }

 private:
  const Choices& choices_;
  Eigen::ArrayXf trial_;
  Eigen::ArrayXf shares_;  // Each row's softmax.
  Preconditioner preconditioner_;
};

double calibrated_bias(const Choices& choices, const FeatureMatrix& firsts, std::span<const double> weights) {
  const std::vector<float> narrow = padded(weights);
  std::vector<float> of_runs(firsts.rows());
  multiply_rows(firsts, 0, narrow, of_runs);
  std::vector<float> scores(choices.offsets.size());
  Eigen::ArrayXd odds_against(static_cast<Index>(scores.size()));
  Eigen::ArrayXd stands_for(odds_against.size());
  parallel_for(of_runs.size(), 256, [&](std::size_t begin, std::size_t end) {
    for (std::size_t run = begin; run < end; ++run) {
      const std::size_t first = choices.starts[run];
      multiply_rows(choices.features, first, narrow, {&scores[first], choices.starts[run + 1] - first});
      for (std::size_t row = first; row < choices.starts[run + 1]; ++row) {
        odds_against[static_cast<Index>(row)] = std::exp(std::clamp<double>(-of_runs[run] - scores[row], -300, 300));
        stands_for[static_cast<Index>(row)] = row == first ? 1 : std::exp(choices.offsets[row]);
      }
    }
  });
  double low = -300;
  double high = 300;
  while (high - low > 1e-4) {
    const double middle = (low + high) / 2;
    const double expected = (stands_for / (1 + std::exp(-middle) * odds_against)).sum();
    // Half a link less keeps the bias finite where no run has a negative.
    (expected > static_cast<double>(of_runs.size()) - 0.5 ? high : low) = middle;
  }
  return low;
}

}  // namespace

std::vector<double> fit_choices(Choices choices, double cost) {
  const FeatureMatrix firsts = subtract_first_rows(choices);
  ChoiceLoss loss(choices, cost);
  const Eigen::VectorXd best =
      minimize(loss, Eigen::VectorXd::Zero(static_cast<Index>(choices.features.columns())), kChoiceTolerance);
  std::vector<double> weights(best.begin(), best.end());
  weights[0] += calibrated_bias(choices, firsts, weights);
  return weights;
}

}  // namespace probpath
