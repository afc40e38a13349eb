#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace probpath {

/// Errors and notes name a setting between backquotes, perhaps with a value: "use `paths=walk`, or raise `max_steps`".
enum class Spelling {
  flag,     ///< --paths walk, --max-steps
  keyword,  ///< `paths='walk'`, `max_steps`
};

/// The message with its settings as the command or Python takes them.
std::string spell_settings(std::string_view message, Spelling spelling);

/// A user's text for a message: in quotes, cut short, with control characters made visible.
std::string quote(std::string_view text);

/// For "did you mean": the first candidate that is fewest edits from `word`, letter case aside. There must be one.
const std::string& nearest(std::string_view word, std::span<const std::string> candidates);

/// The base of probpath's exceptions. Thrown as itself for faults of the machine: a full disk, a failing GPU.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What is wrong with some input, and where. Only `cause` is required.
struct Problem {
  std::string file;
  std::uint64_t line = 0;  ///< From 1; 0 when no line is to blame.
  std::string cause;
  std::string remedy;
};

/// A wrong argument, pattern or file. `what()` reads "file:line: cause; remedy".
class InputError : public Error {
 public:
  explicit InputError(const Problem& problem);
};

/// A well-formed request that is refused: it passes a limit, or needs more memory, steps or devices than there are.
class LimitError : public Error {
 public:
  using Error::Error;
};

}  // namespace probpath
