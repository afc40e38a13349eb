// The blanks that come with text from web pages and spreadsheets, and that look like a space or like nothing.
#pragma once

#include <array>
#include <string_view>

#include "io/text.hpp"

namespace probpath {

inline constexpr std::array<std::string_view, 5> kUnicodeBlanks = {"\u00A0", "\u202F", "\u3000", "\u200B", "\uFEFF"};

[[gnu::noinline]] inline std::string_view trim_unicode_blanks(std::string_view text) {
  for (std::size_t size = 0; size != text.size(); text = trim(text)) {
    size = text.size();
    for (const std::string_view blank : kUnicodeBlanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

// Like `trim`, but of those too. Short, so that it costs the fields of ASCII ids next to nothing.
inline std::string_view trim_all_blanks(std::string_view text) {
  text = trim(text);
  return text.empty() || ((text.front() | text.back()) & 0x80) == 0 ? text : trim_unicode_blanks(text);
}

}  // namespace probpath
