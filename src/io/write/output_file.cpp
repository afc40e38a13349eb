#include "probpath/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

namespace probpath {
namespace {

namespace fs = std::filesystem;

// The drafts that a signal should remove. A handler can neither lock nor allocate.
std::array<std::atomic<const char*>, 256> doomed_drafts;

void replace_doomed(const char* from, const char* to) {
  for (auto& slot : doomed_drafts) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

std::string last_error() { return std::generic_category().message(errno); }

[[noreturn]] void fail_to_open(const std::string& path, const std::string& reason) {
  throw InputError({.file = path,
                    .cause = "cannot write it: " + reason,
                    .remedy = "name a file in a folder that exists and that you may write to"});
}

// Where symbolic links lead, whether or not a file is there. Empty if they lead to an open descriptor, as /dev/stdout
// does: the file behind that is the shell's, and must not be replaced.
std::string follow_links(const std::string& start) {
  constexpr int kMaxLinks = 40;
  fs::path path = start;
  for (int count = 0; count < kMaxLinks; ++count) {
    std::error_code error;
    const fs::path target = fs::read_symlink(path, error);
    if (error) return path;
    if (fs::canonical(fs::absolute(path).parent_path(), error).string().starts_with("/proc/")) return {};
    path = path.parent_path() / target;
  }
  fail_to_open(start, "its symbolic links form a loop");
}

bool is_same_file(int descriptor, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  return ::fstat(descriptor, &opened) == 0 && ::stat(path.c_str(), &named) == 0 && opened.st_dev == named.st_dev &&
         opened.st_ino == named.st_ino;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty() || path_ == "-" || path_ == "/dev/stdout") {
    path_ = "standard output";
    descriptor_ = ::dup(STDOUT_FILENO);
  } else {
    struct stat status{};
    const bool exists = ::stat(path_.c_str(), &status) == 0;
    if (!exists || S_ISREG(status.st_mode)) final_path_ = follow_links(path_);
    if (final_path_.empty()) {
      descriptor_ = ::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    } else {
      if (exists && ::access(path_.c_str(), W_OK) != 0) fail_to_open(path_, last_error());
      open_draft();
      if (exists) ::fchmod(descriptor_, status.st_mode & 0777);
    }
  }
  if (descriptor_ < 0) fail_to_open(path_, last_error());
}

// The draft has a fixed name, so that one left by a kill is found by --resume or reused, and a lock guards it.
void OutputFile::open_draft() {
  draft_path_ = final_path_ + ".probpath-part";
  descriptor_ = ::open(draft_path_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail_to_open(path_, last_error());
  const bool locked_by_another = ::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (locked_by_another || !is_same_file(descriptor_, draft_path_)) {
    ::close(descriptor_);
    throw InputError({.file = path_, .cause = "another run is writing it", .remedy = "wait, or name another file"});
  }
  // An earlier run's work stays until this run has something to write.
  keep_draft(::lseek(descriptor_, 0, SEEK_END) > 0);
}

OutputFile::~OutputFile() {
  if (!draft_path_.empty() && !keep_ && !committed_) ::unlink(draft_path_.c_str());
  replace_doomed(draft_path_.c_str(), nullptr);
  if (descriptor_ >= 0) ::close(descriptor_);
}

void OutputFile::keep_draft(bool keep) {
  keep_ = keep;
  replace_doomed(draft_path_.c_str(), nullptr);
  if (!keep && !committed_ && !draft_path_.empty()) replace_doomed(nullptr, draft_path_.c_str());
}

void OutputFile::continue_draft(std::uint64_t size) {
  const auto offset = static_cast<off_t>(size);
  if (::ftruncate(descriptor_, offset) != 0 || ::lseek(descriptor_, offset, SEEK_SET) < 0) fail_to_write();
  size_ = size;
  started_ = true;
}

void OutputFile::start_writing() {
  if (started_ || draft_path_.empty()) return;
  keep_draft(false);
  continue_draft(0);
}

void OutputFile::write(std::string_view bytes) {
  if (draft_path_.empty() && options_.before_writing) options_.before_writing();
  start_writing();
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_to_write();
    bytes.remove_prefix(static_cast<std::size_t>(written));
    size_ += static_cast<std::uint64_t>(written);
  }
}

void OutputFile::overwrite(std::uint64_t offset, std::string_view bytes) {
  const ssize_t written = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (written != static_cast<ssize_t>(bytes.size())) fail_to_write();
}

void OutputFile::sync() {
  // EINVAL: the file system has no such thing.
  if (!draft_path_.empty() && ::fsync(descriptor_) != 0 && errno != EINVAL) fail_to_write();
}

void OutputFile::commit() {
  if (draft_path_.empty()) return;
  start_writing();
  // Network file systems report a full disk on closing. A copy is closed, since the lock must outlast the renaming.
  if (::close(::dup(descriptor_)) != 0 || ::rename(draft_path_.c_str(), final_path_.c_str()) != 0) fail_to_write();
  replace_doomed(draft_path_.c_str(), nullptr);
  committed_ = true;
}

void OutputFile::fail_to_write() const {
  if (errno == EPIPE) throw ClosedPipe(path_ + ": its reader has gone");
  const std::string reason = last_error();
  throw Error(fmt::format("{}: cannot write it: {}{}", path_, reason,
                          draft_path_.empty() ? "" : "; any earlier file of that name is as it was"));
}

void remove_drafts() noexcept {
  for (auto& slot : doomed_drafts) {
    if (const char* path = slot.exchange(nullptr)) ::unlink(path);
  }
}

}  // namespace probpath
