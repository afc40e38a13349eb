#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <new>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include "cli/command.hpp"
#include "cli/options/arguments.hpp"
#include "cli/options/help.hpp"
#include "io/write/output_file.hpp"
#include "probpath/error.hpp"
#include "probpath/version.hpp"
#include "support/nearest.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace probpath::cli {

std::vector<CommandInfo>& registered_commands() {
  static std::vector<CommandInfo> commands;
  return commands;
}

namespace {

constexpr int kFailed = 1;
constexpr int kRefused = 2;

void end_on_signal(int signal) {
  remove_drafts();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void handle_signals() {
  // One that is ignored already, as under nohup, stays so.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, end_on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  // These become errors of `write`.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

const CommandInfo& find_command(const std::string& name) {
  std::vector<std::string> names;
  for (const CommandInfo& command : registered_commands()) {
    if (command.name == name) return command;
    names.emplace_back(command.name);
  }
  throw InputError({.cause = "there is no command " + quote(name),
                    .remedy = name.starts_with('-')
                                  ? "the command comes before its options; see probpath --help"
                                  : fmt::format("did you mean {}? See probpath --help", nearest(name, names))});
}

int run_command(const CommandInfo& info, std::span<const std::string> arguments) {
  const std::unique_ptr<Command> command = info.make();
  Flags flags;
  bool quiet = false;
  command->declare(flags);
  flags.toggle("-q,--quiet", "Print no notes, warnings or progress", quiet);
  if (!parse_arguments(info.name, flags, arguments)) {
    fmt::print("{}", command_help(info, flags));
    return 0;
  }
  Console console(quiet);
  command->execution.on_note = [&](std::string_view text) { console.note(text); };
  command->execution.on_progress = [&](double share) { console.progress(share); };
  int status = 0;
  with_threads(command->execution.threads, [&] { status = command->run(console); });
  return status;
}

// A command may have a second form with flags of its own, such as "features --model". The flag's value is that form's
// positional argument.
int run_form(const std::string& name, std::vector<std::string> arguments) {
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    const std::size_t equals = argument->find('=');
    const auto form =
        std::ranges::find(registered_commands(), name + ' ' + argument->substr(0, equals), &CommandInfo::name);
    if (form == registered_commands().end()) continue;
    if (equals == std::string::npos) {
      arguments.erase(argument);
    } else {
      argument->erase(0, equals + 1);
    }
    return run_command(*form, arguments);
  }
  return run_command(find_command(name), arguments);
}

// Takes the command's name off the arguments. That of a step, such as "relational train", is two of them.
const CommandInfo& take_command(std::span<const std::string>& arguments) {
  const auto is_step = [&](const CommandInfo& command) {
    return command.is_step() && command.name.starts_with(arguments[0] + ' ');
  };
  const bool has_step =
      arguments.size() > 1 && !arguments[1].starts_with('-') && std::ranges::any_of(registered_commands(), is_step);
  const std::span<const std::string> words = arguments.first(has_step ? 2 : 1);
  arguments = arguments.subspan(words.size());
  return find_command(join(words, " "));
}

int dispatch(std::span<const std::string> arguments) {
  std::ranges::sort(registered_commands(), {}, [](const CommandInfo& info) { return std::pair(info.rank, info.name); });
  if (arguments.empty()) {
    std::fputs(program_help(registered_commands()).c_str(), stderr);
    return kRefused;
  }
  const std::string& first = arguments[0];
  if (first == "--version") {
    fmt::print("probpath {}\n", version());
  } else if (first != "help" && first != "--help" && first != "-h") {
    const std::string name(take_command(arguments).name);
    return run_form(name, {arguments.begin(), arguments.end()});
  } else if (arguments.size() > 1) {
    arguments = arguments.subspan(1);
    return run_command(take_command(arguments), std::vector<std::string>{"--help"});
  } else {
    fmt::print("{}", program_help(registered_commands()));
  }
  return 0;
}

int report(const char* message, int status) {
  std::fprintf(stderr, "probpath: %s\n", spell_settings(message, Spelling::flag).c_str());
  return status;
}

int run_program(int argc, char** argv) {
  try {
    handle_signals();
    const int status = dispatch(std::vector<std::string>(argv + 1, argv + argc));
    if (std::fflush(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write standard output");
    return status;
  } catch (const InputError& error) {
    return report(error.what(), kRefused);
  } catch (const LimitError& error) {
    return report(error.what(), kRefused);
  } catch (const ClosedPipe&) {
    return kFailed;
  } catch (const std::system_error& error) {
    return error.code() == std::errc::broken_pipe ? kFailed : report(error.what(), kFailed);
  } catch (const std::bad_alloc&) {
    return report("out of memory; if the machine has less to spare than it seems to, set --memory", kFailed);
  } catch (const std::exception& error) {
    return report(error.what(), kFailed);
  }
}

}  // namespace
}  // namespace probpath::cli

int main(int argc, char** argv) { return probpath::cli::run_program(argc, argv); }
