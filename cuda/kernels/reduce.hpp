// The one scheduling problem: each item is the OR of a list, and the lists range from empty to millions long.
//
// A warp takes an item and the first `piece` elements of its list. The further pieces of long lists are ORed in an
// earlier launch, each by a warp of its own, into scratch rows. So every row has one writer and nothing is atomic.
//
// A Job has
//   kWidth                     how many masks an item yields,
//   length(item)               which one thread can work out,
//   gather(item, begin, end)   the OR of that part of the list,
//   finish(item, tile)         called once with the OR of it all.
#pragma once

#include <cstdint>

#include "kernels/warp.hpp"

namespace probpath::gpu {

template <class Job>
struct CountPieces {
  static constexpr Scope kScope = Scope::thread;
  Job job;
  std::uint32_t piece;
  Span<std::uint64_t> further_pieces;

  PROBPATH_DEVICE void operator()(std::uint32_t item) const {
    const std::uint32_t length = job.length(item);
    further_pieces[item] = length == 0 ? 0 : (length - 1) / piece;
  }
};

template <class Job>
struct GatherPieces {
  static constexpr Scope kScope = Scope::warp;
  Job job;
  std::uint32_t piece;
  Span<const std::uint64_t> piece_starts;
  Span<Mask> scratch;

  PROBPATH_DEVICE void operator()(std::uint32_t further_piece) const {
    const std::uint32_t item = owner_of(piece_starts, further_piece);
    const std::uint32_t begin = static_cast<std::uint32_t>(further_piece - piece_starts[item] + 1) * piece;
    const Tile<Job::kWidth> tile = job.gather(item, begin, begin + lesser(piece, job.length(item) - begin));
    PROBPATH_UNROLL
    for (std::uint32_t member = 0; member < Job::kWidth; ++member) {
      tile.masks[member].store(scratch[std::size_t{further_piece} * Job::kWidth + member]);
    }
  }
};

template <class Job>
struct FinishItems {
  static constexpr Scope kScope = Scope::warp;
  Job job;
  std::uint32_t piece;
  Span<const std::uint64_t> piece_starts;  // Not read unless some list is long.
  Span<const Mask> scratch;

  PROBPATH_DEVICE void operator()(std::uint32_t item) const {
    const std::uint32_t length = job.length(item);
    Tile<Job::kWidth> tile = job.gather(item, 0, lesser(piece, length));
    if (length > piece) {
      const std::uint64_t end = piece_starts[item + 1];
      PROBPATH_UNROLL_4
      for (std::uint64_t further_piece = piece_starts[item]; further_piece < end; ++further_piece) {
        PROBPATH_UNROLL
        for (std::uint32_t member = 0; member < Job::kWidth; ++member) {
          tile.masks[member] |= WarpMask::load(scratch[further_piece * Job::kWidth + member]);
        }
      }
    }
    job.finish(item, tile);
  }
};

}  // namespace probpath::gpu
