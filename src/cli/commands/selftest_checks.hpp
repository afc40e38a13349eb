// The generated workloads of `probpath selftest`, and the settings that send a GPU down each of its routes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "driver/device_backend.hpp"
#include "engine/engine.hpp"
#include "gradient/differentiator.hpp"

namespace probpath::cli {

using MakeBackend = std::function<std::unique_ptr<Backend>(const Graph&)>;

using MakeCircuits = std::function<std::unique_ptr<CircuitBackend>(const CircuitGraph&)>;

struct Workload {
  std::string name;
  Graph graph;
  std::vector<Pattern> patterns;
  std::vector<Pair> pairs;
  QueryOptions options;
  std::optional<Strategy> strategy;

  std::vector<std::uint32_t> count(const MakeBackend& make_backend, const Execution& execution) const;
  // Of the first few pairs and all the patterns: by probability, by logit, and by the difference of successes.
  std::vector<double> gradients(const MakeCircuits& make_circuits, const Execution& execution) const;
};

// The graphs and the numbers of pairs grow with `scale`, which is at least 1.
std::vector<Workload> selftest_workloads(std::uint32_t scale);

struct GpuSetting {
  std::string name;
  gpu::Tuning tuning;
  std::size_t memory = 0;
};

std::vector<GpuSetting> selftest_settings(const Graph& graph);

}  // namespace probpath::cli
