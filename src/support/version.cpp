#include "probpath/version.hpp"

namespace probpath {

std::string_view version() { return PROBPATH_VERSION; }

}  // namespace probpath
