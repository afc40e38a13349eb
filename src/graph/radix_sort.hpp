// Stable sorts by integer keys. Those that take scratch need it as large as the items, and leave it in no particular
// state.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "support/parallel.hpp"

namespace probpath {

// A counting sort. It calls `place(item, position)`, and leaves where each key starts and where the last ends.
void sort_by_key(std::size_t items, std::size_t keys, const auto& key_of, std::vector<std::uint32_t>& starts,
                 const auto& place) {
  starts.assign(keys + 2, 0);
  for (std::uint32_t item = 0; item < items; ++item) ++starts[key_of(item) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (std::uint32_t item = 0; item < items; ++item) place(item, starts[key_of(item) + 1]++);
  starts.pop_back();
}

// Copies `from` into `to` in the order of `bucket_of`, and returns where each bucket starts and the last one ends.
template <class T, class BucketOf>
std::vector<std::uint32_t> distribute(std::span<const T> from, std::span<T> to, std::size_t buckets,
                                      BucketOf bucket_of) {
  std::vector<std::uint32_t> starts;
  sort_by_key(
      from.size(), buckets, [&](std::uint32_t item) { return bucket_of(from[item]); }, starts,
      [&](std::uint32_t item, std::uint32_t position) { to[position] = from[item]; });
  return starts;
}

// `to` may be `from` itself.
template <class T, class KeyOf>
void insertion_sort(std::span<const T> from, std::span<T> to, KeyOf key_of) {
  for (std::size_t next = 0; next < from.size(); ++next) {
    const T item = from[next];
    std::size_t place = next;
    for (; place > 0 && key_of(item) < key_of(to[place - 1]); --place) to[place] = to[place - 1];
    to[place] = item;
  }
}

// Most significant digit first, so that after one pass over memory each bucket is sorted within the cache. The two
// arrays swap roles at each level; `into_scratch` says which is to hold the result.
template <class T, class KeyOf>
void radix_sort(std::span<T> items, std::span<T> scratch, KeyOf key_of, bool into_scratch = false) {
  constexpr std::size_t kFewItems = 24;
  constexpr std::size_t kManyItems = std::size_t{1} << 16;
  constexpr int kDigitForMany = 11;  // As many buckets as can be written at once without thrashing the cache.

  std::uint64_t differing = 0;
  if (items.size() > kFewItems) {
    for (const T& item : items) differing |= key_of(item) ^ key_of(items[0]);
  }
  if (differing == 0) return insertion_sort<T>(items, into_scratch ? scratch : items, key_of);

  const int width = items.size() < kManyItems ? static_cast<int>(std::bit_width(items.size())) : kDigitForMany;
  const int shift = std::max(0, static_cast<int>(std::bit_width(differing)) - width);
  const std::size_t buckets = std::size_t{1} << width;
  const std::vector<std::uint32_t> starts =
      distribute<T>(items, scratch, buckets, [&](const T& item) { return key_of(item) >> shift & (buckets - 1); });

  const auto sort_buckets = [&](std::size_t begin, std::size_t end) {
    while (begin < end) {
      // Neighbouring small buckets are finished together: one nearly sorted run costs less than many calls.
      std::size_t last = begin;
      while (last < end && starts[last + 1] - starts[last] <= kFewItems) ++last;
      const bool small = last > begin;
      if (!small) ++last;
      const std::span<T> from = scratch.subspan(starts[begin], starts[last] - starts[begin]);
      const std::span<T> other = items.subspan(starts[begin], from.size());
      if (small) {
        insertion_sort<T>(from, into_scratch ? from : other, key_of);
      } else {
        radix_sort(from, other, key_of, !into_scratch);
      }
      begin = last;
    }
  };
  if (items.size() < kManyItems) return sort_buckets(0, buckets);
  parallel_for(buckets, 8, sort_buckets);
}

}  // namespace probpath
