// A command is one file in commands/, with a class and its Registration. It includes only public headers of the
// library.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cli/console.hpp"
#include "cli/options/flags.hpp"
#include "probpath/execution.hpp"
#include "probpath/output.hpp"

namespace probpath::cli {

class Command {
 public:
  virtual ~Command() = default;

  // Every command has --quiet and --help without declaring them. `flags` lasts until `run` has returned.
  virtual void declare(Flags& flags) = 0;
  // Runs on `execution.threads` threads, and returns the exit status. InputError and LimitError end the program with
  // their message and status 2, other exceptions with status 1.
  virtual int run(const Flags& flags) = 0;

  // Standard output if the path is empty.
  OutputFile open(const std::string& path, Content content) {
    return {path, {content, inputs, [this] { console.clear(); }}};
  }

  Console console;
  Execution execution{.on_progress = [this](double share) { console.progress(share); },
                      .on_note = [this](std::string_view text) { console.note(text); }};
  std::vector<std::string> inputs;  // The files that it reads.
};

struct CommandInfo {
  // That of a step, such as "relational train", starts with that of its command.
  std::string_view name;
  // Its place in --help: demo 10, query 20, features 30, train 40, predict 50, evaluate 60, tools from 100.
  int rank = 0;
  std::string_view summary;
  // Shown under "Examples:". Whole command lines and # comments, not indented.
  std::string_view examples;
  std::unique_ptr<Command> (*make)() = nullptr;
};

std::vector<CommandInfo>& registered_commands();

// T is void for a command that only has steps, which must rank after it.
template <class T>
struct Registration {
  explicit Registration(CommandInfo info) {
    if constexpr (!std::is_void_v<T>) info.make = []() -> std::unique_ptr<Command> { return std::make_unique<T>(); };
    registered_commands().push_back(info);
  }
};

}  // namespace probpath::cli
