#include "io/rows/parquet.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <system_error>

#include "io/rows/arrow_rows.hpp"
#include "parquet_settings.hpp"
#include "probpath/error.hpp"

namespace probpath {
namespace {

// With -c, Python would import from the current folder, which holds the user's data.
constexpr const char* kLeaveOutFolder = "import sys; sys.path = [folder for folder in sys.path if folder]\n";

std::string& usual_python() {
  static std::string program = ::access(kConfiguredPython, X_OK) == 0 ? kConfiguredPython : "python3";
  return program;
}

std::string python() {
  const char* named = std::getenv("PROBPATH_PARQUET_PYTHON");
  return named != nullptr && *named != '\0' ? named : usual_python();
}

struct Descriptor {
  int number = -1;

  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) ::close(number);
  }
};

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace

// A run of parquet_worker.py, with the file on one of its standard streams and a socket on the other. Unlike a pipe,
// a socket can be written without the risk of SIGPIPE.
class ParquetWorker {
 public:
  // `job` is "read", "write" or "check". `name` is the file's, for messages.
  ParquetWorker(std::string job, const std::string& path, std::string name)
      : job_(std::move(job)), name_(std::move(name)) {
    const bool reads = job_ != "write";
    Descriptor file;
    Descriptor theirs;
    std::array<int, 2> ends{};
    file.number = checked(::open(path.c_str(), (reads ? O_RDONLY : O_WRONLY) | O_CLOEXEC));
    messages_.number = checked(::memfd_create("messages", MFD_CLOEXEC));
    checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
    socket_.number = ends[0];
    theirs.number = ends[1];

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, (reads ? file : theirs).number, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, (reads ? theirs : file).number, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages_.number, STDERR_FILENO);
    std::array<std::string, 3> words = {python(), "-c", std::string(kLeaveOutFolder) + kParquetWorker};
    std::array<char*, 5> arguments = {words[0].data(), words[1].data(), words[2].data(), job_.data(), nullptr};
    const int error = ::posix_spawnp(&process_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) fail_without_pyarrow();
  }
  ParquetWorker(const ParquetWorker&) = delete;
  ParquetWorker& operator=(const ParquetWorker&) = delete;

  ~ParquetWorker() {
    if (process_ == 0) return;
    ::kill(process_, SIGKILL);
    wait();
  }

  void send(std::string_view block) {
    const std::uint64_t size = block.size();
    for (const std::string_view part : {bytes_of(std::span(&size, 1)), block})
      transfer(part.size(),
               [&](std::size_t at) { return ::send(socket_.number, &part[at], part.size() - at, MSG_NOSIGNAL); });
  }
  void send(std::size_t number) { send(std::to_string(number)); }

  std::string receive() {
    const auto fill = [&](char* bytes, std::size_t size) {
      transfer(size, [&](std::size_t at) { return ::read(socket_.number, bytes + at, size - at); });
    };
    std::uint64_t size = 0;
    fill(reinterpret_cast<char*>(&size), sizeof size);
    if (size >> 48 != 0) throw Error(python() + " prints something when it starts, and so cannot read Parquet");
    std::string block(size, '\0');
    fill(block.data(), size);
    return block;
  }
  std::size_t receive_number() { return std::stoull(receive()); }

  void finish() {
    if (const int status = wait(); status != 0) fail(status);
  }

 private:
  int checked(int result) const {
    if (result < 0)
      throw Error(fmt::format("{}: cannot {} it: {}", name_, job_, std::generic_category().message(errno)));
    return result;
  }

  void transfer(std::size_t size, const auto& step) {
    for (std::size_t done = 0; done < size;) {
      const ssize_t count = step(done);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) fail(wait());
      done += static_cast<std::size_t>(count);
    }
  }

  int wait() {
    int status = -1;
    ::shutdown(socket_.number, SHUT_RDWR);
    while (process_ != 0 && ::waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = 0;
    return status;
  }

  [[noreturn]] void fail(int status) const {
    if (WIFEXITED(status) && WEXITSTATUS(status) == 127) fail_without_pyarrow();
    std::string reason(1024, '\0');
    reason.resize(static_cast<std::size_t>(
        checked(static_cast<int>(::pread(messages_.number, reason.data(), reason.size(), 0)))));
    reason = reason.empty() ? "pyarrow was stopped" : reason.substr(0, reason.find_last_not_of(".\n") + 1);
    if (job_ != "read" || !WIFEXITED(status)) throw Error(fmt::format("{}: cannot {} it: {}", name_, job_, reason));
    throw InputError({.file = name_,
                      .cause = "cannot read it as Parquet: " + reason,
                      .remedy = "check that the file was written in full"});
  }

  [[noreturn]] void fail_without_pyarrow() const {
    throw InputError({.file = name_,
                      .cause = fmt::format("Parquet needs pyarrow, which {} does not have", python()),
                      .remedy = "run 'pip install pyarrow', or set PROBPATH_PARQUET_PYTHON to a Python that has it"});
  }

  std::string job_;
  std::string name_;
  Descriptor socket_;
  Descriptor messages_;
  pid_t process_ = 0;
};

