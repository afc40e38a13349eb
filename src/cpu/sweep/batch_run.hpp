#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "cpu/cpu_backend.hpp"
#include "cpu/sweep/passes.hpp"
#include "plan/backend.hpp"
#include "support/progress.hpp"

namespace probpath::cpu {

// Runs a plan on a batch in up to three passes, one for each anchor. An output with terms in several passes carries its
// mask from each to the next, so the batch is cut into parts whose carried masks fit the memory.
class BatchRun {
 public:
  BatchRun(const Plan& plan, const Batch& batch, std::uint32_t node_count, Tables tables);

  // What one thread is expected to need.
  std::size_t worker_bytes() const { return worker_bytes_; }
  // What the run needs beside that, however small its parts.
  std::size_t order_bytes() const;
  // The memory for carried masks with which the batch is one part.
  std::size_t carry_bytes() const { return batch_.pairs.size() * carried_ * sizeof(Mask); }
  // The units that one call to `run` adds to its progress.
  std::size_t units() const { return batch_.pairs.size() * passes_.size(); }

  void prepare(std::size_t carry_budget);
  void run(const Context& context, const Block& block, unsigned workers, Answers answers, ProgressCounter& progress);

 private:
  const Plan& plan_;
  const Batch& batch_;
  std::uint32_t node_count_;
  Tables tables_;
  std::vector<Pass> passes_;
  std::uint32_t carried_;
  std::size_t worker_bytes_ = 0;
  std::vector<Item> items_;
  std::deque<Part> parts_;
  LargeVector<Mask> carry_;
};

}  // namespace probpath::cpu
