#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "classify/discovery/discovery.hpp"
#include "solver/numerics.hpp"

namespace probpath {
namespace {

constexpr double kPenalty = 0.25;  // On half the square of a weight.
constexpr double kLeast = 1e-12;
constexpr int kMaxNewtonSteps = 12;

// Calls `visit` with the hints of each row in turn.
template <class Visit>
void for_each_row(std::span<const Hint> hints, const Visit& visit) {
  for (std::size_t begin = 0, end = 0; begin < hints.size(); begin = end) {
    while (end < hints.size() && hints[end].row == hints[begin].row) ++end;
    visit(hints[begin].row, hints.subspan(begin, end - begin));
  }
}

double factor(double weight, const Hint& hint) {
  return weight == 0 ? 1 : std::exp(std::clamp(static_cast<float>(weight) * hint.value, -30.0F, 30.0F));
}

}  // namespace

// The rise in log likelihood at some weight, and its derivatives there.
struct Forecast::Effect {
  double gain = 0;
  Derivatives derivatives;

  void operator+=(const Effect& other) {
    gain += other.gain;
    derivatives += other.derivatives;
  }
};

Forecast::Forecast(std::vector<double> probabilities, std::vector<Row> rows)
    : probabilities_(std::move(probabilities)),
      rows_(std::move(rows)),
      class_count_(probabilities_.size() / rows_.size()) {}

double Forecast::held_out_loss() const {
  double loss = 0;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const auto [truth, count, held_out] = rows_[row];
    if (held_out) loss -= count * std::log(std::max(probabilities_[row * class_count_ + truth], kLeast));
  }
  return loss;
}

Forecast::Effect Forecast::effect(std::span<const Hint> hints, double weight, bool held_out) const {
  constexpr std::size_t kGrain = 4096;
  if (hints.size() <= kGrain) return effect_of_rows(hints, weight, held_out);
  const auto row_start = [&](std::size_t place) {
    while (place != 0 && place < hints.size() && hints[place].row == hints[place - 1].row) ++place;
    return place;
  };
  return sum_in_order(hints.size(), kGrain, Effect{}, [&](std::size_t begin, std::size_t end) {
    const std::size_t first = row_start(begin);
    return effect_of_rows(hints.subspan(first, row_start(end) - first), weight, held_out);
  });
}

Forecast::Effect Forecast::effect_of_rows(std::span<const Hint> hints, double weight, bool held_out) const {
  Effect sum;
  for_each_row(hints, [&](std::uint32_t row, std::span<const Hint> of_row) {
    const Row& own = rows_[row];
    if (own.held_out != held_out) return;
    double total = 1;
    double mean = 0;
    double mean_square = 0;
    double of_truth = 0;
    for (const Hint& hint : of_row) {
      const double before = probabilities_[row * class_count_ + hint.class_index];
      const double after = before * factor(weight, hint);
      total += after - before;
      mean += after * hint.value;
      mean_square += after * hint.value * hint.value;
      of_truth += hint.value * static_cast<float>(hint.class_index == own.truth);
    }
    total = std::max(total, kLeast);
    mean /= total;
    if (weight != 0) sum.gain += own.count * (weight * of_truth - std::log(total));
    sum.derivatives.slope += own.count * (of_truth - mean);
    sum.derivatives.curvature += own.count * std::max(mean_square / total - mean * mean, 0.0);
  });
  return sum;
}

Trial Forecast::try_out(std::span<const Hint> hints) const {
  Trial best;
  double weight = 0;
  for (int step = 0; step < kMaxNewtonSteps; ++step) {
    const auto [gain, derivatives] = effect(hints, weight, false);
    const double net_gain = gain - kPenalty * weight * weight / 2;
    if (net_gain > best.gain) best = {weight, net_gain};
    // Where a class is thought very unlikely the curvature is slight, and a whole step would overshoot.
    const double move =
        std::clamp((derivatives.slope - kPenalty * weight) / (derivatives.curvature + kPenalty), -1.0, 1.0);
    if (move * move * derivatives.curvature < 0.02 && std::abs(move) < 0.1) break;
    weight += move;
  }
  return best;
}

double Forecast::held_out_gain(std::span<const Hint> hints, double weight) const {
  return effect(hints, weight, true).gain;
}

void Forecast::apply(std::span<const Hint> hints, double weight) {
  for_each_row(hints, [&](std::uint32_t row, std::span<const Hint> of_row) {
    const auto shares = std::span(probabilities_).subspan(row * class_count_, class_count_);
    for (const Hint& hint : of_row) shares[hint.class_index] *= factor(weight, hint);
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) share /= total;
  });
}

}  // namespace probpath
