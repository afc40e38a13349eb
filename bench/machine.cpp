#include "bench/machine.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <string_view>

#include "cpu/cpu_backend.hpp"
#include "gpu/backends.hpp"
#include "support/memory.hpp"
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

double measure_bandwidth() {
  constexpr std::size_t kGrain = std::size_t{1} << 18;
  LargeVector<std::uint64_t> words(std::min(std::size_t{1} << 29, memory_budget(0) / 4) / sizeof(std::uint64_t));
  std::uint64_t* const data = words.data();
  parallel_for(words.size(), kGrain,
               [&](std::size_t begin, std::size_t end) { std::iota(data + begin, data + end, 0); });
  std::atomic<std::uint64_t> sum = 0;
  double best = 0;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Stopwatch watch;
    parallel_for(words.size(), kGrain, [&](std::size_t begin, std::size_t end) {
      sum += std::accumulate(data + begin, data + end, std::uint64_t{0});
    });
    best = std::max(best, static_cast<double>(words.size() * sizeof(std::uint64_t)) / watch.seconds());
  }
  return best;
}

}  // namespace

Machine survey_machine() {
  return {.processor = status_field("/proc/cpuinfo", "model name"),
          .vector_target = vector_targets().front(),
          .threads = thread_count(),
          .bytes_a_second = measure_bandwidth(),
          .gpus = survey_gpus().names};
}

std::size_t peak_memory() {
  return std::strtoull(status_field("/proc/self/status", "VmHWM").c_str(), nullptr, 10) * 1024;
}

// See proc(5). Where this is not allowed, the peak stays that of the whole run.
void reset_peak_memory() { std::ofstream("/proc/self/clear_refs") << 5; }

}  // namespace probpath::bench
