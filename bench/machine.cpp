#include "bench/machine.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "cpu/cpu_backend.hpp"
#include "plan/gpu_backends.hpp"
#include "support/parallel.hpp"

namespace probpath::bench {
namespace {

// The value in the first "name: value" line of one of Linux's status files; empty if there is none.
std::string status_field(const char* path, std::string_view name) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name)) return line.substr(std::min(line.size(), line.find(':') + 2));
  }
  return {};
}

}  // namespace

Machine survey_machine() {
  return {.processor = status_field("/proc/cpuinfo", "model name"),
          .vector_target = vector_targets().front(),
          .threads = thread_count(),
          .gpus = survey_gpus().names};
}

std::size_t peak_memory() {
  return std::strtoull(status_field("/proc/self/status", "VmHWM").c_str(), nullptr, 10) * 1024;
}

// See proc(5). Where this is not allowed, the peak stays that of the whole run.
void reset_peak_memory() { std::ofstream("/proc/self/clear_refs") << 5; }

}  // namespace probpath::bench
