#include "gradient/circuit_store.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "support/parallel.hpp"

namespace probpath {
namespace {

constexpr std::size_t kLargestPack = std::size_t{4} << 20;

std::size_t most_jobs(std::size_t memory) {
  return std::clamp<std::size_t>(memory / 32 / sizeof(CircuitJob), 1, std::size_t{1} << 18);
}

}  // namespace

CircuitStore::CircuitStore(const CircuitGraph& graph, std::vector<Question> questions)
    : graph_(graph), questions_(std::move(questions)) {}

std::size_t CircuitStore::bytes() const {
  return questions_.size() * sizeof(Question) + kept_.size() * sizeof(CircuitJob) + pack_bytes_;
}

void CircuitStore::keep(std::size_t memory, const OnProgress& on_progress) {
  std::vector<std::uint32_t> all(questions_.size());
  std::iota(all.begin(), all.end(), 0);
  kept_.reserve(std::min(all.size(), memory / 2 / sizeof(CircuitJob)));
  while (kept_.size() < all.size() && bytes() < memory / 2) {
    kept_.resize(compile(all, kept_.size(), memory / 4));
    for (const Worker& worker : workers_) {
      CircuitPack& pack = packs_.emplace_back(worker.pack);
      pack.kept = true;
      pack.number = static_cast<std::uint32_t>(packs_.size());
      pack_bytes_ += pack.bytes();
      for (const CircuitJob& job : worker.jobs) kept_[job.place] = {&pack, job.circuit};
    }
    if (on_progress) on_progress(static_cast<double>(kept_.size()) / static_cast<double>(all.size()));
  }
  workers_.clear();
}

std::size_t CircuitStore::list(std::span<const std::uint32_t> asked, std::size_t first, std::size_t memory,
                               std::vector<CircuitJob>& jobs) {
  constexpr std::size_t kAhead = 16;
  const std::size_t end = compile(asked, first, memory);
  jobs.clear();
  for (std::size_t place = first; place < end; ++place) {
    if (place + kAhead < end && asked[place + kAhead] < kept_.size()) __builtin_prefetch(&kept_[asked[place + kAhead]]);
    if (asked[place] >= kept_.size() || kept_[asked[place]].circuit.arcs == 0) continue;
    jobs.emplace_back(kept_[asked[place]]).place = static_cast<std::uint32_t>(place);
  }
  for (const Worker& worker : workers_) jobs.insert(jobs.end(), worker.jobs.begin(), worker.jobs.end());
  return end;
}

// Leaves in the workers the circuits that are not kept, of the questions up to the place that it returns.
std::size_t CircuitStore::compile(std::span<const std::uint32_t> asked, std::size_t first, std::size_t memory) {
  asked = asked.first(std::min(asked.size(), first + most_jobs(memory)));
  if (kept_.size() == questions_.size()) return asked.size();
  for (;;) {
    const unsigned threads = one_thread_ ? 1 : thread_count();
    try {
      return compile_on(threads, asked, first, memory);
    } catch (const MemoryShortfall&) {
      workers_.clear();
      if (threads == 1) throw;
      one_thread_ = true;
    }
  }
}

std::size_t CircuitStore::compile_on(unsigned threads, std::span<const std::uint32_t> asked, std::size_t first,
                                     std::size_t memory) {
  const std::size_t pack_bytes = std::min(kLargestPack, memory / 16 / threads);
  while (workers_.size() < threads) workers_.push_back({CircuitBuilder(graph_, memory * 3 / 4 / threads)});
  std::atomic<std::size_t> next = first;
  parallel_workers(threads, threads, [&](unsigned /*thread*/, std::size_t number) {
    Worker& worker = workers_[number];
    worker.pack.clear();

    worker.jobs.clear();
    for (std::size_t place = 0; worker.pack.bytes() <= pack_bytes && (place = next++) < asked.size();) {
      if (asked[place] < kept_.size()) continue;
      const Question& question = questions_[asked[place]];
      const Circuit circuit = worker.builder.build(graph_.pattern(question.pattern), question.pair, worker.pack);
      if (circuit.arcs != 0) worker.jobs.push_back({&worker.pack, circuit, static_cast<std::uint32_t>(place)});
    }
  });
  return std::min(next.load(), asked.size());
}

}  // namespace probpath
