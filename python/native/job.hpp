// Runs the library on a thread of its own, while the caller's thread serves Python: only that one can see Ctrl-C.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "bindings.hpp"
#include "probpath/query.hpp"

namespace probpath::python {

struct Control {
  Execution execution;
  nb::object listener;  // Its methods `progress(share)` and `note(text)` are called on the caller's thread.
};

// Releases the interpreter lock until `work` ends. If Python raises first, the work is cancelled at its next report
// of progress, but not waited for. So `work` must own all that it reads, and hold no Python object.
void run_job(const Control& control, std::function<void(const Execution&)> work);

// For the interpreter's exit: work must end before the library's statics do, also that of daemon threads.
void end_all_jobs();

// Releases the interpreter lock while it lives. Unlike nanobind's guard, it may outlive the interpreter.
class Unlocked {
 public:
  Unlocked() : state_(PyEval_SaveThread()) {}
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  PyThreadState* state_;
};

template <class Work>
auto run(const Control& control, Work work) {
  const auto result = std::make_shared<std::optional<std::invoke_result_t<Work&, const Execution&>>>();
  run_job(control,
          [result, work = std::move(work)](const Execution& execution) mutable { result->emplace(work(execution)); });
  return std::move(result->value());  // NOLINT(bugprone-unchecked-optional-access): without a result, run_job throws.
}

// Text from files need not be UTF-8.
nb::str to_message(std::string_view text);

}  // namespace probpath::python
