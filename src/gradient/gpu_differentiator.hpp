// The steps of a training whose edge probabilities and gradients are in the caller's arrays on a GPU. The graph stays
// there, as do the circuits of the last pairs. So a step's host work and transfers do not grow with the graph.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "gradient/differentiator.hpp"
#include "support/progress.hpp"

namespace probpath {

// Each call brings all that it needs, so calls may come in any order and from any thread. The answers are those of
// `query` and of `gradient`.
class GpuDifferentiator {
 public:
  using MakeBackend = std::function<std::unique_ptr<GpuCircuitBackend>(const CircuitGraph&)>;

  struct Inputs {
    const double* probabilities;  // On the GPU, for each edge.
    std::vector<Pair> pairs;
    std::uint32_t worlds;
    std::uint64_t seed;
  };

  // Throws LimitError for an unsafe pattern. The graph's own probabilities do not count, and nor does
  // Execution::device.
  GpuDifferentiator(const Graph& graph, std::span<const Pattern> patterns, const GradientOptions& options,
                    const Execution& execution, const MakeBackend& make_backend);

  // The caller makes this stream wait for its own before each call. A call has finished its work when it returns.
  std::uintptr_t stream() const { return backend_->stream(); }

  // Then `query` may be far faster than `probabilities`, as its pairs share their searches.
  bool has_loops() const { return has_loops_; }

  // Pair by pair, and then by pattern, as are weights. Nothing if an edge's probability is outside [0, 1].
  std::optional<std::vector<double>> probabilities(const Inputs& inputs, const OnProgress& on_progress = {});

  // Weights of very different sizes are summed apart, in bands. The gradient is the total over the bands of
  // sum / worlds * unit. Throws InputError for a weight that is not finite.
  static std::vector<double> units(std::span<const double> weights);
  // Adds one band's sums to an array on the GPU with one for each edge. `probabilities` has accepted the inputs.
  void add_sums(const Inputs& inputs, std::span<const double> weights, std::size_t band, WideSum* sums,
                const OnProgress& on_progress = {});

 private:
  bool prepare(const Inputs& inputs, const OnProgress& on_progress);

  std::mutex mutex_;
  std::size_t pattern_count_;
  bool has_loops_ = false;
  OnProgress on_progress_;                  // Of the latest call.
  GpuCircuitBackend* backend_ = nullptr;    // The differentiator owns it.
  std::optional<std::vector<Pair>> pairs_;  // Of its questions.
  std::unique_ptr<Differentiator> differentiator_;
};

}  // namespace probpath
