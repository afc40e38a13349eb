#pragma once

#include <string>

#include "report/report.hpp"

namespace probpath {

// The part of a report that shows a regression's patterns: their weights, and how much each moved the predictions.
// It searches the pairs again.
std::string weights_section(const ScoredLinks& evaluation, const Execution& execution);

}  // namespace probpath
