#pragma once

#include <string_view>

namespace probpath {

/// The library's version, such as "0.1.0".
std::string_view version();

}  // namespace probpath
