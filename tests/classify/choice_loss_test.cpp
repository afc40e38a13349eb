#include "solver/regression.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace probpath {
namespace {

// Each run chooses one of 40 by a known softmax. Negatives with a high first feature are then sampled five times as
// often.
TEST(ChoiceLoss, RecoversPlantedWeightsFromABiasedSample) {
  constexpr std::size_t kRuns = 3000;
  constexpr std::size_t kOptions = 40;
  std::mt19937 random(1);
  const auto uniform = [&] { return static_cast<float>(random() % 1000) / 1000; };
  std::vector<std::array<float, 3>> rows;
  std::vector<std::size_t> starts{0};
  std::vector<float> offsets;
  for (std::size_t run = 0; run < kRuns; ++run) {
    std::vector<std::array<float, 3>> options(kOptions);
    std::vector<double> passed;
    for (auto& option : options) {
      option = {1, uniform(), uniform()};
      passed.push_back((passed.empty() ? 0 : passed.back()) + std::exp(3 * option[1] - 2 * option[2]));
    }
    std::swap(options[0], options[std::ranges::lower_bound(passed, uniform() * passed.back()) - passed.begin()]);
    for (std::size_t index = 0; index < kOptions; ++index) {
      const float chance = options[index][1] > 0.5 ? 0.5F : 0.1F;
      if (index != 0 && uniform() >= chance) continue;
      rows.push_back(options[index]);
      offsets.push_back(-std::log(chance));
    }
    starts.push_back(rows.size());
  }
  FeatureMatrix features(rows.size(), 3);
  for (std::size_t row = 0; row < rows.size(); ++row) std::ranges::copy(rows[row], features.row(row).begin());
  const std::vector<double> weights = fit_choices({std::move(features), starts, offsets}, 100);
  // Three standard errors.
  EXPECT_NEAR(weights[1], 3, 0.27);
  EXPECT_NEAR(weights[2], -2, 0.22);
  double expected_links = 0;
  for (std::size_t option = 0; option < 1000 * kOptions; ++option) {
    expected_links += 1 / (1 + std::exp(-weights[0] - weights[1] * uniform() - weights[2] * uniform()));
  }
  EXPECT_NEAR(expected_links / 1000, 1, 0.05);
}

}  // namespace
}  // namespace probpath
