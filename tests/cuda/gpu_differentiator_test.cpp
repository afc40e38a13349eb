// Steps on the caller's arrays, against the CPU's queries and gradients.
#include "gradient/gpu_differentiator.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "cuda/machines.hpp"
#include "driver/lists.hpp"
#include "probpath/error.hpp"
#include "support/random_case.hpp"

namespace probpath::gpu {
namespace {

class CallersArrays : public OnEachMachine {
 protected:
  static constexpr std::size_t kMemory = std::size_t{256} << 20;

  struct Step {
    Graph graph;
    Buffer<double> probabilities;
    GpuDifferentiator::Inputs inputs;
  };

  void SetUp() override {
    OnEachMachine::SetUp();
    if (!IsSkipped()) gpu_ = std::make_unique<Gpu>(open(kMemory));
  }

  Device& device() const { return gpu_->device(); }

  GpuDifferentiator make(std::span<const Pattern> patterns, const GradientOptions& options) const {
    return {graph_, patterns, options, cpu_,
            [&](const CircuitGraph& same) { return make_device_circuits(same, *gpu_); }};
  }

  // Other probabilities, some 0 and some 1, with other pairs and other worlds.
  Step step(std::uint32_t seed, std::uint32_t worlds) const {
    std::vector<double> chances(graph_.edge_count());
    for (std::size_t edge = 0; edge < chances.size(); ++edge)
      chances[edge] = static_cast<double>(edge * seed % 11) / 10;
    Step made{graph_.with_probabilities(chances), Buffer<double>::copy_of(device(), chances)};
    made.inputs = {made.probabilities.data(), oracle::random_pairs(seed, graph_, 40), worlds, seed};
    return made;
  }

  std::vector<double> gradient_of(GpuDifferentiator& differentiator, const Step& step,
                                  std::span<const double> weights) const {
    std::vector<double> total(graph_.edge_count());
    const std::vector<double> units = GpuDifferentiator::units(weights);
    for (std::size_t band = 0; band < units.size(); ++band) {
      const auto sums = Buffer<WideSum>::filled(device(), total.size());
      differentiator.add_sums(step.inputs, weights, band, sums.data());
      for (auto value = total.begin(); const auto [high, low] : sums.to_host())
        *value++ += (static_cast<double>(high) * 0x1p32 + static_cast<double>(low)) / step.inputs.worlds * units[band];
    }
    return total;
  }

  Graph graph_ = oracle::random_hub_graph(1, 60);
  Execution cpu_{.device = "cpu", .threads = 1};
  std::unique_ptr<Gpu> gpu_;
};

// The label `c` is certain in the graph, and is not always differentiated, but the arrays change it too.
TEST_P(CallersArrays, GiveTheAnswersOfTheCpuInAnyOrderOfCalls) {
  const std::vector patterns{Pattern("c b{1,2}"), Pattern("a+")};
  const std::array steps = {step(3, 1024), step(7, 1500)};
  std::vector<double> weights(80);
  for (std::size_t place = 0; place < weights.size(); ++place)
    weights[place] = (static_cast<double>(place * 37 % 23) - 7) * (place % 3 == 0 ? 0x1p-20 : 1);
  ASSERT_GT(GpuDifferentiator::units(weights).size(), 1);
  for (const std::vector<std::string>& labels : {std::vector<std::string>{}, {"b"}}) {
    GradientOptions options{.query = {.paths = Paths::walk}, .labels = labels};
    GpuDifferentiator differentiator = make(patterns, options);
    const std::array found = {differentiator.probabilities(steps[0].inputs),
                              differentiator.probabilities(steps[1].inputs)};
    for (const std::size_t nth : {1, 0}) {
      const auto& [changed, array, inputs] = steps[nth];
      options.query.worlds = inputs.worlds;
      options.query.seed = inputs.seed;
      std::vector<double> expected(weights.size());
      for (std::size_t pattern = 0; pattern < 2; ++pattern) {
        for (std::size_t pair = 0;
             const Estimate& one : query(changed, patterns[pattern], inputs.pairs, options.query, cpu_))
          expected[2 * pair++ + pattern] = one.probability;
      }
      EXPECT_EQ(found[nth], expected);
      std::vector<double> slopes(graph_.edge_count());
      for (const auto [edge, value] : gradients(changed, patterns, inputs.pairs, weights, options, cpu_).entries)
        slopes[edge] += value;
      EXPECT_LT(std::ranges::min(slopes), 0);
      EXPECT_GT(std::ranges::max(slopes), 0);
      EXPECT_THAT(gradient_of(differentiator, steps[nth], weights),
                  ::testing::Pointwise(::testing::DoubleNear(1e-12), slopes));
    }
  }
}

TEST_P(CallersArrays, AreAddedTo) {
  const std::vector patterns{Pattern("a b")};
  const Step one = step(3, 1024);
  const std::vector<double> weights(one.inputs.pairs.size(), -0.3);
  GpuDifferentiator differentiator = make(patterns, {});
  const auto sums = Buffer<WideSum>::filled(device(), graph_.edge_count());
  differentiator.add_sums(one.inputs, weights, 0, sums.data());
  const WideSum least = std::ranges::min(sums.to_host(), {}, &WideSum::high);
  ASSERT_LT(least.high, 0);
  differentiator.add_sums(one.inputs, weights, 0, sums.data());
  EXPECT_EQ(std::ranges::min(sums.to_host(), {}, &WideSum::high).high, 2 * least.high);
}

TEST_P(CallersArrays, GiveTheThresholdsOfTheHost) {
  std::vector<double> chances = {0, -0.0, 1, 0.3, std::numeric_limits<double>::denorm_min(), 1e-300};
  for (int exponent = 1; exponent < 54; ++exponent) {
    const double power = std::ldexp(1, -exponent);
    chances.insert(chances.end(), {power, std::nextafter(power, 0), 1.7 * power, 1 - power});
  }
  const auto array = Buffer<double>::copy_of(device(), chances);
  const Buffer<std::uint32_t> thresholds(device(), chances.size());
  const auto is_wrong = Buffer<std::uint8_t>::filled(device(), 1);
  launch(device(), chances.size(),
         ReadProbabilities{
             {reinterpret_cast<const std::uint64_t*>(array.data()), array.size()}, thresholds.span(), is_wrong.span()});
  std::vector<std::uint32_t> expected(chances.size());
  std::ranges::transform(chances, expected.begin(), threshold_of);
  EXPECT_EQ(thresholds.to_host(), expected);
  EXPECT_EQ(is_wrong.read(0), 0);
}

// The last edge has a label that the pattern does not cross.
TEST_P(CallersArrays, AreRefusedWithANumberThatIsNoProbability) {
  const std::vector patterns{Pattern("a")};
  const Step one = step(3, 1024);
  GpuDifferentiator differentiator = make(patterns, {});
  for (const double last : {-1e-300, std::nextafter(1.0, 2), std::nan(""), HUGE_VAL, 1.0}) {
    device().upload(one.probabilities.data() + graph_.edge_count() - 1, &last, sizeof last);
    EXPECT_EQ(differentiator.probabilities(one.inputs).has_value(), last == 1) << last;
  }
}

TEST_P(CallersArrays, DoNotServeUnsafePatterns) { EXPECT_THROW(make(std::vector{Pattern("(a a)+")}, {}), LimitError); }

INSTANTIATE_TEST_SUITE_P(On, CallersArrays, ::testing::Values(Machine::emulator, Machine::gpu),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace probpath::gpu
