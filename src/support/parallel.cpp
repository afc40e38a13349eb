#include "support/parallel.hpp"

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace probpath {
namespace {

void run_side_by_side(unsigned workers, const std::function<void(unsigned)>& work) {
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer cannot see how oneTBB's library hands work over, and would take every loop for a race.
  std::vector<std::future<void>> others;
  for (unsigned worker = 1; worker < workers; ++worker) others.push_back(std::async(std::launch::async, work, worker));
  work(0);
  for (std::future<void>& other : others) other.get();
#else
  // A context of its own, or TBB would silently cut this loop short when a branch of an outer one throws.
  tbb::task_group_context context(tbb::task_group_context::isolated);
  // Isolated, so that a thread that waits for a nested loop does not take up a worker of the outer one.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(0U, workers, work, tbb::simple_partitioner(), context); });
#endif
}

}  // namespace

void with_threads(unsigned threads, const std::function<void()>& work) {
  const auto cores = static_cast<unsigned>(tbb::info::default_concurrency());
  const unsigned allowed = threads == 0 ? cores : std::min(threads, cores);
  // Arenas that are made in quick succession pile up, and slow TBB to a crawl.
  if (allowed == thread_count()) return work();
  tbb::task_arena(static_cast<int>(allowed)).execute(work);
}

unsigned thread_count() { return static_cast<unsigned>(tbb::this_task_arena::max_concurrency()); }

void parallel_for(std::size_t count, std::size_t grain, const std::function<void(std::size_t, std::size_t)>& body) {
  parallel_workers(thread_count(), (count + grain - 1) / grain,
                   [&](unsigned, std::size_t range) { body(range * grain, std::min(count, (range + 1) * grain)); });
}

void parallel_workers(unsigned workers, std::size_t count, const std::function<void(unsigned, std::size_t)>& body) {
  workers = static_cast<unsigned>(std::min<std::size_t>(workers, count));
  if (workers <= 1) {
    for (std::size_t index = 0; index < count; ++index) body(0, index);
    return;
  }
  std::atomic<std::size_t> next = 0;
  const auto work = [&](unsigned worker) {
    try {
      for (std::size_t index = next++; index < count; index = next++) body(worker, index);
    } catch (...) {
      next = count;
      throw;
    }
  };
  run_side_by_side(workers, work);
}

}  // namespace probpath
