#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "cli/command.hpp"
#include "cli/commands/selftest_checks.hpp"
#include "cli/options/shared_flags.hpp"
#include "cpu/cpu_backend.hpp"
#include "engine/device_choice.hpp"
#include "plan/gpu_backends.hpp"

namespace probpath::cli {
namespace {

struct Candidate {
  std::string name;
  MakeBackend make_backend;
  MakeCircuits make_circuits;  // May be empty.
};

Candidate on_cpu(const std::string& vector_target) {
  return {"cpu " + vector_target, [=](const Graph& graph) { return make_cpu_backend(graph, vector_target); },
          [=](const CircuitGraph& graph) { return make_cpu_circuits(graph, 0, vector_target); }};
}

class Selftest : public Command {
  void declare(Flags& flags) override {
    flags.whole("--scale", "N", "The size of the generated workloads", scale_, 1, 200);
    declare_execution(flags, execution);
  }

  int run(const Flags& /*flags*/) override {
    choose_gpus();
    const std::vector<Workload> workloads = selftest_workloads(scale_);
    const std::string reference = vector_targets().front();
    const Execution quiet{.device = "cpu", .threads = execution.threads, .memory = execution.memory};
    fmt::print("Each run is compared, bit for bit, with cpu {}.\n", reference);
    for (const Workload& workload : workloads) {
      const std::vector<std::uint32_t> expected = workload.count(on_cpu(reference).make_backend, quiet);
      const std::vector<double> gradients = workload.gradients(on_cpu(reference).make_circuits, quiet);
      for (const Candidate& candidate : candidates(workload.graph)) {
        std::string fault = first_difference(workload, expected, workload.count(candidate.make_backend, quiet));
        if (fault.empty() && candidate.make_circuits && workload.gradients(candidate.make_circuits, quiet) != gradients)
          fault = "a gradient";
        ++runs_;
        failures_ += fault.empty() ? 0 : 1;
        fmt::print("{:<23} {:<25} {}\n", workload.name, candidate.name, fault.empty() ? "ok" : "DIFFERS: " + fault);
      }
    }
    if (failures_ != 0) {
      fmt::print("FAILED: {} of {} runs differ.\n", failures_, runs_);
      return 1;
    }
    fmt::print("All {} runs agree{}.\n", runs_, gpus_.empty() ? "; no GPU was checked" : "");
    return 0;
  }

  void choose_gpus() {
    const DeviceChoice choice = DeviceChoice::parse(execution.device);
    gpus_ = choice.gpus;
    if (choice.automatic) {
      const GpuSurvey survey = survey_gpus();
      if (survey.names.empty()) fmt::print("No GPU: {}.\n", survey.why_none);
      gpus_.resize(survey.names.size());
      std::iota(gpus_.begin(), gpus_.end(), 0);
    }
    for (const int number : gpus_) fmt::print("Checking {}.\n", gpu::Gpu::resident(number, 0).device().name());
  }

  // The reference runs again too: on a processor with one vector target, that is all there is to compare.
  std::vector<Candidate> candidates(const Graph& graph) const {
    std::vector<Candidate> all;
    for (const std::string& target : vector_targets()) all.push_back(on_cpu(target));
    for (const int number : gpus_) {
      for (const GpuSetting& setting : selftest_settings(graph)) {
        const std::size_t memory = setting.memory != 0 ? setting.memory : execution.memory;
        all.push_back({fmt::format("cuda:{} {}", number, setting.name),
                       [=](const Graph& same) {
                         return gpu::make_device_backend(same, gpu::Gpu::resident(number, memory), setting.tuning);
                       },
                       [=, this](const CircuitGraph& same) {
                         return gpu::make_device_circuits(same, gpu::Gpu::resident(number, execution.memory),
                                                          setting.tuning);
                       }});
      }
    }
    if (gpus_.size() > 1) {
      all.push_back(
          {"the GPUs together", [this](const Graph& same) { return make_gpu_backend(same, gpus_, execution.memory); }});
    }
    return all;
  }

  static std::string first_difference(const Workload& workload, const std::vector<std::uint32_t>& expected,
                                      const std::vector<std::uint32_t>& found) {
    const std::size_t cell = std::ranges::mismatch(expected, found).in1 - expected.begin();
    if (cell == expected.size()) return {};
    const Pair pair = workload.pairs[cell / workload.patterns.size()];
    return fmt::format("{} from {} to {} holds in {} worlds, not {}",
                       workload.patterns[cell % workload.patterns.size()].text(), workload.graph.node(pair.source).name,
                       workload.graph.node(pair.target).name, found[cell], expected[cell]);
  }

  std::uint32_t scale_ = 30;
  std::vector<int> gpus_;
  std::size_t runs_ = 0;
  std::size_t failures_ = 0;
};

const Registration<Selftest> kSelftest({
    .name = "selftest",
    .rank = 110,
    .summary = "Check this machine's GPUs and vector units against each other, bit for bit",
    .examples = "# Every GPU that there is, and every vector instruction set\n"
                "probpath selftest\n"
                "# Fail if there is no usable GPU\n"
                "probpath selftest --device cuda",
});

}  // namespace
}  // namespace probpath::cli
