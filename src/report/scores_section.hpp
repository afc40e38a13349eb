#pragma once

#include <string>

#include "report/report.hpp"

namespace probpath {

// The part of a report that sets the model's scores beside those of trivial baselines.
std::string scores_section(const ScoredLinks& evaluation);

}  // namespace probpath
