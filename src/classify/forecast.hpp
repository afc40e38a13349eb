// A cheap stand-in for refitting the regression: what one more feature, with one weight, would do to the log loss.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace probpath {

// Says that a row's odds of one class should be multiplied by exp(weight * value). Lists are in the order of the rows.
struct Hint {
  std::uint32_t row = 0;
  std::uint32_t class_index = 0;
  float value = 0;
};

// The first two derivatives of the log likelihood by a weight, at 0.
struct Lean {
  double slope = 0;
  double curvature = 0;

  // By the quadratic model, in nats.
  double gain() const { return slope * slope / (2 * (curvature + 1)); }
};

struct Trial {
  double weight = 0;
  double gain = 0;           // The fall in log loss on the rows that the weight was fitted to, less its penalty.
  double held_out_gain = 0;  // And on the others.
};

// The class probabilities of some rows. Nothing is fitted to those that are held out.
class Forecast {
 public:
  // `probabilities` go row by row. The other two have an entry a row.
  Forecast(std::vector<double> probabilities, std::vector<std::uint32_t> truths, std::vector<bool> held_out);

  double held_out_loss() const;
  // Adds one hint's part. Those of held-out rows have none.
  void add_lean(const Hint& hint, Lean& lean) const {
    if (held_out_[hint.row]) return;
    const double probability = probabilities_[hint.row * class_count_ + hint.class_index];
    lean.slope += hint.value * ((truths_[hint.row] == hint.class_index ? 1 : 0) - probability);
    lean.curvature += hint.value * hint.value * probability * (1 - probability);
  }
  Trial try_out(std::span<const Hint> hints) const;
  void apply(std::span<const Hint> hints, double weight);

 private:
  struct Effect;
  Effect effect(std::span<const Hint> hints, double weight, bool held_out) const;

  std::vector<double> probabilities_;
  std::vector<std::uint32_t> truths_;
  std::vector<bool> held_out_;
  std::size_t class_count_;
};

}  // namespace probpath
