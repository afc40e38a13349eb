#include "gradient/devices.hpp"

#include <algorithm>

#include "cpu/cpu_backend.hpp"
#include "plan/gpu_backends.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

// The time of one thread for one arc of a circuit in one block. MovieLens' `r4 simF{1,2}` takes 1.5e-8 on a Zen 5
// core. The other constants of gradients and circuits are untuned.
constexpr double kArcSeconds = 2e-8;

}  // namespace

Devices::Devices(const CircuitGraph& graph, std::uint64_t max_steps, const Execution& execution,
                 const DifferentiatorSettings& settings)
    : graph_(graph),
      memory_(execution.memory),
      dispatcher_(execution),
      is_given_(!settings.make_backends.empty()),
      cpu_(make_cpu_circuits(graph, max_steps)) {
  for (const auto& make_backend : settings.make_backends) gpus_.push_back(make_backend(graph));
}

void Devices::expect(double arcs, double searches) {
  constexpr double kSearchesPerCompilation = 8;
  is_compile_bound_ = searches < kSearchesPerCompilation;
  if (!is_compile_bound_) dispatcher_.expect(arcs * searches * kArcSeconds);
}

CircuitCounts Devices::run(const CircuitCall& call) {
  constexpr std::size_t kFewestWarps = 2048;  // A smaller launch leaves most of a GPU idle.
  if (is_given_) return run_shards(call);
  double arcs = 0;
  for (const CircuitJob& job : call.jobs) arcs += job.arcs;
  const bool suits_gpu = !is_compile_bound_ && call.jobs.size() * call.worlds.block_count() >= kFewestWarps;
  CircuitCounts counts;
  const auto on_gpus = [&](std::span<const int> numbers) {
    for (const int number : numbers.subspan(gpus_.size())) gpus_.push_back(make_gpu_circuits(graph_, number, memory_));
    counts = run_shards(call);
  };
  dispatcher_.run(suits_gpu ? arcs * call.worlds.block_count() * kArcSeconds : 0, on_gpus, [&] {
    dispatcher_.announce(cpu_->name());
    counts = cpu_->run(call);
  });
  return counts;
}

void Devices::forget_packs() {
  for (const auto& gpu : gpus_) gpu->forget_packs();
}

CircuitCounts Devices::run_shards(const CircuitCall& call) {
  const std::size_t shards = gpus_.size() + 1;  // The last is the CPU's.
  const auto shard_of = [&](const CircuitJob& job) {
    return job.unsafe ? gpus_.size() : (job.pack->kept ? job.pack->number : job.place) % gpus_.size();
  };
  const auto backend = [&](std::size_t shard) -> CircuitBackend& {
    return shard < gpus_.size() ? *gpus_[shard] : *cpu_;
  };
  std::vector<std::vector<CircuitJob>> jobs(shards);
  for (const CircuitJob& job : call.jobs) jobs[shard_of(job)].push_back(job);
  for (std::size_t shard = 0; shard < shards; ++shard) {
    if (!jobs[shard].empty()) dispatcher_.announce(backend(shard).name());
  }
  std::vector<CircuitCounts> parts(shards);
  parallel_workers(static_cast<unsigned>(shards), shards, [&](unsigned /*worker*/, std::size_t shard) {
    if (!jobs[shard].empty())
      parts[shard] = backend(shard).run({jobs[shard], call.tally, call.sums, call.worlds, call.memory});
  });
  CircuitCounts counts;
  std::vector<std::size_t> read(shards);
  for (const CircuitJob& job : call.jobs) counts.hits.push_back(parts[shard_of(job)].hits[read[shard_of(job)]++]);
  for (const CircuitCounts& part : parts) counts.sums.insert(counts.sums.end(), part.sums.begin(), part.sums.end());
  return counts;
}

}  // namespace probpath
