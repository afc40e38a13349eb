#include "job.hpp"

#include <unistd.h>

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

  bool is_cancelled() const { return is_cancelled_; }
  pid_t process() const { return process_; }
  double share() const { return share_; }
  std::vector<std::string> take_notes() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(notes_, {});
  }

 private:
  pid_t process_ = getpid();
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<double> share_ = 0;
  std::mutex mutex_;
  std::vector<std::string> notes_;
};

struct Job {
  std::shared_ptr<Mailbox> mailbox;
  std::shared_future<void> outcome;

  bool ends_within(std::chrono::milliseconds time) const { return outcome.wait_for(time) == std::future_status::ready; }
  bool ends_soon() const {
    const Unlocked unlocked;
    return ends_within(kTimeBetweenLooks);
  }
};

// The jobs that may still be running, guarded by the interpreter lock. The list is never destroyed: in a forked process
// that would wait for threads that do not exist.
std::vector<Job>& open_jobs() {
  static auto* const jobs = new std::vector<Job>;
  return *jobs;
}

void forget_ended_jobs() {
  std::erase_if(open_jobs(), [](const Job& job) { return job.ends_within({}); });
}

}  // namespace

nb::str to_message(std::string_view message) {
  const std::string text = spell_settings(message, Spelling::keyword);
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

Unlocked::~Unlocked() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // A finalised interpreter ends a daemon thread by unwinding it, which would abort the process here.
    while (true) pause();
  }
}

void run_job(const Control& control, std::function<void(const Execution&)> work, AfterCancel after_cancel) {
  const auto mailbox = std::make_shared<Mailbox>();
  Execution execution = control.execution;
  execution.on_progress = [mailbox](double share) { mailbox->post_progress(share); };
  execution.on_note = [mailbox](std::string_view note) { mailbox->post_note(note); };
  const Job job =
      open_jobs().emplace_back(Job{mailbox, std::async(std::launch::async, std::move(work), std::move(execution))});
  try {
    for (bool has_ended = false; !has_ended;) {
      has_ended = job.ends_soon();
      if (mailbox->is_cancelled()) PyErr_SetNone(PyExc_SystemExit);  // By `end_all_jobs`. It ends a thread quietly.
      if (mailbox->is_cancelled() || PyErr_CheckSignals() != 0) throw nb::python_error();
      for (const std::string& note : mailbox->take_notes()) control.listener.attr("note")(to_message(note));
      if (!has_ended) control.listener.attr("progress")(mailbox->share());
    }
  } catch (...) {
    mailbox->cancel();
    while (after_cancel == AfterCancel::wait && !job.ends_soon()) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();  // A second Ctrl-C ends the waiting.
    }
    throw;
  }
  forget_ended_jobs();
  job.outcome.get();
}

void end_all_jobs() {
  const std::vector<Job> jobs = open_jobs();
  for (const Job& job : jobs) job.mailbox->cancel();
  const Unlocked unlocked;
  for (const Job& job : jobs) {
    if (job.mailbox->process() == getpid()) job.outcome.wait();
  }
}

}  // namespace probpath::python
