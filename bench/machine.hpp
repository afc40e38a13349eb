#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

namespace probpath::bench {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

struct Machine {
  std::string processor;
  std::string vector_target;
  unsigned threads = 0;
  double bytes_a_second = 0;  // Of reading an array larger than the caches, on those threads.
  std::vector<std::string> gpus;
};

Machine survey_machine();

// The most memory that this process has held since the last reset.
std::size_t peak_memory();
void reset_peak_memory();

}  // namespace probpath::bench
