#include "solver/dense_kernels.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <random>

namespace probpath {
namespace {

template <class Check>
void on_each_instruction_set(const Check& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

// The sizes leave a remainder in each of the kernels' loops.
TEST(DenseKernels, GiveThePlainSumsAndTheSameBitsOnEachInstructionSet) {
  constexpr std::size_t kRows = 71;
  constexpr std::size_t kColumns = 109;
  constexpr std::size_t kBand = 16;
  std::mt19937 random(5);
  std::uniform_real_distribution<float> uniform(-1, 1);
  FeatureMatrix matrix(kRows, kColumns);
  std::vector<float> vector(matrix.stride());
  std::vector<float> weights(kRows);
  for (std::size_t column = 0; column < kColumns; ++column) vector[column] = uniform(random);
  std::vector<double> plain(kRows + matrix.stride() + kBand);
  for (std::size_t row = 0; row < kRows; ++row) {
    weights[row] = uniform(random);
    const std::span<float> cells = matrix.row(row);
    for (float& cell : cells) cell = uniform(random);
    for (std::size_t column = 0; column < kColumns; ++column) {
      plain[row] += cells[column] * vector[column];
      plain[kRows + column] += cells[column] * weights[row];
      if (column < kBand) plain[kRows + matrix.stride() + column] += cells[column] * cells[kBand + 3];
    }
  }

  std::vector<float> first;
  on_each_instruction_set([&] {
    std::vector<float> sums(kRows + matrix.stride());
    multiply_rows(matrix, 0, vector, std::span(sums).first(kRows));
    add_rows(matrix, 0, weights, std::span(sums).subspan(kRows));
    FeatureMatrix outer(matrix.stride(), matrix.stride());
    for (std::size_t row = 0; row < outer.rows(); ++row) std::ranges::fill(outer.row(row), 0);
    add_outer_products(matrix, kRows, kBand, outer);
    sums.insert(sums.end(), outer.row(kBand + 3).begin(), outer.row(kBand + 3).begin() + kBand);
    for (std::size_t nth = 0; nth < sums.size(); ++nth) ASSERT_NEAR(sums[nth], plain[nth], 1e-4) << nth;
    if (first.empty()) first = sums;
    EXPECT_EQ(sums, first);
  });
}

// Stored weights rest on these. Half of the logarithms lie midway between two floats, where rounding is least sure.
TEST(DenseKernels, TakeTheLibrarysLogarithmsToTheLastBit) {
  std::mt19937 random(6);
  std::uniform_real_distribution<float> uniform(-9, 9);
  std::vector<double> values{1};
  for (int nth = 0; nth < 2000; ++nth) {
    const float log = uniform(random);
    values.push_back(std::exp(nth < 1000 ? log * 1.1 : (double{log} + std::nextafter(log, 10.0F)) / 2));
  }
  on_each_instruction_set([&] {
    std::vector<float> logs(values.size());
    take_logs(values, logs);
    for (std::size_t nth = 0; nth < logs.size(); ++nth) ASSERT_EQ(logs[nth], static_cast<float>(std::log(values[nth])));
  });
}

}  // namespace
}  // namespace probpath
