// Saving a long job's rows as it goes, and going on from them.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "engine/engine.hpp"
#include "io/store/checkpoint.hpp"
#include "io/write/result_writer.hpp"
#include "jobs/pair_source.hpp"

namespace probpath {

JobIdentity identify_job(const Graph& graph, std::span<const Pattern> patterns, const ResultColumns& columns,
                         const QueryOptions& options, const PairSelection& pairs);

class Resumer {
 public:
  // `identify` is called at most once, and not at all for a job that ends before its first checkpoint.
  Resumer(OutputFile& file, std::function<JobIdentity()> identify);

  // Reads past the pairs that an earlier run answered, and returns how many they are. Throws InputError, leaving that
  // run's files alone, if they are damaged or of another job.
  std::uint64_t resume(PairSource& source, std::size_t batch_limit, const Execution& execution);
  // Gives up any earlier run's work that was not resumed.
  void before_writing();
  // Records that these rows of the batch have been written.
  void save(const PairBatch& batch, std::size_t first, std::size_t count);
  // Removes what this run saved.
  void finish();

 private:
  void add_rows(const PairBatch& batch, std::size_t first, std::size_t count);

  OutputFile& file_;
  Checkpoint checkpoint_;
  std::function<JobIdentity()> identify_;
  SavedWork work_;
  bool owns_files_ = false;
};

// Cuts batches into slices that take seconds, so that an interruption loses little, unless that would repeat much of
// the work that pairs share. Answers do not depend on the slices, so the clock may steer them.
class SlicePacer {
 public:
  SlicePacer(const Engine& engine, const QueryOptions& options);

  // How many of these pairs to answer next. Called when the slice before is done.
  std::size_t next_size(std::span<const Pair> pairs);

 private:
  using Clock = std::chrono::steady_clock;

  std::size_t first_size(std::span<const Pair> pairs) const;

  const Engine& engine_;
  double rounds_;  // How many times QueryOptions::worlds an answer may take.
  std::size_t size_ = 0;
  bool was_full_ = false;
  Clock::time_point job_start_;
  Clock::time_point slice_start_;
};

}  // namespace probpath
