// How a command declares its arguments, without knowing the library that parses them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace probpath::cli {

struct Flag {
  std::string names;       // "--worlds", "-o,--output", or "GRAPH" for a positional argument.
  std::string value_name;  // "N". Empty for a switch or a positional argument.
  std::string help;
  // Called with each value given. Throws InputError.
  std::function<void(const std::string&)> set;
  std::string shown_default;
  bool is_required = false;
  bool is_repeatable = false;

  bool is_positional() const { return !names.starts_with('-'); }
  bool is_switch() const { return !is_positional() && value_name.empty(); }

  Flag& required() {
    is_required = true;
    return *this;
  }
  Flag& show_default(std::string text) {
    shown_default = std::move(text);
    return *this;
  }
};

// These throw InputError, naming `flag`. Whole numbers are decimal: "010" is ten.
std::uint64_t parse_whole(std::string_view flag, std::string_view text, std::uint64_t low, std::uint64_t high);
double parse_real(std::string_view flag, std::string_view text, double low, double high);
// "8G", "1.5GiB", "640M": powers of 1,024.
std::size_t parse_size(std::string_view flag, std::string_view text);

// Each method binds a flag to a variable, which must outlive the parsing. Its value now is the default that --help
// shows, if it is one that could be typed.
class Flags {
 public:
  // Required.
  Flag& positional(std::string name, std::string help, std::string& value);
  Flag& toggle(std::string names, std::string help, bool& value);
  Flag& text(std::string names, std::string value_name, std::string help, std::string& value);
  // May be given many times.
  Flag& texts(std::string names, std::string value_name, std::string help, std::vector<std::string>& values);
  Flag& real(const std::string& name, std::string value_name, std::string help, double& value, double low, double high);
  Flag& custom(std::string names, std::string value_name, std::string help,
               std::function<void(const std::string&)> set);

  template <std::integral T>
  Flag& whole(const std::string& name, std::string value_name, std::string help, T& value, std::type_identity_t<T> low,
              std::type_identity_t<T> high = std::numeric_limits<T>::max()) {
    Flag& flag = custom(name, std::move(value_name), std::move(help), [=, &value](const std::string& text) {
      value = static_cast<T>(parse_whole(name, text, low, high));
    });
    return value >= low ? flag.show_default(std::to_string(value)) : flag;
  }

  template <class T>
  Flag& choice(const std::string& name, std::string help, T& value,
               const std::vector<std::pair<std::string, std::type_identity_t<T>>>& choices) {
    std::vector<std::string> words;
    std::string current;
    for (const auto& [word, meaning] : choices) {
      words.push_back(word);
      if (meaning == value) current = word;
    }
    const auto set = [choices, &value](std::size_t index) { value = choices[index].second; };
    return one_of(name, std::move(help), words, set).show_default(current);
  }

  const std::deque<Flag>& all() const { return flags_; }

 private:
  Flag& one_of(const std::string& name, std::string help, const std::vector<std::string>& words,
               const std::function<void(std::size_t)>& set);

  std::deque<Flag> flags_;
};

}  // namespace probpath::cli
