#pragma once

#include <memory>
#include <string>
#include <vector>

#include "circuit/circuit_backend.hpp"
#include "plan/backend.hpp"
#include "probpath/graph.hpp"

namespace probpath {

// Runs on the threads that `with_threads` allows at each call. `vector_target` is one of `vector_targets()`, or empty
// for the best.
std::unique_ptr<Backend> make_cpu_backend(const Graph& graph, const std::string& vector_target = {});

// The instruction sets that were compiled in and that this processor has, best first.
std::vector<std::string> vector_targets();

std::unique_ptr<CircuitBackend> make_cpu_circuits(const CircuitGraph& graph, std::uint64_t max_steps,
                                                  const std::string& vector_target = {});

}  // namespace probpath
