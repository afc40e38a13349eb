#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "probpath/pattern.hpp"

namespace probpath {

inline constexpr std::size_t kMaxPatternBytes = 65536;
inline constexpr std::uint32_t kMaxNesting = 100;
inline constexpr std::uint32_t kMaxRepeat = 1000;
inline constexpr std::uint32_t kUnbounded = 0xFFFFFFFFU;

struct Syntax {
  enum class Kind : std::uint8_t { label, any, class_label, inverse, sequence, choice, repeat };

  Kind kind = Kind::label;
  std::size_t position = 0;  // Of its first byte in the pattern's text.
  std::string label;
  std::uint32_t least = 0;
  std::uint32_t most = 0;
  std::vector<Syntax> parts;

  static const Syntax& of(const Pattern& pattern) { return *pattern.syntax_; }

  // Calls `visit` on this node and all below it, in the order of the text.
  template <class Visit>
  void walk(const Visit& visit) const {
    visit(*this);
    for (const Syntax& part : parts) part.walk(visit);
  }
};

// Throws InputError.
Syntax parse_pattern(std::string_view text);

// The label as a pattern spells it: in quotes if it needs them.
std::string spell_label(std::string_view label);

// Throws an InputError that shows the text with a caret under the byte at `position`.
[[noreturn]] void fail_at(std::string_view text, std::size_t position, std::string_view message);

}  // namespace probpath
