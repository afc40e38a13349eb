#include <fmt/core.h>

#include <csignal>
#include <map>

#include "cli/program.hpp"

namespace probpath::testing {
namespace {

using ::testing::AnyOf;
using ::testing::HasSubstr;
using ::testing::Not;

struct Job {
  const char* name;
  std::string arguments;
  std::vector<std::string> outputs = {"out"};

  friend std::ostream& operator<<(std::ostream& stream, const Job& job) { return stream << job.name; }
};

std::vector<Job> jobs() {
  const std::string asked = " examples/graph.tsv --pattern knows+ --pairs examples/pairs.tsv";
  const std::string papers = " examples/relational/papers.tsv --graph examples/relational/cites.tsv --class topic";
  const std::string ratings = " examples/ratings.csv --bipartite";
  const std::string model = " '" PROBPATH_SOURCE_DIR "/tests/classify/version1.bins.model'";
  return {
      {"query", "query" + asked + " -o out"},
      {"features",
       "features examples/graph.tsv --patterns examples/patterns.txt --pairs examples/pairs.tsv -o out.npy",
       {"out.npy"}},
      {"gradient", "gradient" + asked + " -o out"},
      {"pack", "pack examples/graph.tsv -o out"},
      {"split", "split examples/graph.tsv --folds 2 -o .", {"train-1.tsv", "test-1.tsv", "train-2.tsv", "test-2.tsv"}},
      {"explain", "explain examples/graph.tsv --pattern knows+ --from ann --to cy -o out"},
      {"train", "train" + ratings + " --method frequencies -o out"},
      {"learn",
       "learn" + ratings + " --pattern '$class sim_target' --epochs 1 -o out --curves curves",
       {"out", "curves"}},
      {"predict", "predict" + model + " --from ann --top 2 -o out"},
      {"evaluate", "evaluate" + model + " examples/new-ratings.csv -o out --report out.html", {"out", "out.html"}},
      {"patterns", "patterns" + model + " -o out"},
      {"export", "export" + model + " -o out.pack", {"out.pack"}},
      {"relational_train", "relational train" + papers + " --model rbc -o out"},
      {"relational_classify", "relational classify" + papers + " --model rbc -o out"}};
}

class InterruptedWrites : public Program, public ::testing::WithParamInterface<Job> {
 protected:
  static constexpr const char* kEarlier = "an earlier result";

  Outcome run_with_fault(int call, int signal) const {
    std::signal(SIGINT, SIG_DFL);  // A shell's background jobs start with it ignored.
    return run(
        fmt::format("FAULT_CALL={} FAULT_SIGNAL={} LD_PRELOAD='{}' ASAN_OPTIONS=verify_asan_link_order=0 "
                    "probpath {} --quiet; exit $?",
                    call, signal, PROBPATH_SHAKY_DISK, GetParam().arguments));
  }

  std::map<std::string, std::string> outputs() const {
    std::map<std::string, std::string> contents;
    for (const std::string& name : GetParam().outputs) contents[name] = scratch.read(name);
    return contents;
  }
};

TEST_P(InterruptedWrites, LeaveEachFileWhole) {
  output("probpath " + GetParam().arguments);
  const auto finished = outputs();
  const auto names = scratch.names();
  int faults = 0;
  for (const int signal : {0, SIGINT, SIGKILL}) {
    for (int call = 0;; call += 1 + call / 8, ++faults) {
      SCOPED_TRACE(fmt::format("signal {} at call {}", signal, call));
      for (const std::string& name : GetParam().outputs) scratch.write(name, kEarlier);
      const Outcome outcome = run_with_fault(call, signal);
      if (outcome.status == 0) break;
      ASSERT_EQ(outcome.status, signal == 0 ? 1 : 128 + signal) << outcome.err;
      EXPECT_THAT(outcome.err, HasSubstr(signal == 0 ? "cannot write it: No space left" : ""));
      EXPECT_NE(outputs(), finished);
      for (const auto& [name, bytes] : outputs()) EXPECT_THAT(bytes, AnyOf(kEarlier, finished.at(name))) << name;
    }
    // The run that got through also cleared away what the others left.
    EXPECT_EQ(outputs(), finished);
    EXPECT_EQ(scratch.names(), names);
  }
  EXPECT_GE(faults, 6);
  RecordProperty("faults", faults);
}

INSTANTIATE_TEST_SUITE_P(, InterruptedWrites, ::testing::ValuesIn(jobs()), ::testing::PrintToStringParamName());

using StandardOutput = Program;

TEST_F(StandardOutput, ThatIsFullOrClosedIsAFailure) {
  const std::string model = " '" PROBPATH_SOURCE_DIR "/tests/classify/version1.bins.model'";
  output("mkfifo pipe");
  for (const std::string& arguments : std::vector<std::string>{
           "--help", "query --help", "info examples/graph.tsv", "bench --list", "patterns" + model,
           "query examples/graph.tsv --pattern knows --from ann --top 2", "predict" + model + " --from ann --top 2",
           "explain examples/graph.tsv --pattern knows+ --from ann --to cy",
           "evaluate" + model + " examples/new-ratings.csv"}) {
    const Outcome full = run("probpath " + arguments + " >/dev/full");
    EXPECT_EQ(full.status, 1) << arguments;
    EXPECT_THAT(full.err, HasSubstr("No space left")) << arguments;
    // The pipe's only reader is closed before the command starts.
    const Outcome closed = run("exec 3<>pipe 4>pipe 3<&-; probpath " + arguments + " >&4");
    EXPECT_EQ(closed.status, 1) << arguments;
    EXPECT_THAT(closed.err, Not(HasSubstr("probpath:"))) << arguments;
  }
}

}  // namespace
}  // namespace probpath::testing
