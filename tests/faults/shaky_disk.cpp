// Preloaded into the command, this spoils one of its calls that write, flush or rename a file. FAULT_CALL is the call's
// number, from 0. FAULT_SIGNAL is the signal that arrives then, or 0 for a full disk.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

namespace {

int setting(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? -1 : static_cast<int>(std::strtol(text, nullptr, 10));
}

bool is_due() {
  static std::atomic<int> calls = 0;
  return calls++ == setting("FAULT_CALL");
}

int fail() {
  if (const int signal = setting("FAULT_SIGNAL"); signal != 0) {
    std::raise(signal);
  }
  errno = ENOSPC;
  return -1;
}

template <class Function>
Function* real(Function* /*same_type*/, const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" {

ssize_t write(int descriptor, const void* bytes, size_t count) {
  // A sanitizer probes memory by writing it to a pipe.
  if (::lseek(descriptor, 0, SEEK_CUR) < 0 || !is_due()) return real(write, "write")(descriptor, bytes, count);
  real(write, "write")(descriptor, bytes, count / 2);
  return fail();
}

int fsync(int /*descriptor*/) { return is_due() ? fail() : 0; }

int rename(const char* from, const char* to) noexcept { return is_due() ? fail() : real(rename, "rename")(from, to); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
