#include "cli/console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include "probpath/error.hpp"

namespace probpath::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kBarWidth = 24;
constexpr const char* kWipeLine = "\r\x1b[K";

std::string time_left(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::min(std::ceil(seconds), 1e9));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

// A line that wrapped could not be drawn over.
std::size_t usable_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1 : 79;
}

}  // namespace

Console::~Console() { wipe(); }

void Console::note(std::string_view text) {
  if (!quiet) print(spell_settings(text, Spelling::flag));
}

void Console::print(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  wipe();
  std::fputs(fmt::format("{}\n", text).c_str(), stderr);
}

void Console::start(std::string task) {
  const std::scoped_lock lock(mutex_);
  task_ = std::move(task);
  first_share_ = -1;
  next_draw_ = Clock::now() + 300ms;
}

void Console::progress(double share) {
  static const bool is_terminal = ::isatty(STDERR_FILENO) != 0;
  if (quiet || !is_terminal) return;
  const std::scoped_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  share = std::clamp(share, 0.0, 1.0);
  // The pace is measured from the first report, since a resumed job does not start at 0.
  if (first_share_ < 0 || share < first_share_) {
    first_share_ = share;
    started_ = now;
  }
  if (share >= 1) return wipe();
  if (now < next_draw_) return;
  next_draw_ = now + 100ms;

  std::string line =
      fmt::format("{} [{:<{}}] {:3.0f}%", task_, std::string(static_cast<std::size_t>(share * kBarWidth), '#'),
                  kBarWidth, std::floor(100 * share));
  if (share > first_share_) {
    const std::chrono::duration<double> elapsed = now - started_;
    line += fmt::format("  {} left", time_left(elapsed.count() * (1 - share) / (share - first_share_)));
  }
  std::fputs((kWipeLine + line.substr(0, usable_columns())).c_str(), stderr);
  drawn_ = true;
}

void Console::clear() {
  const std::scoped_lock lock(mutex_);
  wipe();
}

void Console::wipe() {
  if (std::exchange(drawn_, false)) std::fputs(kWipeLine, stderr);
}

}  // namespace probpath::cli
