// The project's parsers, as libFuzzer and the seeded tests feed them.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "probpath/error.hpp"

namespace probpath::fuzz {

struct Parser {
  // Good inputs to mutate.
  std::vector<std::string> (*seeds)();
  // Reads the input and uses the result. Any exception but InputError and LimitError is a finding.
  void (*use)(std::string_view input);

  bool accepts(std::string_view input) const;
};

extern const Parser patterns;
extern const Parser tables;
extern const Parser stored_files;

inline bool Parser::accepts(std::string_view input) const {
  try {
    use(input);
    return true;
  } catch (const InputError&) {
    return false;
  } catch (const LimitError&) {
    return false;
  }
}

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

inline bool is_probability(double value) { return value >= 0 && value <= 1; }

}  // namespace probpath::fuzz
