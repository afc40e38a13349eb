#pragma once

#include <string>

#include "classify/model/model.hpp"

namespace probpath {

// The part of a report that shows the probabilities that a learned model gave its edges.
std::string edges_section(const Model& model);

}  // namespace probpath
