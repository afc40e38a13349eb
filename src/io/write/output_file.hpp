#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "probpath/error.hpp"

namespace probpath {

// The reader of a pipe has gone, as `head` does when it has seen enough.
class ClosedPipe : public Error {
 public:
  using Error::Error;
};

// A file that is written whole or not at all: the bytes go to a draft beside it, which `commit` renames. Symbolic links
// are followed. Standard output ("" or "-"), devices and pipes are written directly.
// Open it before the long work, so that a bad path fails early.
class OutputFile {
 public:
  // Throws InputError if the file cannot be created.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Removes the draft, unless it was committed or is to be kept.
  ~OutputFile();

  // Not buffered. Throws Error on a full disk, and ClosedPipe.
  void write(std::string_view bytes);
  // Replaces bytes already written. Only for a file with a draft.
  void overwrite(std::uint64_t offset, std::string_view bytes);
  // Waits until a draft's bytes are on the disk, so that a power cut after `commit` cannot leave it cut short.
  void sync();
  void commit();

  const std::string& path() const { return path_; }
  std::uint64_t size() const { return size_; }
  // Empty when the bytes go straight to their reader.
  const std::string& draft_path() const { return draft_path_; }

  // Whether the draft outlives a failure or a signal, for a later run to continue.
  void keep_draft(bool keep);
  // Goes on after the first `size` bytes of the draft that an earlier run kept. Call it before `write`.
  void continue_draft(std::uint64_t size);

 private:
  void open_draft();
  void start_writing();
  [[noreturn]] void fail_to_write() const;

  std::string path_;
  std::string final_path_;
  std::string draft_path_;
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
  bool started_ = false;
  bool keep_ = false;
  bool committed_ = false;
};

// Removes the drafts of all open OutputFiles but those to be kept. Safe to call from a signal handler.
void remove_drafts() noexcept;

}  // namespace probpath
