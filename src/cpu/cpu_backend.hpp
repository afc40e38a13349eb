#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "circuit/circuit_backend.hpp"
#include "plan/backend.hpp"
#include "probpath/graph.hpp"

namespace probpath {

// The kind of table for sweeps that many pairs share; see dense_pass.cpp. Only tests force one.
enum class Tables : std::uint8_t { cheaper, sparse, dense };

// Runs on the threads that `with_threads` allows at each call. `vector_target` is one of `vector_targets()`, or empty
// for the best.
std::unique_ptr<Backend> make_cpu_backend(const Graph& graph, const std::string& vector_target = {},
                                          Tables tables = Tables::cheaper);

// The instruction sets that were compiled in and that this processor has, best first.
std::vector<std::string> vector_targets();

std::unique_ptr<CircuitBackend> make_cpu_circuits(const CircuitGraph& graph, std::uint64_t max_steps,
                                                  const std::string& vector_target = {});

}  // namespace probpath
