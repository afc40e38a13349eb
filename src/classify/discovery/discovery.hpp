#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "classify/discovery/path_census.hpp"
#include "classify/model/model.hpp"

namespace probpath {

// A cheap stand-in for refitting the regression: what one more feature, with one weight, would do to the log loss.

// Says that a row's odds of one class should be multiplied by exp(weight * value). Lists are in the order of the rows.
struct Hint {
  std::uint32_t row = 0;
  std::uint32_t class_index = 0;
  float value = 0;
};

// The first two derivatives of the log likelihood by a weight, at 0.
struct Derivatives {
  double slope = 0;
  double curvature = 0;

  Derivatives& operator+=(const Derivatives& other) {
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
  // Adds one hint's terms to the derivatives. Its row must not be held out.
  void add_derivatives(const Hint& hint, Derivatives& derivatives) const {
    const Row& row = rows_[hint.row];
    const double probability = probabilities_[hint.row * class_count_ + hint.class_index];
    derivatives.slope += row.count * hint.value * ((row.truth == hint.class_index ? 1 : 0) - probability);
    derivatives.curvature += row.count * hint.value * hint.value * probability * (1 - probability);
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

// How many rows discovery needs, judged by the held-out loss of the first `rows`. With that many, any gain that is a
// large enough share of the loss to keep also stands well out from chance.
std::size_t ample_rows(double held_out_loss, std::size_t rows);

// Returns patterns, made of the census's words, that improve on `forecast`; the best first. `forecast` holds what the
// spec's own patterns predict for the census's rows. The new patterns make at most `max_features` features.
std::vector<Pattern> discover_patterns(const FeatureSpec& spec, const PathCensus& census, const Forecast& forecast,
                                       std::size_t max_features);

}  // namespace probpath
