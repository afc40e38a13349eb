#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/options/flags.hpp"

namespace probpath::cli {

// Sets the flags' variables from the arguments after a command's name. Returns false, setting none, if they ask for
// help. Throws InputError for a wrong call.
bool parse_arguments(std::string_view command, const Flags& flags, std::span<const std::string> arguments);

}  // namespace probpath::cli
