#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plan/backend.hpp"
#include "probpath/query.hpp"

namespace probpath {

// Execution::device, checked.
struct DeviceChoice {
  bool automatic = false;
  std::vector<int> gpus;  // Empty for the CPU, which is also where an automatic choice starts.

  // Throws InputError.
  static DeviceChoice parse(const std::string& text);
};

// A GPU backend if this much work repays starting one and there is one that works; else null.
std::unique_ptr<Backend> gpu_if_it_pays(const Graph& graph, double crossings, std::size_t memory);

}  // namespace probpath
