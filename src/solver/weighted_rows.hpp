// One pass over a regression's rows, which gives its gradient or a product with its Hessian.
#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <functional>
#include <span>

#include "solver/feature_matrix.hpp"
#include "solver/trust_region.hpp"

namespace probpath {

inline constexpr int kMostBlockRows = 128;

// How many rows stay in the cache between a product with them and one with their transpose.
std::size_t block_rows(const FeatureMatrix& features);

// Block b has the rows from starts[b] to starts[b + 1]. `weigh(b, values)` turns their products with `vector` into
// weights. Returns the sum of what it returns, and the sum of all rows times their weights. Sums are in single
// precision within a block, and blocks add up in a fixed order in double precision, so no result depends on the number
// of threads.
Objective::Slope weigh_rows(const FeatureMatrix& features, std::span<const std::size_t> starts,
                            const Eigen::VectorXd& vector,
                            const std::function<double(std::size_t, Eigen::Map<Eigen::ArrayXf>)>& weigh);

}  // namespace probpath
