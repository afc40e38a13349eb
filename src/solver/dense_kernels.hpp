// The inner loops of features and regressions, on the widest vectors that the processor has. The order of additions is
// fixed and none is fused with a product, so every instruction set gives the same bits.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "solver/feature_matrix.hpp"

namespace probpath {

// Single precision, with zeros up to the stride of a matrix that has a column for each value.
std::vector<float> padded(std::span<const double> values);

// products[i] = row `first + i` times `vector`, which is padded.
void multiply_rows(const FeatureMatrix& matrix, std::size_t first, std::span<const float> vector,
                   std::span<float> products);

// sum += weights[i] * row `first + i`, for each i. `sum` is padded.
void add_rows(const FeatureMatrix& matrix, std::size_t first, std::span<const float> weights, std::span<float> sum);

// sum += x x' for each of the first `count` rows x, in the `kLanes` rows of `sum` from `band` on, which is a multiple
// of that. Only the cells up to the diagonal are wanted. `sum` has a row and a column for each place in the stride.
void add_outer_products(const FeatureMatrix& matrix, std::size_t count, std::size_t band, FeatureMatrix& sum);

// logs[i] = float(std::log(values[i])), to the last bit. The values are positive and finite.
void take_logs(std::span<const double> values, std::span<float> logs);

}  // namespace probpath
