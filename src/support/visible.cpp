#include "support/visible.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace probpath {
namespace {

unsigned code_point(std::string_view character) {
  const auto first = static_cast<unsigned char>(character[0]);
  unsigned code = character.size() == 1 ? first : first & (0x7FU >> character.size());
  for (const char c : character.substr(1)) code = code << 6 | (static_cast<unsigned char>(c) & 0x3FU);
  return code;
}

std::string visible_character(std::string_view character) {
  const unsigned code = code_point(character);
  const auto within = [&](unsigned low, unsigned high) { return code >= low && code <= high; };
  if (code < 0x20 || code == 0x7F) return fmt::format("\\x{:02x}", code);
  // XML, and so SVG, forbids the last two.
  if (within(0x80, 0x9F) || within(0x2028, 0x202E) || within(0x2066, 0x2069) || within(0xFFFE, 0xFFFF))
    return fmt::format("\\u{:04x}", code);
  return std::string(character);
}

}  // namespace

std::string visible(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view character = first_characters(text.substr(0, utf8_prefix(text.substr(0, 4))), 1);
    shown += character.empty() ? fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]))
                               : visible_character(character);
    text.remove_prefix(character.empty() ? 1 : character.size());
  }
  return shown;
}

std::string_view first_characters(std::string_view text, std::size_t count) {
  std::size_t end = 0;
  for (std::size_t seen = 0; end < text.size(); ++end) {
    const bool starts_one = (static_cast<unsigned char>(text[end]) & 0xC0) != 0x80;
    if (starts_one && seen++ == count) break;
  }
  return text.substr(0, end);
}

std::string dot_line(std::string_view text) {
  constexpr std::size_t kMostBytes = 120;
  const std::string_view shown = text.substr(0, utf8_prefix(text.substr(0, kMostBytes)));
  std::string escaped;
  for (const char c : shown) escaped += c == '&' ? "&amp;" : c == '"' ? "\\\"" : c == '\\' ? "\\\\" : std::string(1, c);
  return shown.size() < text.size() ? escaped + "..." : escaped;
}

}  // namespace probpath
