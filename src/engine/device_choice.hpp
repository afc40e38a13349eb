#pragma once

#include <string>
#include <vector>

namespace probpath {

// Execution::device, checked.
struct DeviceChoice {
  bool automatic = false;
  std::vector<int> gpus;  // Empty for the CPU, which is also where an automatic choice starts.

  // Throws InputError.
  static DeviceChoice parse(const std::string& text);
};

// Whether there is a GPU, and this much work repays starting it.
bool gpu_repays_start(double crossings);

}  // namespace probpath
