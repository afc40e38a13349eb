// Passing an Execution on to the parts of a job.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "probpath/execution.hpp"
#include "probpath/graph.hpp"
#include "support/parallel.hpp"

namespace probpath {

inline void send_note(const Execution& execution, std::string_view text) {
  if (execution.on_note) execution.on_note(text);
}

// For all but the first of several searches, which has named the device.
inline Execution without_notes(Execution execution) {
  execution.on_note = nullptr;
  return execution;
}

// For work with several engines, each of which would otherwise name its device again.
inline Execution without_repeated_notes(Execution execution) {
  if (!execution.on_note) return execution;
  execution.on_note = [say = execution.on_note,
                       said = std::make_shared<std::set<std::string>>()](std::string_view text) {
    if (said->emplace(text).second) say(text);
  };
  return execution;
}

// `with_threads` for work that has a result.
template <class Work>
auto on_threads(const Execution& execution, const Work& work) {
  std::optional<decltype(work())> result;
  with_threads(execution.threads, [&] { result.emplace(work()); });
  return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access): set unless the work threw.
}

// Turns an engine's progress through one batch into progress through `total` pairs.
class BatchProgress {
 public:
  BatchProgress(const Execution& outer, std::size_t total, std::size_t done = 0)
      : outer_(outer), total_(static_cast<double>(total)), done_(done) {}

  // For the engine, which must not outlive this object.
  Execution execution() {
    Execution inner = outer_;
    if (outer_.on_progress) {
      inner.on_progress = [this](double share) {
        outer_.on_progress((static_cast<double>(done_) + share * static_cast<double>(batch_)) / total_);
      };
    }
    return inner;
  }

  // Calls `visit(batch, first)` for each `size` pairs in turn. `first` is the batch's place among all `total` pairs.
  template <class Visit>
  void for_each_batch(std::span<const Pair> pairs, std::size_t size, const Visit& visit) {
    for (std::size_t begin = 0; begin < pairs.size(); begin += size) {
      const auto batch = pairs.subspan(begin, std::min(size, pairs.size() - begin));
      batch_ = batch.size();
      visit(batch, done_);
      done_ += batch_;
    }
  }

 private:
  const Execution& outer_;
  double total_;
  std::size_t done_;
  std::size_t batch_ = 0;
};

}  // namespace probpath
