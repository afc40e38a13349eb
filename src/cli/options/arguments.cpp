// The only file that includes CLI11, which is slow to compile. It splits the arguments; Flags checks their values.
#include "cli/options/arguments.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <utility>
#include <vector>

#include "probpath/error.hpp"
#include "support/nearest.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

CLI::Option* add_option(CLI::App& app, const Flag& flag) {
  if (flag.is_switch()) return app.add_flag(flag.names)->disable_flag_override();
  CLI::Option* option = app.add_option(flag.names)->allow_extra_args(false);
  return flag.is_positional() ? option : option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

std::string long_name(const Flag& flag) { return std::string(split(flag.names, ',').back()); }

[[noreturn]] void reject_extra(const std::string& argument, const Flags& flags, const std::string& see_help) {
  if (!argument.starts_with('-') || argument == "-") {
    throw InputError({.cause = "there is no place for the argument " + quote(argument),
                      .remedy = "put quotes around a value with blanks, and " + see_help});
  }
  std::vector<std::string> names;
  for (const Flag& flag : flags.all()) {
    if (!flag.is_positional()) names.push_back(long_name(flag));
  }
  const std::string name = argument.substr(0, argument.find('='));
  throw InputError({.cause = "there is no option " + quote(name),
                    .remedy = fmt::format("the nearest is {}; {}", nearest(name, names), see_help)});
}

}  // namespace

bool parse_arguments(std::string_view command, const Flags& flags, std::span<const std::string> arguments) {
  const std::string see_help = fmt::format("see probpath {} --help", command);
  CLI::App app;
  app.allow_extras();
  std::vector<std::pair<const Flag*, const CLI::Option*>> options;
  for (const Flag& flag : flags.all()) options.emplace_back(&flag, add_option(app, flag));
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError({.cause = error.what(), .remedy = see_help});
  }
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") reject_extra(extra, flags, see_help);
  }
  for (const auto& [flag, option] : options) {
    const std::vector<std::string>& values = option->results();
    if (values.empty() && flag->is_required)
      throw InputError({.cause = long_name(*flag) + " is missing", .remedy = see_help});
    if (values.size() > 1 && !flag->is_repeatable && !flag->is_switch()) {
      throw InputError({.cause = long_name(*flag) + " is given more than once", .remedy = see_help});
    }
    for (const std::string& value : values) flag->set(value);
  }
  return true;
}

}  // namespace probpath::cli
