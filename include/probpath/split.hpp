#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "probpath/tables.hpp"

namespace probpath {

/// All the files of a split are open at once.
inline constexpr std::uint32_t kMostFolds = 100;

struct SplitOptions {
  std::uint32_t folds = 5;
  std::uint64_t seed = 0;
  bool directed = false;  ///< Whether "a b" and "b a" may fall in different folds.
  /// If not empty, a column with a fold for each of its values, in place of random folds.
  std::string by;
  std::size_t memory = 0;  ///< As in ReadOptions.
  std::function<void(std::string_view)> on_note;
};

/// Writes "train-FOLD" and "test-FOLD" for each fold into `folder`, which is made if need be. Each has the table's
/// header and some of its rows, in order, and as typed but for formulas. No file is replaced until all have been
/// written. Then the folds of an earlier split into that folder are removed.
void split_table(const std::string& table, const std::string& folder, const SplitOptions& options = {});

/// The random fold, from 0, in which `split_table` would put each of these links. `options.by` plays no part.
std::vector<std::uint32_t> assign_folds(const Links& links, const SplitOptions& options = {});

}  // namespace probpath
