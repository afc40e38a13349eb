// Dealing rows into folds, for cross-validation.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace probpath {

// The key of a row with these ends. Their order matters only if `directed`.
std::uint64_t pair_key(std::string_view source, std::string_view target, bool directed = false);

// The fold of each row, from 0. Rows with the same key share a fold, and no row's fold depends on the order of the
// rows. Sizes differ by at most the number of rows with one key. Throws InputError if there are fewer keys than folds.
std::vector<std::uint32_t> random_folds(std::span<const std::uint64_t> keys, std::uint32_t folds, std::uint64_t seed);

}  // namespace probpath