void set_parquet_python(std::string program) { usual_python() = std::move(program); }

std::shared_ptr<Rows> open_parquet(TableSpec& spec) {
  const std::string& path = spec.path;
  const auto worker = std::make_shared<ParquetWorker>("read", path, path);
  if (worker->receive_number() != 0) {
    spec.has_missing = false;
    spec.exact_names = true;
  }
  ArrowTable table{.name = path, .rows = worker->receive_number()};
  table.width = worker->receive_number();
  while (table.names.size() < table.width) table.names.push_back(worker->receive());
  table.next_batch = [worker, width = table.width]() -> std::optional<ArrowBatch> {
    const auto blocks = std::make_shared<std::deque<std::string>>();
    ArrowBatch batch{.rows = worker->receive_number(), .owner = blocks};
    if (batch.rows == 0) return std::nullopt;
    batch.columns.resize(width);
    for (ArrowColumn& column : batch.columns) {
      column = {.format = worker->receive(), .offset = worker->receive_number()};
      for (int buffer = 0; buffer < 3; ++buffer) {
        const std::string& block = blocks->emplace_back(worker->receive());
        column.buffers.push_back(block.empty() && buffer == 0 ? nullptr : block.data());
      }
    }
    return batch;
  };
  return arrow_rows(std::move(table));
}

void check_parquet_output(const OutputFile& file) {
  if (file.draft_path().empty()) {
    throw InputError(
        {.file = file.path(), .cause = "Parquet cannot go to a pipe or device", .remedy = "name a plain file"});
  }
  static std::atomic<bool> has_pyarrow = false;
  if (!has_pyarrow) ParquetWorker("check", "/dev/null", file.path()).finish();
  has_pyarrow = true;
}

ParquetWriter::ParquetWriter(OutputFile& file, const std::vector<std::pair<std::string, std::string>>& columns,
                             bool has_exact_names) {
  file.write({});  // Empties a draft that an earlier run left.
  worker_ = std::make_unique<ParquetWorker>("write", file.draft_path(), file.path());
  worker_->send(columns.size());
  for (const auto& [name, type] : columns) {
    worker_->send(name);
    worker_->send(type);
  }
  worker_->send(has_exact_names ? 1 : 0);
}

ParquetWriter::~ParquetWriter() = default;

void ParquetWriter::start_rows(std::size_t count) { worker_->send(rows_ = count); }

void ParquetWriter::add(const TextColumn& texts, std::size_t first) {
  std::string bytes;
  std::vector<std::uint64_t> starts = {0};
  for (std::size_t row = first; row < first + rows_; ++row) starts.push_back(bytes.append(texts[row]).size());
  worker_->send(bytes_of<std::uint64_t>(starts));
  worker_->send(bytes);
}

void ParquetWriter::add(std::span<const double> numbers) { worker_->send(bytes_of(numbers)); }

void ParquetWriter::finish() {
  start_rows(0);
  worker_->finish();
}

}  // namespace probpath
