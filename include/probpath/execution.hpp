#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace probpath {

/// How the work is run. No answer depends on it.
struct Execution {
  /// "auto", "cpu", "cuda", or "cuda:" and device numbers with commas between them.
  std::string device = "auto";
  /// 0: all cores.
  unsigned threads = 0;
  /// Bytes, the graph included. 0: most of what the machine has.
  std::size_t memory = 0;
  /// Told the share of the work that is done, by one thread at a time. It may throw to cancel the work.
  std::function<void(double)> on_progress;
  /// Told what a person would want to know, such as how a file was read or which device ran.
  std::function<void(std::string_view)> on_note;
};

/// Runs `work` on at most this many threads (0: all cores). It bounds the calls that take no Execution, such as
/// reading.
void with_threads(unsigned threads, const std::function<void()>& work);

}  // namespace probpath
