#include "engine/device_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "gpu/backends.hpp"
#include "probpath/error.hpp"
#include "support/parallel.hpp"

namespace probpath {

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

bool gpu_repays_start(double crossings) {
  // About a second of one core, which is what starting CUDA and copying a graph may take.
  constexpr double kCrossingsPerThread = 3e8;
  if (crossings < kCrossingsPerThread * thread_count()) return false;
  static const bool any_gpu = !survey_gpus().names.empty();
  return any_gpu;
}

}  // namespace probpath
