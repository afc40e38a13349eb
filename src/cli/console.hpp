#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

namespace probpath::cli {

// Standard error: notes, and on a terminal a progress bar with the time left. Safe to call from any thread.
class Console {
 public:
  Console() { start("working"); }
  ~Console();

  bool quiet = false;

  // One line, unless --quiet.
  void note(std::string_view text);
  // The same even then, and as it is.
  void print(std::string_view text);
  // Names the work that `progress` reports from now on, and restarts the estimate of the time left.
  void start(std::string task);
  // The share done, from 0 to 1. The bar shows only once the task has taken a moment.
  void progress(double share);
  // Wipes the bar, as before writing to standard output.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  void wipe();

  std::mutex mutex_;
  bool drawn_ = false;
  std::string task_;
  double first_share_ = -1;
  Clock::time_point started_;
  Clock::time_point next_draw_;
};

}  // namespace probpath::cli
