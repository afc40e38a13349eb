#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "probpath/output.hpp"

namespace probpath {

// Hashes of all that a job's output depends on.
struct JobIdentity {
  std::uint64_t graph = 0;
  std::uint64_t patterns = 0;
  std::uint64_t options = 0;
  std::uint64_t pairs_file = 0;
};

struct SavedWork {
  JobIdentity job;
  std::uint64_t rows = 0;
  std::uint64_t rows_hash = 0;  // Of the pairs that the rows answer.
};

// A record beside an output's draft that says how much of the draft a later run may keep. It holds a hash of those
// bytes, so neither file need reach the disk in any order.
class Checkpoint {
 public:
  // `output` has a draft.
  explicit Checkpoint(OutputFile& output);

  // The work of an earlier run, if it left any; writing then goes on after it. Throws InputError if that is damaged.
  std::optional<SavedWork> restore();
  // All that was written so far will outlive this run.
  void save(const SavedWork& work);
  // Removes the record, and lets the draft go unless it is committed.
  void discard();

 private:
  bool hash_draft(std::uint64_t size);

  OutputFile& output_;
  std::string path_;
  std::uint64_t hashed_blocks_ = 0;
  std::uint64_t blocks_hash_ = 0;
  std::uint64_t draft_hash_ = 0;
};

std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed = 0);
// 0 unless it is a plain file.
std::uint64_t hash_file(const std::string& path);

}  // namespace probpath
