#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "probpath/error.hpp"

namespace probpath {

/// The reader of a pipe has gone, as `head` does when it has seen enough.
class ClosedPipe : public Error {
 public:
  using Error::Error;
};

/// What a file is to hold. That decides which endings its name may have.
enum class Content {
  any,
  table,
  named_table,  ///< Its numbers mean nothing without the names beside them, so it cannot be .npy or .svm.
  graph,        ///< A table, or packed if the name ends in .pack.
  packed_graph,
  model,
  text,
  text_or_drawing,  ///< Graphviz if the name ends in .dot or .gv.
  report,
};

struct OutputOptions {
  Content content = Content::any;
  /// The files and tables that the job reads. The output may replace none of them.
  std::vector<std::string> inputs;
  /// Called before bytes go straight to a terminal or a pipe, as to wipe a progress bar.
  std::function<void()> before_writing;
};

/// A file that is written whole or not at all: the bytes go to a draft beside it, which `commit` renames. Symbolic
/// links are followed. Standard output ("" or "-"), devices and pipes are written directly. Open it before the long
/// work, so that a bad path fails early.
class OutputFile {
 public:
  /// Throws InputError if the file cannot be created.
  explicit OutputFile(std::string path);
  /// The same, and if the file does not suit the options.
  OutputFile(std::string path, OutputOptions options);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Removes the draft, unless it was committed or is to be kept.
  ~OutputFile();

  /// Not buffered. Throws Error on a full disk, and ClosedPipe.
  void write(std::string_view bytes);
  /// Replaces bytes already written. Only for a file with a draft.
  void overwrite(std::uint64_t offset, std::string_view bytes);
  /// Waits until a draft's bytes are on the disk, so that a power cut after `commit` cannot leave it cut short.
  void sync();
  void commit();

  const std::string& path() const { return path_; }
  /// The ending of its name in lower case, such as ".csv".
  std::string ending() const;
  Content content() const { return options_.content; }
  std::uint64_t size() const { return size_; }
  /// Empty when the bytes go straight to their reader.
  const std::string& draft_path() const { return draft_path_; }

  /// Whether the draft outlives a failure or a signal, for a later run to continue.
  void keep_draft(bool keep);
  /// Goes on after the first `size` bytes of the draft that an earlier run kept. Call it before `write`.
  void continue_draft(std::uint64_t size);

 private:
  void open_draft();
  void start_writing();
  [[noreturn]] void fail_to_write() const;

  std::string path_;
  OutputOptions options_;
  std::string final_path_;
  std::string draft_path_;
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
  bool started_ = false;
  bool keep_ = false;
  bool committed_ = false;
};

/// Removes the drafts of all open OutputFiles but those to be kept. Safe to call from a signal handler.
void remove_drafts() noexcept;

}  // namespace probpath
