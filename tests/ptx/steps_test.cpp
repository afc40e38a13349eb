// What crosses to and from the card in a step of a training whose arrays are on it.
#include <gtest/gtest.h>

#include <vector>

#include "driver/device_backend.hpp"
#include "gradient/gpu_differentiator.hpp"
#include "ptx/fixture.hpp"
#include "support/random_case.hpp"

namespace probpath::gpu {
namespace {

TEST(TrainingStep, MovesFewerBytesThanTheGraphHasEdges) {
  ptx::reset();
  const Gpu gpu(open_gpu(0, 0));
  const Graph graph = oracle::random_hub_graph(1, 4000);
  const std::vector patterns{Pattern("a b?")};
  GpuDifferentiator differentiator(graph, patterns, {}, {.threads = 1},
                                   [&](const CircuitGraph& same) { return make_device_circuits(same, gpu); });
  EXPECT_GT(differentiator.stream(), 2U);  // DLPack reserves the numbers up to that.
  const auto chances = Buffer<double>::copy_of(gpu.device(), graph.probabilities());
  const auto sums = Buffer<WideSum>::filled(gpu.device(), graph.edge_count());
  const auto bytes_of_step = [&](std::uint64_t seed) {
    const ptx::Counts before = ptx::counts();
    const GpuDifferentiator::Inputs inputs{chances.data(), oracle::random_pairs(seed, graph, 16), 1024, seed};
    EXPECT_TRUE(differentiator.probabilities(inputs));
    differentiator.add_sums(inputs, std::vector(inputs.pairs.size(), 1.0), 0, sums.data());
    return ptx::counts().bytes_up - before.bytes_up + ptx::counts().bytes_down - before.bytes_down;
  };
  EXPECT_GT(bytes_of_step(1), 4 * graph.edge_count());
  EXPECT_LT(bytes_of_step(2), graph.edge_count());
}

}  // namespace
}  // namespace probpath::gpu
