#include "support/text.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace probpath {
namespace {

bool is_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

double parse_plain(std::string_view text, char point) {
  double value = 0;
  const fast_float::parse_options options(fast_float::chars_format::general, point);
  const auto [end, error] = fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value, options);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return NAN;
  return value + 0.0;  // Makes -0 into 0.
}

}  // namespace

std::string_view trim_unicode_blanks(std::string_view text) {
  for (std::size_t size = 0; size != text.size(); text = trim(text)) {
    size = text.size();
    for (const std::string_view blank : kUnicodeBlanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

std::size_t utf8_prefix(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size()) {
    utf8proc_int32_t code = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text[at]), std::ssize(text.substr(at)), &code);
    if (code <= 0) break;
    at += length;
  }
  return at;
}

double number_or_nan(std::string_view text) {
  if (const double plain = parse_plain(text, '.'); !std::isnan(plain)) return plain;
  const bool percent = text.ends_with('%');
  if (percent) text = trim_all_blanks(text.substr(0, text.size() - 1));
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const double value = parse_plain(text, text.find(',') == std::string_view::npos ? '.' : ',');
  return percent ? value / 100 : value;
}

bool has_doubtful_comma(std::string_view number) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number.size() == comma + 4 && number[0] != '0' && is_digit(number.back());
}

bool is_missing_value(std::string_view text) {
  constexpr std::array<std::string_view, 20> kSpellings = {
      "",  "na", "n/a", "nan", "-nan", "null", "none",     "inf",       "+inf",   "-inf",
      "?", "-",  ".",   "\\n", "<na>", "#n/a", "infinity", "-infinity", "#name?", "missing"};
  return (text.starts_with('#') && text.ends_with('!')) || std::ranges::count(kSpellings, lower_case(text)) != 0;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kShown = 100;
  std::size_t end = std::min(text.size(), kShown);
  while (end < text.size() && end > 0 && is_continuation(text[end])) --end;
  std::string shown = "'";
  for (const char c : text.substr(0, end)) {
    const auto byte = static_cast<unsigned char>(c);
    shown += c == '\t' ? "\\t" : byte < 0x20 || byte == 0x7F ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return shown + (end < text.size() ? "...'" : "'");
}

std::string with_commas(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  const std::string digits = with_commas(count);
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", digits, noun) : fmt::format("{} {}", digits, plural);
}

}  // namespace probpath
