// Runs the library on a thread of its own, while the caller's thread serves Python: only that one can see Ctrl-C.
#pragma once

#include <cstdint>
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

// What a call does once it has cancelled its work. Work that writes a file holds a lock on it, so the caller waits.
enum class AfterCancel : std::uint8_t { leave, wait };

// Releases the interpreter lock until `work` ends. If Python raises first, as on Ctrl-C, the work is cancelled at its
// next report of progress, and may outlive the call. So it must own all that it reads, and hold no Python object.
void run_job(const Control& control, std::function<void(const Execution&)> work,
             AfterCancel after_cancel = AfterCancel::leave);

// Cancels all work and waits for it when the interpreter exits, before the library's statics are destroyed.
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

// An error or a note, with its settings spelled as keywords. Bytes from a file that are not UTF-8 are replaced.
nb::str to_message(std::string_view message);

}  // namespace probpath::python
