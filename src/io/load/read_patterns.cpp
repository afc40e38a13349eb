#include <fmt/core.h>

#include <map>

#include "io/text/line_reader.hpp"
#include "probpath/error.hpp"
#include "probpath/pattern.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

// The place of the first `wanted` that is not inside a quoted label.
std::size_t find_unquoted(std::string_view line, char wanted) {
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (quoted && line[at] == '\\') {
      ++at;
    } else if (line[at] == '"') {
      quoted = !quoted;
    } else if (!quoted && line[at] == wanted) {
      return at;
    }
  }
  return std::string_view::npos;
}

// A line with no name is named by its pattern.
Pattern parse_line(std::string_view line) {
  const std::size_t equals = find_unquoted(line, '=');
  if (equals == std::string_view::npos) return Pattern(line);
  const std::string_view name = trim(line.substr(0, equals));
  if (name.empty()) throw InputError({.cause = "there is no name before the =", .remedy = "write name = pattern"});
  return Pattern(trim(line.substr(equals + 1)), std::string(name));
}

}  // namespace

std::vector<Pattern> read_patterns(const std::string& path) {
  LineReader lines(path);
  std::vector<Pattern> patterns;
  std::map<std::string, std::uint64_t> lines_by_name;
  for (std::string_view line; lines.next(line);) {
    line = trim(line.substr(0, find_unquoted(line, '#')));
    if (line.empty()) continue;
    try {
      patterns.push_back(parse_line(line));
    } catch (const InputError& error) {
      throw InputError({.file = lines.name(), .line = lines.number(), .cause = error.what()});
    } catch (const LimitError& error) {
      throw LimitError(fmt::format("{}:{}: {}", lines.name(), lines.number(), error.what()));
    }
    const auto [earlier, is_new] = lines_by_name.emplace(patterns.back().name(), lines.number());
    if (!is_new) {
      throw InputError({.file = lines.name(),
                        .line = lines.number(),
                        .cause = fmt::format("the name {} is taken by line {}", quote(earlier->first), earlier->second),
                        .remedy = "give each pattern its own"});
    }
  }
  if (patterns.empty()) {
    throw InputError(
        {.file = lines.name(), .cause = "it holds no patterns", .remedy = "write lines of name = pattern"});
  }
  return patterns;
}

}  // namespace probpath
