#include "solver/weighted_rows.hpp"

#include <algorithm>
#include <vector>

#include "solver/dense_kernels.hpp"
#include "support/parallel.hpp"

namespace probpath {

std::size_t block_rows(const FeatureMatrix& features) {
  constexpr std::size_t kCachedBytes = std::size_t{20} << 10;
  return std::clamp<std::size_t>(kCachedBytes / FeatureMatrix::row_bytes(features.columns()) / 16 * 16, 16,
                                 kMostBlockRows);
}

Objective::Slope weigh_rows(const FeatureMatrix& features, std::span<const std::size_t> starts,
                            const Eigen::VectorXd& vector,
                            const std::function<double(std::size_t, Eigen::Map<Eigen::ArrayXf>)>& weigh) {
  constexpr std::size_t kTaskBlocks = 64;
  const std::vector<float> narrow = padded({vector.data(), features.columns()});
  const std::size_t blocks = starts.size() - 1;
  std::vector<Objective::Slope> parts((blocks + kTaskBlocks - 1) / kTaskBlocks);
  parallel_for(blocks, kTaskBlocks, [&](std::size_t begin, std::size_t end) {
    Objective::Slope part{.gradient = Eigen::VectorXd::Zero(vector.size())};
    std::vector<float> sum(narrow.size());
    // Eigen rounds its exponential differently before the first aligned place, so the alignment must not vary.
    LargeVector<float> values;
    for (std::size_t block = begin; block < end; ++block) {
      values.resize(starts[block + 1] - starts[block]);
      multiply_rows(features, starts[block], narrow, values);
      part.value += weigh(block, {values.data(), static_cast<Eigen::Index>(values.size())});
      std::ranges::fill(sum, 0);
      add_rows(features, starts[block], values, sum);
      part.gradient += Eigen::Map<const Eigen::VectorXf>(sum.data(), vector.size()).cast<double>();
    }
    parts[begin / kTaskBlocks] = std::move(part);
  });
  Objective::Slope total{.gradient = Eigen::VectorXd::Zero(vector.size())};
  for (const Objective::Slope& part : parts) {
    total.value += part.value;
    total.gradient += part.gradient;
  }
  return total;
}

}  // namespace probpath
