#include "driver/device_backend.hpp"

#include <utility>

#include "driver/call.hpp"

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

  void answer(const Plan& plan, const Batch& batch, const Worlds& worlds, Answers answers) override {
    run(plan, [&](const Context& context) { answer_plan(context, batch, worlds, answers); });
  }

  void answer(const Closure& closure, const Batch& batch, const Worlds& worlds, Answers answers) override {
    run(closure.product.plan,
        [&](const Context& context) { answer_closure(context, closure, batch, worlds, answers); });
  }

  void spread(const Spread& spread, const Worlds& worlds, const Reductions& reductions) override {
    run(spread.product.plan, [&](const Context& context) { run_spread(context, spread, worlds, reductions); });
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
