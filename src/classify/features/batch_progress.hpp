#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <string>

#include "probpath/query.hpp"

namespace probpath {

// For work with many engines, which all have the same things to say.
inline Execution without_repeated_notes(Execution execution) {
  if (!execution.on_note) return execution;
  execution.on_note = [say = execution.on_note,
                       said = std::make_shared<std::set<std::string>>()](std::string_view text) {
    if (said->emplace(text).second) say(text);
  };
  return execution;
}

// Turns an engine's progress through one batch into progress through `total` pairs.
class BatchProgress {
 public:
  BatchProgress(const Execution& outer, std::size_t total) : outer_(outer), total_(static_cast<double>(total)) {}

  // For the engine, which must not outlive this object.
  Execution execution() {
    Execution inner = outer_;
    if (outer_.on_progress) {
      inner.on_progress = [this](double share) { outer_.on_progress((done_ + share * batch_) / total_); };
    }
    return inner;
  }

  void start(std::size_t done, std::size_t batch) {
    done_ = static_cast<double>(done);
    batch_ = static_cast<double>(batch);
  }

 private:
  const Execution& outer_;
  double total_;
  double done_ = 0;
  double batch_ = 0;
};

}  // namespace probpath
