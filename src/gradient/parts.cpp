#include "gradient/parts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "gradient/partial_sums.hpp"
#include "sampling/mask.hpp"

namespace probpath {
namespace {

// The lanes of 32 worlds are like repeated runs, so their spread gives the error even though all the pairs see the same
// worlds. Stratified lanes offset each other a little, which makes it err on the high side.
double standard_error(std::span<const Part> lanes, double total, std::uint32_t worlds) {
  std::array<double, kLanes> residues{};
  for (const Part& part : lanes) residues[part.lane] = part.value;
  const Mask last_block = Mask::first(worlds % kBlockWorlds);
  double length = 0;
  double used = 0;
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
    const std::uint32_t own =
        worlds / kBlockWorlds * 32 + static_cast<std::uint32_t>(std::popcount(last_block.words[lane]));
    length = std::hypot(length, residues[lane] - total * (static_cast<double>(own) / worlds));
    used += own != 0 ? 1 : 0;
  }
  return length * std::sqrt(used / (used - 1));
}

// Keeps the largest of the entries from `first` on, and sorts them by size.
void keep_top(Gradients& gradients, std::size_t first, std::size_t top) {
  std::vector<std::size_t> order(gradients.entries.size() - first);
  std::iota(order.begin(), order.end(), first);
  const auto middle = order.begin() + static_cast<std::ptrdiff_t>(std::min(top, order.size()));
  std::ranges::partial_sort(order, middle, {},
                            [&](std::size_t at) { return std::pair(-std::abs(gradients.entries[at].value), at); });
  order.erase(middle, order.end());
  const auto reorder = [&](auto& values) {
    std::remove_reference_t<decltype(values)> kept;
    for (const std::size_t at : order) kept.push_back(values[at]);
    values.resize(first);
    values.insert(values.end(), kept.begin(), kept.end());
  };
  reorder(gradients.entries);
  if (!gradients.errors.empty()) reorder(gradients.errors);
}

}  // namespace

void add_up(std::vector<Part>& parts) {
  const auto key = [](const Part& part) { return std::tie(part.row, part.edge, part.lane); };
  const auto second = std::ranges::is_sorted_until(parts, {}, key);
  if (std::ranges::is_sorted(second, parts.end(), {}, key)) {
    std::ranges::inplace_merge(parts, second, {}, key);
  } else {
    std::ranges::stable_sort(parts, {}, key);
  }
  for (std::size_t place = 1; place < parts.size(); ++place) {
    if (key(parts[place]) == key(parts[place - 1])) parts[place].value += std::exchange(parts[place - 1].value, 0);
  }
  std::erase_if(parts, [](const Part& part) { return part.value == 0; });
}

Gradients to_rows(const std::vector<Part>& parts, std::size_t rows, const GradientOptions& options) {
  constexpr double kRounding = 1e-14;  // What may be left of lanes that cancel.
  Gradients gradients;
  for (std::size_t row = 0, next = 0; row < rows; ++row) {
    while (next < parts.size() && parts[next].row == row) {
      const std::size_t first = next;
      double value = 0;
      double size = 0;
      for (; next < parts.size() && parts[next].row == row && parts[next].edge == parts[first].edge; ++next) {
        value += parts[next].value;
        size += std::abs(parts[next].value);
      }
      check_derivative(size);
      if (std::abs(value) <= kRounding * size) continue;
      gradients.entries.push_back({parts[first].edge, value});
      if (options.errors)
        gradients.errors.push_back(
            standard_error(std::span(parts).subspan(first, next - first), value, options.query.worlds));
    }
    if (options.top != 0) keep_top(gradients, gradients.starts.back(), options.top);
    gradients.starts.push_back(gradients.entries.size());
  }
  return gradients;
}

}  // namespace probpath
