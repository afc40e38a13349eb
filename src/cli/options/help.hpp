#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace probpath::cli {

std::string program_help(std::span<const CommandInfo> commands);
std::string command_help(const CommandInfo& command, const Flags& flags);

}  // namespace probpath::cli
