#include "probpath/error.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace probpath {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (lower(c) == lower(b[j]) ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({replaced, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

const std::string& nearest(std::string_view word, std::span<const std::string> candidates) {
  constexpr std::size_t kCompared = 256;
  std::vector<std::size_t> distances;
  for (const std::string_view candidate : candidates) {
    const std::size_t edits = edit_distance(word.substr(0, kCompared), candidate.substr(0, kCompared));
    // A word cut short is nearer than two slips, however much is missing.
    distances.push_back(candidate.starts_with(word) ? std::min<std::size_t>(2 * edits, 3) : 2 * edits);
  }
  return candidates[static_cast<std::size_t>(std::ranges::min_element(distances) - distances.begin())];
}

}  // namespace probpath
