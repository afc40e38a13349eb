#include "io/spellings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>

#include "io/blanks.hpp"
#include "io/text.hpp"

namespace probpath {
namespace {

// Longer numbers, such as ids, may differ and yet round to one double.
constexpr std::ptrdiff_t kExactDigits = 15;

bool is_whole(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

std::string_view without_sign(std::string_view text) { return text.substr(text.starts_with('-') ? 1 : 0); }

// "5.00" is "5". Any other text stays.
std::string_view without_zero_decimals(std::string_view text) {
  const std::size_t point = text.find_last_not_of('0');
  const bool has_some = point != std::string_view::npos && point + 1 < text.size() && text[point] == '.';
  return has_some && is_whole(without_sign(text.substr(0, point))) ? text.substr(0, point) : text;
}

bool is_zero_padded(std::string_view digits) { return digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]); }

unsigned lower_letter(unsigned code) {
  const auto within = [&](unsigned first, unsigned last) { return code >= first && code <= last; };
  if ((within(0xC0, 0xDE) && code != 0xD7) || within(0x391, 0x3AB) || within(0x410, 0x42F)) return code + 0x20;
  if (within(0x400, 0x40F)) return code + 0x50;
  if (within(0x100, 0x137) || within(0x14A, 0x177)) return code | 1U;
  if (within(0x139, 0x148) || within(0x179, 0x17E)) return code + (code & 1U);
  return code;
}

std::string without_case_and_blanks(std::string_view value) {
  std::string text = fold_case(value);
  for (const std::string_view blank : kUnicodeBlanks) {
    for (std::size_t at = text.find(blank); at != std::string::npos; at = text.find(blank, at)) {
      text.erase(at, blank.size());
    }
  }
  std::erase_if(text, [](char c) { return is_blank(c) || c == '\n'; });
  return text;
}

}  // namespace

std::string fold_case(std::string_view text) {
  std::string folded = lower_case(text);
  for (std::size_t at = 0; at + 1 < folded.size(); ++at) {
    const unsigned lead = static_cast<unsigned char>(folded[at]);
    if ((lead & 0xE0U) != 0xC0) continue;
    const unsigned code = lower_letter((lead & 0x1FU) << 6U | (static_cast<unsigned char>(folded[at + 1]) & 0x3FU));
    folded[at] = static_cast<char>(0xC0U | code >> 6U);
    folded[at + 1] = static_cast<char>(0x80U | (code & 0x3FU));
  }
  return folded;
}

std::string sure_spelling(std::string_view value, Holds holds) {
  if (holds == Holds::ids || holds == Holds::likely_ids || is_zero_padded(without_sign(value)) ||
      has_doubtful_comma(value)) {
    return std::string(value);
  }
  if (holds == Holds::measures && std::ranges::count_if(value, is_digit) <= kExactDigits) {
    if (const std::optional<double> number = parse_number(value)) return fmt::format("{}", *number);
  }
  return std::string(without_zero_decimals(value));
}

std::string loose_spelling(std::string_view value, Holds holds) {
  if (holds == Holds::ids) return std::string(value);
  const std::string text = without_case_and_blanks(value);
  std::string_view digits = without_zero_decimals(text);
  while (is_zero_padded(digits)) digits.remove_prefix(1);
  if (is_whole(without_sign(digits)) && digits != "-0") return std::string(digits);
  const std::optional<double> number = parse_number(text);
  return number ? fmt::format("{}", *number) : text;
}

bool is_unknown_cell(std::string_view text) {
  constexpr std::array<std::string_view, 12> kSpellings = {"",    "?",    "NA",   "N/A", "n/a",  "NaN",
                                                           "nan", "null", "NULL", "\\N", "<NA>", "#N/A"};
  return text.size() <= 4 && std::ranges::count(kSpellings, text) != 0;
}

std::string describe_unknown_node(std::string_view name) {
  return fmt::format("{} is read as one node; if it stands for a missing value, remove its rows", quote(name));
}

std::optional<std::string> describe_alike(std::span<const std::string> names, std::string_view things) {
  if (names.size() > kMostComparedNames) return std::nullopt;
  std::map<std::string, std::string_view> spellings;
  for (const std::string_view name : names) {
    // Other programs take the end of a line for a comment, and pandas writes ids as "2.0" beside a gap.
    const std::string_view stem = without_zero_decimals(name.substr(0, name.find(" # ")));
    // As symbols, "a" and "A" differ.
    std::string loose = stem.size() == 1 ? std::string(stem) : without_case_and_blanks(stem);
    if (loose.size() > 1 && loose.ends_with('.')) loose.pop_back();
    const auto [first, is_new] = spellings.try_emplace(std::move(loose), name);
    if (is_new) continue;
    return fmt::format("{} and {} are two {}; if they are one, spell them alike", quote(first->second), quote(name),
                       things);
  }
  return std::nullopt;
}

}  // namespace probpath
