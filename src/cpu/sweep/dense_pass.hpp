// Sweeps from many anchors that each reach much of a small graph are bound by the second-level cache. They run here, in
// *dense* tables, which have a row for every node and so need no index. A *tile* of anchors sweeps together and reads
// each edge's mask once. It takes half of a block's worlds at a time, so that its tables stay in that cache.
#pragma once

#include <cstddef>
#include <span>

#include "cpu/cpu_backend.hpp"
#include "cpu/sweep/passes.hpp"
#include "support/progress.hpp"

namespace probpath::cpu {

// For a pass with a shared anchor. False if it has a closure, if its masks are drawn at each crossing, if the tables do
// not fit the ledger, or if `tables` does not call for them.
bool suits_dense_tables(const PassJob& job, AnchorGroups anchors, unsigned workers, Tables tables);

struct HalfBlock {
  std::size_t index;  // 0 or 1.
  // Every pass is done with this half before any starts on the other, so the two can take turns in half of the memory
  // for carried masks.
  bool is_alone;
};

void run_dense_pass(const PassJob& job, HalfBlock half, AnchorGroups anchors, unsigned workers,
                    ProgressCounter& progress);

}  // namespace probpath::cpu
