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

  Lean& operator+=(const Lean& other) {
    slope += other.slope;
    curvature += other.curvature;
    return *this;
  }
  // By the quadratic model, in nats.
  double gain() const { return slope * slope / (2 * (curvature + 1)); }
};

struct Trial {
  double weight = 0;
  double gain = 0;  // The fall in log loss on the rows that the weight was fitted to, less its penalty.
};

// The class probabilities of some rows.
class Forecast {
 public:
  struct Row {
    std::uint32_t truth = 0;
    float count = 1;        // How many independent observations it is worth.
    bool held_out = false;  // Nothing is fitted to it.
  };

  // `probabilities` go row by row.
  Forecast(std::vector<double> probabilities, std::vector<Row> rows);

  double held_out_loss() const;
  bool is_held_out(std::uint32_t row) const { return rows_[row].held_out; }
  // Adds one hint's part. Its row is not held out.
  void add_lean(const Hint& hint, Lean& lean) const {
    const Row& row = rows_[hint.row];
    const double probability = probabilities_[hint.row * class_count_ + hint.class_index];
    lean.slope += row.count * hint.value * ((row.truth == hint.class_index ? 1 : 0) - probability);
    lean.curvature += row.count * hint.value * hint.value * probability * (1 - probability);
  }
  Trial try_out(std::span<const Hint> hints) const;
  double held_out_gain(std::span<const Hint> hints, double weight) const;
  void apply(std::span<const Hint> hints, double weight);

 private:
  struct Effect;
  Effect effect(std::span<const Hint> hints, double weight, bool held_out) const;
  Effect effect_of_rows(std::span<const Hint> hints, double weight, bool held_out) const;

  std::vector<double> probabilities_;
  std::vector<Row> rows_;
  std::size_t class_count_;
};

}  // namespace probpath
