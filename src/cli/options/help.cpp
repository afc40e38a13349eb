#include "cli/options/help.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "support/text.hpp"

namespace probpath::cli {
namespace {

constexpr std::size_t kPageWidth = 100;

// The term, and from `column` on its description, wrapped.
std::string entry(std::string_view term, std::string_view description, std::size_t column) {
  std::string text;
  std::string line = fmt::format("  {}", term);
  const auto break_line = [&] { text += std::exchange(line, "") + '\n'; };
  if (line.size() + 2 > column) break_line();
  for (const std::string_view word : split(description, ' ')) {
    if (line.size() + 1 + word.size() > kPageWidth) break_line();
    line.resize(std::max(line.size() + 1, column), ' ');
    line += word;
  }
  return text + line + '\n';
}

std::string examples(std::string_view lines) {
  while (lines.starts_with('\n')) lines.remove_prefix(1);
  while (lines.ends_with('\n')) lines.remove_suffix(1);
  std::string text = "\nExamples:\n";
  for (const std::string_view line : split(lines, '\n')) text += line.empty() ? "\n" : fmt::format("  {}\n", line);
  return text;
}

std::string with_value(std::string names, const Flag& flag) {
  return flag.value_name.empty() ? std::move(names) : names + ' ' + flag.value_name;
}

}  // namespace

std::string program_help(std::span<const CommandInfo> commands) {
  std::string text =
      "Path probabilities in uncertain graphs, and link classification with them.\n\n"
      "Usage: probpath COMMAND [options]\n"
      "       probpath COMMAND --help\n"
      "       probpath --version\n\nCommands:\n";
  for (const CommandInfo& command : commands) {
    if (!command.is_step()) text += entry(command.name, command.summary, 14);
  }
  return text + examples(
                    "probpath demo\n"
                    "probpath query edges.tsv --pattern 'knows{1,3}' --from ann --top 10\n"
                    "probpath train ratings.csv --bipartite -o ratings.model");
}

std::string command_help(const CommandInfo& command, const Flags& flags) {
  constexpr std::size_t kColumn = 24;
  std::string usage = fmt::format("Usage: probpath {}", command.name);
  std::string entries;
  for (const Flag& flag : flags.all()) {
    const std::vector<std::string_view> names = split(flag.names, ',');
    if (flag.is_required) usage += ' ' + with_value(std::string(names.front()), flag);
    const std::string shown_default =
        flag.shown_default.empty() ? "" : fmt::format(" (default: {})", flag.shown_default);
    entries += entry(with_value(join(std::vector<std::string>(names.begin(), names.end()), ", "), flag),
                     flag.help + shown_default, kColumn);
  }
  entries += entry("-h, --help", "Show this page", kColumn);
  return fmt::format("{}.\n\n{} [options]\n\n{}{}", command.summary, usage, entries, examples(command.examples));
}

}  // namespace probpath::cli
