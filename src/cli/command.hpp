// A command is one file, listed in this folder's CMakeLists.txt:
//
//   class Greet : public Command {
//     void declare(Flags& flags) override { flags.positional("NAME", "Whom to greet", name_); }
//     int run(Console& console) override { ... }
//     std::string name_;
//   };
//   const Registration<Greet> kGreet({.name = "greet", .rank = 90, .summary = "Say hello", .examples = "..."});
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "cli/console.hpp"
#include "cli/options/flags.hpp"
#include "probpath/query.hpp"

namespace probpath::cli {

class Command {
 public:
  virtual ~Command() = default;

  // Every command has --quiet and --help without declaring them.
  virtual void declare(Flags& flags) = 0;
  // Runs on `execution.threads` threads, and returns the exit status. InputError and LimitError end the program with
  // their message and status 2, other exceptions with status 1.
  virtual int run(Console& console) = 0;

  // Set by `declare_execution`. When `run` is called, its callbacks lead to the console.
  Execution execution;
};

struct CommandInfo {
  std::string_view name;
  // Its place in --help: demo 10, query 20, features 30, train 40, predict 50, evaluate 60, tools from 100.
  int rank = 0;
  std::string_view summary;
  // Shown under "Examples:". Whole command lines and # comments, not indented.
  std::string_view examples;
  std::unique_ptr<Command> (*make)() = nullptr;

  // Whether it is a step of another command, as "relational train" is. Only that command's --help lists it.
  bool is_step() const { return name.find(' ') != std::string_view::npos && name.find('-') == std::string_view::npos; }
};

std::vector<CommandInfo>& registered_commands();

template <class T>
struct Registration {
  explicit Registration(CommandInfo info) {
    info.make = []() -> std::unique_ptr<Command> { return std::make_unique<T>(); };
    registered_commands().push_back(info);
  }
};

}  // namespace probpath::cli
