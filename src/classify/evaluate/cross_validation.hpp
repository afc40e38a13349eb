#pragma once

#include <cstdint>
#include <vector>

#include "probpath/classifier.hpp"

namespace probpath {

// The scores on each fold of a model that has seen only the others: its classes, bins, patterns and settings all come
// from them. The folds are those that `split_table` makes with the seed `options.query.seed`.
std::vector<Scores> cross_validate(const Links& links, std::uint32_t folds, const TrainOptions& options,
                                   const Execution& execution);

}  // namespace probpath
