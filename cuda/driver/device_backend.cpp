#include "driver/device_backend.hpp"

#include <utility>

#include "driver/closure/closures.hpp"
#include "driver/sweep/call.hpp"

namespace probpath::gpu {
namespace {

class DeviceBackend final : public Backend {
 public:
  DeviceBackend(const Graph& graph, Gpu gpu, Tuning tuning)
      : graph_(GraphData::shared(graph)), gpu_(std::move(gpu)), tuning_(std::move(tuning)) {}
  ~DeviceBackend() override {
    gpu_.leave([&] { graph_.reset(); });
  }

  std::string name() const override { return gpu_.device().name(); }

  void count(const Plan& plan, const Batch& batch, const Worlds& worlds, std::span<std::uint32_t> counts) override {
    run(plan, [&](const Context& context) { count_worlds(context, batch, worlds, counts); });
  }
  void count(const Closure& closure, const Batch& batch, const Worlds& worlds,
             std::span<std::uint32_t> counts) override {
    run(closure.product.plan,
        [&](const Context& context) { search_closure(context, closure, batch, worlds, counts, {}); });
  }

  void spread(const Spread& spread, const Worlds& worlds, const Reductions& reductions) override {
    run(spread.product.plan, [&](const Context& context) { run_spread(context, spread, worlds, reductions); });
  }

  void list_worlds(const Plan& plan, const Batch& batch, const Worlds& block, std::span<Mask> masks) override {
    run(plan, [&](const Context& context) { list_pair_worlds(context, batch, block.block(0), masks); });
  }
  void list_worlds(const Closure& closure, const Batch& batch, const Worlds& block, std::span<Mask> masks) override {
    run(closure.product.plan,
        [&](const Context& context) { search_closure(context, closure, batch, block, {}, masks); });
  }

 private:
  void run(const Plan& plan, const std::function<void(const Context&)>& work) {
    gpu_.use([&] {
      ResidentGraph resident(graph_, gpu_);
      work({gpu_.device(), resident, tuning_, plan});
    });
  }

  std::shared_ptr<const GraphData> graph_;
  Gpu gpu_;
  Tuning tuning_;
};

}  // namespace

std::unique_ptr<Backend> make_device_backend(const Graph& graph, Gpu gpu, Tuning tuning) {
  return std::make_unique<DeviceBackend>(graph, std::move(gpu), std::move(tuning));
}

}  // namespace probpath::gpu
