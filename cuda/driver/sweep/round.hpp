// A round answers a range of a batch's pairs, a few blocks at a time, in sweeps that it sizes to the device's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "driver/device_pairs.hpp"
#include "driver/sweep/direct.hpp"
#include "driver/sweep/ledger.hpp"
#include "plan/backend.hpp"

namespace probpath::gpu {

// Any call may throw OutOfMemory, when even one anchor does not fit. The host's results are then as they were.
class Round {
 public:
  // With `words`, it takes the direct route.
  Round(const Context& context, const Batch& batch, std::size_t first_pair, std::size_t pair_count, Reduction reduction,
        const std::optional<ShortWords>& words);

  // Device memory that a round holds for each pair in each block, beside its sweeps.
  static std::size_t bytes_per_question(const Plan& plan, Reduction reduction);

  // Adds to the counts so far. `on_progress` hears the share done of this call.
  void count(const CoinsView& coins, const std::function<void(double)>& on_progress);
  void download_counts(std::span<std::uint32_t> counts) const { ledger_.download(counts); }

  void list(const CoinsView& coins, std::span<Mask> masks, const std::function<void(double)>& on_progress);

 private:
  // The tasks of one kind of anchor.
  struct Phase {
    Anchor anchor;
    Runs groups;  // The pairs by the end that they share. Empty when anchored at the pair.
    std::size_t anchors = 0;
    std::size_t anchors_at_once = 0;  // Learned from sweep to sweep; 0 before the first.
    bool has_failed = false;
  };

  Phase make_phase(Anchor anchor) const;
  void answer(const CoinsView& coins, Span<Mask> pair_masks, const std::function<void(double)>& on_progress);
  double expected_bytes_per_task(const Phase& phase) const;
  // Returns how many anchors it did, from `first` on.
  std::size_t sweep_what_fits(Phase& phase, std::size_t first, const CoinsView& coins);
  void sweep(const Phase& phase, std::size_t first, std::size_t anchors, const CoinsView& coins);

  const Context& context_;
  const std::optional<ShortWords>& words_;
  DevicePairs uploaded_;
  PairsView pairs_;
  std::uint32_t node_bits_;
  std::vector<Phase> phases_;
  Ledger ledger_;
};

}  // namespace probpath::gpu
