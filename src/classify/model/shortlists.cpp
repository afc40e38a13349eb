#include "classify/model/shortlists.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace probpath {
namespace {

constexpr std::uint32_t kLastNode = std::numeric_limits<std::uint32_t>::max();

// The margin is far wider than the rounding errors of a square in single precision.
float bar_of(double score) { return static_cast<float>(0.9999 * score * score); }

// Positive floats are in the order of their bits.
std::int32_t key_of(double score) { return std::bit_cast<std::int32_t>(static_cast<float>(score)); }

// Finds a cut that at least `fewest` keys reach, and at most `most` unless there are ties. No key is below `low`. It
// bisects, because nth_element would spend its time on unpredictable branches.
std::int32_t find_cut(std::span<const std::int32_t> keys, std::int32_t low, std::size_t fewest, std::size_t most) {
  std::int32_t high = low;
  for (const std::int32_t key : keys) high = std::max(high, key);
  while (low < high) {
    const std::int32_t middle = high - (high - low) / 2;
    std::uint32_t reaching = 0;
    for (const std::int32_t key : keys) reaching += key >= middle ? 1 : 0;
    if (reaching - fewest <= most - fewest) return middle;
    const std::array ends = {low, middle - 1, middle, high};
    const std::size_t half = reaching > most ? 2 : 0;
    low = ends[half];
    high = ends[half + 1];
  }
  return low;
}

}  // namespace

Shortlists::Shortlists(std::size_t count, std::size_t length, double least)
    : length_(length), lists_(count, {.worst = {least, kLastNode}}), bars_(count) {
  for (std::atomic<float>& bar : bars_) bar.store(bar_of(least), std::memory_order_relaxed);
}

std::span<const ScoredNode> Shortlists::best(std::uint32_t list) {
  if (lists_[list].nodes.size() > length_) trim(list, 0);
  return lists_[list].nodes;
}

void Shortlists::trim(std::uint32_t list, std::size_t slack) {
  auto& [nodes, worst] = lists_[list];
  thread_local std::vector<std::int32_t> buffer;
  buffer.resize(std::max(buffer.size(), nodes.size()));
  const std::span keys(buffer.data(), nodes.size());
  std::ranges::transform(nodes, keys.begin(), key_of, &ScoredNode::score);
  const std::int32_t cut = find_cut(keys, key_of(worst.score), length_, length_ + slack);
  std::size_t kept = 0;
  for (std::size_t nth = 0; nth < keys.size(); ++nth) {
    nodes[kept] = nodes[nth];
    kept += keys[nth] >= cut ? 1 : 0;
  }
  nodes.resize(kept);
  if (kept <= length_ + slack) {
    // No score that rounds to the cut is as low as the float before it.
    worst = {std::max<double>(worst.score, std::bit_cast<float>(cut - 1)), kLastNode};
  } else {
    std::ranges::nth_element(nodes, nodes.begin() + static_cast<std::ptrdiff_t>(length_ - 1), &ScoredNode::beats);
    nodes.resize(length_);
    worst = nodes.back();
  }
  bars_[list].store(bar_of(worst.score), std::memory_order_relaxed);
}

}  // namespace probpath
