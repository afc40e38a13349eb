#include "io/store/checkpoint.hpp"

#define XXH_INLINE_ALL
#define XXH_PREFETCH_DIST 2048  // As in stored_file.cpp.
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <vector>

#include "io/store/stored_file.hpp"

namespace probpath {
namespace {

namespace fs = std::filesystem;

constexpr StoredFormat kCheckpointFormat{
    .kind = "checkpoint", .version = 1, .remedy = "run without `resume` to start afresh"};
constexpr std::size_t kBlockBytes = std::size_t{1} << 16;

struct Record {
  SavedWork work;
  std::uint64_t draft_bytes;
  std::uint64_t draft_hash;
};

// Chains the hash of the stream's next `count` bytes, at most a block, to `hash`.
std::uint64_t hash_block(std::istream& stream, std::size_t count, std::uint64_t hash) {
  std::vector<char> block(count);
  stream.read(block.data(), static_cast<std::streamsize>(count));
  return hash_bytes(std::as_bytes(std::span(block).first(static_cast<std::size_t>(stream.gcount()))), hash);
}

}  // namespace

std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t hash_file(const std::string& path) {
  std::uint64_t hash = 0;
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return hash;
  for (std::ifstream stream(path, std::ios::binary); stream;) hash = hash_block(stream, kBlockBytes, hash);
  return hash;
}

Checkpoint::Checkpoint(OutputFile& output)
    : output_(output), path_(fs::path(output.draft_path()).replace_extension(".probpath-resume")) {}

// Whole blocks are hashed once, so that all the checkpoints of a run together read the draft once.
bool Checkpoint::hash_draft(std::uint64_t size) {
  std::ifstream draft(output_.draft_path(), std::ios::binary);
  draft.seekg(static_cast<std::streamoff>(hashed_blocks_ * kBlockBytes));
  for (; draft && hashed_blocks_ < size / kBlockBytes; ++hashed_blocks_) {
    blocks_hash_ = hash_block(draft, kBlockBytes, blocks_hash_);
  }
  draft_hash_ = hash_block(draft, size % kBlockBytes, blocks_hash_);
  return draft.good();
}

std::optional<SavedWork> Checkpoint::restore() {
  std::error_code error;
  if (!fs::exists(path_, error) || fs::file_size(output_.draft_path(), error) == 0) return std::nullopt;
  const StoredFile file(path_, kCheckpointFormat);
  const auto records = file.array<Record>("record");
  if (records.size() != 1) file.report_damage("it holds no record");
  const Record record = records[0];
  if (!hash_draft(record.draft_bytes) || draft_hash_ != record.draft_hash) {
    throw InputError({.file = output_.draft_path(),
                      .cause = "the file is damaged: it is not as the interrupted run left it",
                      .remedy = std::string(kCheckpointFormat.remedy)});
  }
  output_.continue_draft(record.draft_bytes);
  return record.work;
}

void Checkpoint::save(const SavedWork& work) {
  if (!hash_draft(output_.size())) throw Error(output_.draft_path() + ": cannot read back what was written");
  const std::array records = {Record{work, output_.size(), draft_hash_}};
  OutputFile file(path_);
  write_stored_file(file, kCheckpointFormat, std::array{StoredArray("record", records)});
  output_.keep_draft(true);
  file.commit();
}

void Checkpoint::discard() {
  std::error_code error;
  fs::remove(path_, error);
  fs::remove(path_ + ".probpath-part", error);  // Left by a kill in the middle of `save`.
  output_.keep_draft(false);
}

}  // namespace probpath
