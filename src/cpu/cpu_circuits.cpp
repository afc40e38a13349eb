// Shares a call's circuits among threads. Each has scratch rows and sums of its own, which are added up at the end.
//
// The constants here are untuned: no comparison with other values is recorded.
#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>

#include "cpu/cpu_backend.hpp"
#include "cpu/kernels/kernels.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace cpu {
namespace {

constexpr std::size_t kSumsPerFlag = CircuitTask::kSumsPerFlag;

// This and the next are inlined by force, since GCC drops calls to a function that does nothing but prefetch.
[[gnu::always_inline]] inline void prefetch_words(const CircuitPack& pack, std::size_t first, std::size_t count) {
  constexpr std::size_t kLineWords = 16;
  for (std::size_t at = first; at < std::min(pack.words.size(), first + count); at += kLineWords)
    __builtin_prefetch(&pack.words[at]);
}

// A search jumps about in its circuit, so the processor would not fetch it early by itself. This fetches the circuit of
// the first job, unless `fetched` shows that the job before had it too, and the question of the second.
[[gnu::always_inline]] inline void prefetch_jobs(std::span<const CircuitJob> jobs, const std::uint32_t*& fetched) {
  constexpr std::size_t kQuestionWords = 64;
  constexpr std::size_t kMostWords = 16384;
  if (jobs.size() > 1) prefetch_words(*jobs[1].pack, jobs[1].offset, kQuestionWords);
  const Circuit circuit = jobs[0].circuit();
  if (std::exchange(fetched, circuit.header) == circuit.header) return;
  prefetch_words(*jobs[0].pack, circuit.question[0], std::min<std::size_t>(circuit.rest - circuit.header, kMostWords));
}

class CpuCircuits final : public CircuitBackend {
 public:
  CpuCircuits(const CircuitGraph& graph, std::uint64_t max_steps, const Kernels& kernels)
      : graph_(graph), max_steps_(max_steps), kernels_(kernels) {}

  std::string name() const override { return cpu_name(kernels_); }

  CircuitCounts run(const CircuitCall& call) override {
    const bool tabled = prepare(call);
    CircuitCounts counts{.hits = std::vector<std::uint32_t>(call.jobs.size())};
    refused_.reset();
    const std::uint32_t blocks = call.worlds.block_count();
    for (std::uint32_t first = 0; first < blocks; first += tabled ? 1 : blocks) {
      if (tabled) draw_table(call.worlds.block(first));
      search(call, first, tabled ? 1 : blocks, counts.hits);
    }
    if (call.sums != 0) counts.sums = take_sums();
    if (refused_) throw OutOfSteps(*refused_);
    return counts;
  }

 private:
  struct Worker {
    LargeVector<Mask> rows;
    LargeVector<std::int64_t> sums;  // All 0 between calls, as are the flags.
    std::vector<std::uint8_t> touched;
  };

  bool table_pays(const CircuitCall& call, std::size_t arcs) const {
    constexpr std::size_t kNearCoins = std::size_t{1} << 19;  // Beyond the caches, fetching is hardly faster.
    constexpr std::size_t kFewestJobs = 32;                   // Fewer share out the blocks of worlds instead.
    if (call.worlds.block_count() == 1 && drawn_ == std::pair(call.worlds.block(0), graph_.version())) return true;

    const std::size_t coins = graph_.thresholds().size();
    return call.jobs.size() >= kFewestJobs && arcs >= coins * (coins <= kNearCoins ? 2 : 16);
  }

  // Fits the workers and the table to the memory. Returns whether there is a table.
  bool prepare(const CircuitCall& call) {
    std::size_t rows = 0;
    std::size_t arcs = 0;
    for (const CircuitJob& job : call.jobs) {
      rows = std::max<std::size_t>(rows, job.rows);
      arcs += job.arcs;
    }
    const std::size_t flags =
        std::max((call.sums + kSumsPerFlag - 1) / kSumsPerFlag, workers_.empty() ? 0 : workers_[0].touched.size());
    const std::size_t worker_bytes = rows * sizeof(Mask) + flags * kSumsPerFlag * sizeof(std::int64_t) + 1;
    most_sums_ = std::min(call.sums, arcs * call.tally.lanes() * call.tally.kinds());
    const std::size_t result_bytes = most_sums_ * sizeof(CoinSum);
    if (worker_bytes + result_bytes > call.memory) throw MemoryShortfall(worker_bytes + result_bytes, call.memory);
    const std::size_t memory = call.memory - result_bytes;
    workers_.resize(std::min<std::size_t>(thread_count(), memory / worker_bytes));
    for (Worker& worker : workers_) {
      if (worker.rows.size() < rows || worker.rows.size() > 2 * rows + 8 * kBlockWorlds)
        worker.rows = LargeVector<Mask>(rows);
      worker.sums.resize(flags * kSumsPerFlag, 0);
      worker.touched.resize(flags);
    }
    const std::size_t coins = graph_.thresholds().size();
    if (coins * sizeof(Mask) <= memory - workers_.size() * worker_bytes) return table_pays(call, arcs);
    table_ = LargeVector<Mask>();
    drawn_.reset();
    return false;
  }

