#include "gradient/devices.hpp"

#include <algorithm>

#include "cpu/cpu_backend.hpp"
#include "gpu/backends.hpp"
#include "probpath/error.hpp"
#include "support/parallel.hpp"

namespace probpath {

Devices::Devices(const CircuitGraph& graph, std::uint64_t max_steps, const Execution& execution,
                 const DifferentiatorSettings& settings)
    : graph_(graph), execution_(execution), cpu_(make_cpu_circuits(graph, max_steps)) {
  for (const auto& make_backend : settings.make_backends) gpus_.push_back(make_backend(graph));
  if (!gpus_.empty()) return;
  const DeviceChoice choice = DeviceChoice::parse(execution.device);
  automatic_ = undecided_ = choice.automatic;
  for (const int number : choice.gpus) gpus_.push_back(make_gpu_circuits(graph, number, execution.memory));
}

void Devices::expect(double arcs, double searches) {
  constexpr double kSearchesPerCompilation = 8;  // Circuits are compiled on the host, which a GPU does not speed up.
  if (!undecided_ || searches < kSearchesPerCompilation || !gpu_repays_start(arcs * searches)) return;
  undecided_ = false;
  try {
    gpus_.push_back(make_gpu_circuits(graph_, 0, execution_.memory));
  } catch (const LimitError&) {  // NOLINT(bugprone-empty-catch): too old or too full; the CPU gives the same answers.
  }
}

CircuitCounts Devices::run(const CircuitCall& call) {
  constexpr std::size_t kFewestWarps = 2048;  // A smaller launch leaves most of a GPU idle.
  if (!gpus_.empty() && (!automatic_ || call.jobs.size() * call.worlds.block_count() >= kFewestWarps)) {
    try {
      return deal(call);
    } catch (const LimitError&) {
      if (!automatic_) throw;
      gpus_.clear();  // The host may have the memory that the GPU lacks.
    }
  }
  announce(cpu_->name());
  return cpu_->run(call);
}

CircuitCounts Devices::deal(const CircuitCall& call) {
  const std::size_t hands = gpus_.size() + 1;  // The last is the CPU's.
  const auto hand_of = [&](const CircuitJob& job) {
    return job.circuit.unsafe ? gpus_.size() : (job.pack->kept ? job.pack->number : job.place) % gpus_.size();
  };
  const auto backend = [&](std::size_t hand) -> CircuitBackend& { return hand < gpus_.size() ? *gpus_[hand] : *cpu_; };
  std::vector<std::vector<CircuitJob>> jobs(hands);
  for (const CircuitJob& job : call.jobs) jobs[hand_of(job)].push_back(job);
  for (std::size_t hand = 0; hand < hands; ++hand) {
    if (!jobs[hand].empty()) announce(backend(hand).name());
  }
  std::vector<CircuitCounts> parts(hands);
  parallel_workers(static_cast<unsigned>(hands), hands, [&](unsigned /*worker*/, std::size_t hand) {
    if (!jobs[hand].empty()) parts[hand] = backend(hand).run({jobs[hand], call.tally, call.worlds, call.memory});
  });
  CircuitCounts counts;
  std::vector<std::size_t> read(hands);
  for (const CircuitJob& job : call.jobs) counts.hits.push_back(parts[hand_of(job)].hits[read[hand_of(job)]++]);
  for (const CircuitCounts& part : parts) counts.sums.insert(counts.sums.end(), part.sums.begin(), part.sums.end());
  return counts;
}

void Devices::announce(const std::string& name) {
  if (!execution_.on_note || std::ranges::count(announced_, name) != 0) return;
  announced_.push_back(name);
  execution_.on_note("device: " + name);
}

}  // namespace probpath
