#include "job.hpp"

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <string>
#include <vector>

#include "probpath/error.hpp"

namespace probpath::python {
namespace {

constexpr std::chrono::milliseconds kTimeBetweenLooks{50};

// What passes between the two threads.
class Mailbox {
 public:
  void post_progress(double share) {
    if (is_cancelled_) throw Error("cancelled");
    share_ = share;
  }
  void post_note(std::string_view note) {
    const std::scoped_lock lock(mutex_);
    notes_.emplace_back(note);
  }
  void cancel() { is_cancelled_ = true; }

  double share() const { return share_; }
  std::vector<std::string> take_notes() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(notes_, {});
  }

 private:
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<double> share_ = 0;
  std::mutex mutex_;
  std::vector<std::string> notes_;
};

// The interpreter lock guards it.
std::vector<std::future<void>> cancelled_jobs;

bool ends_within(const std::future<void>& job, std::chrono::milliseconds time) {
  return job.wait_for(time) == std::future_status::ready;
}

bool ends_soon(const std::future<void>& job) {
  const nb::gil_scoped_release released;
  return ends_within(job, kTimeBetweenLooks);
}

}  // namespace

nb::str to_message(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

void run_job(const Control& control, std::function<void(const Execution&)> work) {
  std::erase_if(cancelled_jobs, [](const std::future<void>& job) { return ends_within(job, {}); });
  const auto mailbox = std::make_shared<Mailbox>();
  Execution execution = control.execution;
  execution.on_progress = [mailbox](double share) { mailbox->post_progress(share); };
  execution.on_note = [mailbox](std::string_view note) { mailbox->post_note(note); };
  std::future<void> job = std::async(std::launch::async, std::move(work), std::move(execution));
  try {
    for (bool has_ended = false; !has_ended;) {
      has_ended = ends_soon(job);
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      for (const std::string& note : mailbox->take_notes()) control.listener.attr("note")(to_message(note));
      if (!has_ended) control.listener.attr("progress")(mailbox->share());
    }
  } catch (...) {
    mailbox->cancel();
    cancelled_jobs.push_back(std::move(job));
    throw;
  }
  job.get();
}

void wait_for_cancelled_jobs() {
  std::vector<std::future<void>> jobs = std::exchange(cancelled_jobs, {});
  const nb::gil_scoped_release released;
  jobs.clear();
}

}  // namespace probpath::python
