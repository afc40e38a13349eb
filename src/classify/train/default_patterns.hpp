#pragma once

#include <span>
#include <vector>

#include "classify/model/classes.hpp"
#include "classify/model/observation.hpp"

namespace probpath {

// Patterns for users who give none. `base` has the links' nodes and the user's own edges. `one_sided` says that a node
// may be both a source and a target.
std::vector<Pattern> default_patterns(const Graph& base, std::span<const Observation> links, bool one_sided,
                                      const Execution& execution);

}  // namespace probpath
