#pragma once

#include <span>
#include <string>
#include <string_view>

namespace probpath {

// The first of the candidates that is fewest edits from `word`, letter case aside. There is at least one candidate.
const std::string& nearest(std::string_view word, std::span<const std::string> candidates);

}  // namespace probpath
