#include "cli/options/flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

[[noreturn]] void reject(std::string_view flag, std::string_view text, const std::string& wanted) {
  throw InputError({.cause = fmt::format("{} cannot be {}", flag, quote(text)), .remedy = "give " + wanted});
}

// A comma is not taken, since "1,000" could mean two things.
std::optional<double> parse_decimal(std::string_view text) {
  return text.find(',') == std::string_view::npos ? parse_number(text) : std::nullopt;
}

}  // namespace

std::uint64_t parse_whole(std::string_view flag, std::string_view text, std::uint64_t low, std::uint64_t high) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < low || value > high) {
    reject(flag, text, fmt::format("a whole number from {} to {}", low, high));
  }
  return value;
}

double parse_real(std::string_view flag, std::string_view text, double low, double high) {
  const std::optional<double> value = parse_decimal(text);
  if (!value || *value < low || *value > high) reject(flag, text, fmt::format("a number from {} to {}", low, high));
  return *value;
}

std::size_t parse_size(std::string_view flag, std::string_view text) {
  std::string rest = lower_case(text);
  if (rest.ends_with('b')) rest.resize(rest.size() - (rest.ends_with("ib") ? 2 : 1));
  const std::size_t unit = rest.empty() ? std::string_view::npos : std::string_view("kmgt").find(rest.back());
  const int shift = unit == std::string_view::npos ? 0 : 10 * static_cast<int>(unit + 1);
  if (shift != 0) rest.pop_back();
  const double bytes = std::ldexp(parse_decimal(trim(rest)).value_or(0), shift);
  if (bytes < 1 || bytes > 0x1p60 || rest.ends_with('%')) reject(flag, text, "a size such as 640M or 8G");
  return static_cast<std::size_t>(bytes);
}

Flag& Flags::custom(std::string names, std::string value_name, std::string help,
                    std::function<void(const std::string&)> set) {
  return flags_.emplace_back(Flag{std::move(names), std::move(value_name), std::move(help), std::move(set)});
}

Flag& Flags::positional(std::string name, std::string help, std::string& value) {
  return text(std::move(name), "", std::move(help), value).required();
}

Flag& Flags::toggle(std::string names, std::string help, bool& value) {
  return custom(std::move(names), "", std::move(help), [&value](const std::string&) { value = true; });
}

Flag& Flags::text(std::string names, std::string value_name, std::string help, std::string& value) {
  // An empty value is most often a shell variable that was never set.
  const auto set = [names, &value](const std::string& given) {
    if (given.empty()) reject(names, given, "a value that is not empty");
    value = given;
  };
  return custom(std::move(names), std::move(value_name), std::move(help), set).show_default(value);
}

Flag& Flags::texts(std::string names, std::string value_name, std::string help, std::vector<std::string>& values) {
  Flag& flag = custom(std::move(names), std::move(value_name), std::move(help),
                      [&values](const std::string& given) { values.push_back(given); });
  flag.is_repeatable = true;
  return flag;
}

Flag& Flags::real(const std::string& name, std::string value_name, std::string help, double& value, double low,
                  double high) {
  Flag& flag = custom(name, std::move(value_name), std::move(help),
                      [=, &value](const std::string& given) { value = parse_real(name, given, low, high); });
  return value >= low && value <= high ? flag.show_default(fmt::format("{}", value)) : flag;
}

Flag& Flags::one_of(const std::string& name, std::string help, const std::vector<std::string>& words,
                    const std::function<void(std::size_t)>& set) {
  return custom(name, join(words, "|"), std::move(help), [=](const std::string& given) {
    const auto found = std::ranges::find(words, given);
    if (found == words.end()) reject(name, given, "one of " + join(words, ", "));
    set(static_cast<std::size_t>(found - words.begin()));
  });
}

}  // namespace probpath::cli
