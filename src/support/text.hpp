// Small pieces of text handling that the readers share.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "probpath/error.hpp"

namespace probpath {

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// They come with text from web pages and spreadsheets, and look like a space or like nothing.
inline constexpr std::array<std::string_view, 5> kUnicodeBlanks = {"\u00A0", "\u202F", "\u3000", "\u200B", "\uFEFF"};
std::string_view trim_unicode_blanks(std::string_view text);
// Like `trim`, but of those too. Short, so that it costs the fields of ASCII ids next to nothing.
inline std::string_view trim_all_blanks(std::string_view text) {
  text = trim(text);
  return text.empty() || ((text.front() | text.back()) & 0x80) == 0 ? text : trim_unicode_blanks(text);
}

inline bool is_whole(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

// Of ASCII letters only.
std::string lower_case(std::string_view text);
inline bool is_same_but_for_case(std::string_view one, std::string_view other) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(one, other, {}, lower, lower);
}

std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);

// The length of the longest start of `text` that is UTF-8 and holds no NUL.
std::size_t utf8_prefix(std::string_view text);

// A finite number as people write it: "0.35", "+3.5e-1", "0,35", "35%".
double number_or_nan(std::string_view text);
// Inline, since an optional returned from a call goes through memory, which cost more than the parsing.
inline std::optional<double> parse_number(std::string_view text) {
  const double value = number_or_nan(text);
  return std::isnan(value) ? std::nullopt : std::optional(value);
}
inline bool is_number(std::string_view text) { return !std::isnan(number_or_nan(text)); }
// Whether the comma of a number may as well group thousands, as in "1,250".
bool has_doubtful_comma(std::string_view number);
// "NA", "nan", "#DIV/0!" and the like: what programs write where a number is missing.
bool is_missing_value(std::string_view text);

// "12,000".
std::string with_commas(std::uint64_t count);
// "1 edge", "12,000 edges".
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

}  // namespace probpath
