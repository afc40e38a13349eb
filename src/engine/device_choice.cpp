#include "engine/device_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <charconv>

#include "plan/gpu_backends.hpp"
#include "probpath/error.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

// Estimates, since no GPU has been timed: what it takes to start CUDA, and the launches and waits of one call.
constexpr double kStartSeconds = 1;
constexpr double kCallSeconds = 2e-3;

// What "auto" has learned in this process.
std::atomic<double> seconds_forgone = 0;  // In calls that would have gone to a GPU that was open.
std::atomic<bool> gpu_is_unusable = false;

}  // namespace

DeviceChoice DeviceChoice::parse(const std::string& text) {
  if (text == "auto") return {.automatic = true};
  if (text == "cpu") return {};
  if (text == "cuda") return {.gpus = {0}};
  DeviceChoice choice;
  const char* const end = text.data() + text.size();
  for (const char* at = text.starts_with("cuda:") ? &text[4] : end; at != end;) {
    int number = -1;
    at = std::from_chars(at + 1, end, number).ptr;
    if (number < 0 || (at != end && *at != ',') || std::ranges::count(choice.gpus, number) != 0) break;
    choice.gpus.push_back(number);
    if (at == end) return choice;
  }
  throw InputError(
      {.cause = fmt::format("unknown device '{}'", text), .remedy = "use auto, cpu, cuda, cuda:1 or cuda:0,1"});
}

Dispatcher::Dispatcher(const Execution& execution)
    : choice_(DeviceChoice::parse(execution.device)), on_note_(execution.on_note) {
  for (const int number : choice_.gpus) open_gpu(number);
}

// A job of many short calls starts the GPU once they have together taken as long as that does.
std::vector<int> Dispatcher::gpus_for(double seconds) const {
  if (!choice_.automatic) return choice_.gpus;
  const double on_cpu = seconds / thread_count();
  if (on_cpu < kCallSeconds || gpu_is_unusable) return {};
  if (is_gpu_open(0)) return {0};
  if (seconds_forgone.fetch_add(on_cpu) + on_cpu < kStartSeconds) return {};
  try {
    open_gpu(0);
    return {0};
  } catch (const LimitError&) {
    gpu_is_unusable = true;  // There is none, or it is too old or too full.
    return {};
  }
}

void Dispatcher::run(double seconds, const std::function<void(std::span<const int>)>& on_gpus,
                     const std::function<void()>& on_cpu) {
  const std::vector<int> gpus = gpus_for(seconds);
  if (gpus.empty()) return on_cpu();
  if (!choice_.automatic) return on_gpus(gpus);
  try {
    return on_gpus(gpus);
  } catch (const GpuFault& fault) {
    gpu_is_unusable = true;  // Most faults spoil CUDA for the whole process.
    if (on_note_) on_note_(fmt::format("going on with the CPU: {}", fault.what()));
  } catch (const LimitError&) {
    choice_.automatic = false;  // The host may have the memory that the GPU lacks.
  }
  on_cpu();
}

void Dispatcher::announce(const std::string& name) {
  if (!on_note_ || std::ranges::count(announced_, name) != 0) return;
  announced_.push_back(name);
  on_note_("device: " + name);
}

}  // namespace probpath
