#pragma once

#include <string>

#include "classify/model/classes.hpp"

namespace probpath {

// The part of a report that sets the probabilities given beside how often they came true.
std::string calibration_section(const Classes& classes, const Links& links, const Predictions& predictions);

}  // namespace probpath