  void draw_table(const Block& block) {
    constexpr std::size_t kCoinsPerTask = 2048;
    if (drawn_ == std::pair(block, graph_.version())) return;
    table_.resize(graph_.thresholds().size());
    parallel_for(table_.size(), kCoinsPerTask, [&](std::size_t begin, std::size_t end) {
      kernels_.draw_coins(graph_, block, begin, std::span(table_).subspan(begin, end - begin));
    });
    drawn_ = {block, graph_.version()};
  }

  void search(const CircuitCall& call, std::uint32_t first_block, std::uint32_t blocks, std::span<std::uint32_t> hits) {
    const std::size_t searches = call.jobs.size() * blocks;
    const std::size_t grain = std::clamp<std::size_t>(searches / (16 * workers_.size()), 1, 64);
    const auto search_range = [&](unsigned number, std::size_t range) {
      Worker& worker = workers_[number];
      const std::uint32_t* fetched = nullptr;
      for (std::size_t item = range * grain; item < std::min(searches, (range + 1) * grain); ++item) {
        const CircuitJob& job = call.jobs[item / blocks];
        if (job.unsafe && comes_after_refusal(job.place)) continue;
        const Block block = call.worlds.block(first_block + static_cast<std::uint32_t>(item % blocks));
        const Mask* table = drawn_ == std::pair(block, graph_.version()) ? table_.data() : nullptr;
        prefetch_jobs(call.jobs.subspan(item / blocks), fetched);
        try {
          std::atomic_ref(hits[item / blocks]) +=
              kernels_.search_circuit({graph_, job, call.tally, block, max_steps_, table, worker.rows.data(),
                                       worker.sums.data(), worker.touched.data()});
        } catch (const OutOfSteps&) {
          const std::scoped_lock lock(mutex_);
          refused_ = std::min(job.place, refused_.value_or(job.place));
        }
      }
    };
    parallel_workers(static_cast<unsigned>(workers_.size()), (searches + grain - 1) / grain, search_range);
  }

  bool comes_after_refusal(std::uint32_t place) {
    const std::scoped_lock lock(mutex_);
    return refused_ && *refused_ <= place;
  }

  std::vector<CoinSum> take_sums() {
    std::vector<CoinSum> sums;
    sums.reserve(most_sums_);
    for (std::size_t flag = 0; flag < workers_[0].touched.size(); ++flag) {
      bool touched = false;
      for (Worker& worker : workers_) touched |= std::exchange(worker.touched[flag], 0) != 0;
      for (std::size_t slot = flag * kSumsPerFlag; touched && slot < (flag + 1) * kSumsPerFlag; ++slot) {
        std::int64_t sum = 0;
        for (Worker& worker : workers_) sum += std::exchange(worker.sums[slot], 0);
        if (sum != 0) sums.push_back({static_cast<std::uint32_t>(slot), sum});
      }
    }
    return sums;
  }

  const CircuitGraph& graph_;
  std::uint64_t max_steps_;
  const Kernels& kernels_;
  std::vector<Worker> workers_;
  std::size_t most_sums_ = 0;  // That this call can touch.
  LargeVector<Mask> table_;
  std::optional<std::pair<Block, std::uint64_t>> drawn_;  // What the table holds, and for which version of the coins.
  std::mutex mutex_;
  std::optional<std::uint32_t> refused_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<CircuitBackend> make_cpu_circuits(const CircuitGraph& graph, std::uint64_t max_steps,
                                                  const std::string& vector_target) {
  return std::make_unique<cpu::CpuCircuits>(graph, max_steps, cpu::kernels_for(vector_target));
}

}  // namespace probpath
