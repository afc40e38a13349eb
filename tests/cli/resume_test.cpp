#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <thread>

#include "cli/program.hpp"

namespace probpath::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The small budget makes for many batches.
constexpr const char* kJob = "probpath features g --patterns patterns --pairs - --memory 6M ";

class Resume : public Program {
 protected:
  Resume() {
    const std::string padding(100, '_');  // The reader starts once it has a megabyte.
    scratch.write("g", fmt::format("a{0} b 0.5\nb c 0.25\nc a{0} 0.75\n", padding));
    scratch.write("patterns", "x = edge+\ny = edge edge\n");
    for (int row = 0; row < 12'000; ++row) pairs += fmt::format("a{} {}\n", padding, "bccbd"[row % 5]);
    scratch.write("pairs", pairs);
  }

  // Runs the job on a pipe that is never closed, so that it cannot finish, and ends it once `awaited` exists.
  void interrupt(const std::string& flags, std::string_view input, const std::string& awaited, int signal) {
    std::array<int, 2> ends{};
    ASSERT_EQ(::pipe(ends.data()), 0);
    const std::string script = in_folder(fmt::format("exec {} --quiet {}", kJob, flags));
    const pid_t child = ::fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      std::signal(SIGINT, SIG_DFL);
      ::dup2(ends[0], STDIN_FILENO);
      ::close(ends[1]);
      ::execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
      ::_exit(127);
    }
    ::close(ends[0]);
    EXPECT_EQ(::write(ends[1], input.data(), input.size()), input.size());
    for (int tries = 0; tries < 6000 && !scratch.names().contains(awaited); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    ::kill(child, signal);
    int status = 0;
    ::waitpid(child, &status, 0);
    ::close(ends[1]);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == signal);
  }

  std::string pairs;
};

TEST_F(Resume, GivesTheBytesOfAnUnbrokenRunInEveryFormat) {
  for (const auto& [name, signal] : {std::pair<std::string, int>{"out.tsv", SIGINT},
                                     {"out.csv", SIGKILL},
                                     {"out.npy", SIGKILL},
                                     {"out.svm", SIGTERM}}) {
    output(fmt::format("{} -o {} < pairs", kJob, name));
    const std::string unbroken = scratch.read(name);
    scratch.write(name, "earlier");
    interrupt("-o " + name, pairs, name + ".probpath-resume", signal);
    EXPECT_EQ(scratch.read(name), "earlier");

    const Outcome resumed = run(fmt::format("{} -o {} --resume --threads 1 < pairs", kJob, name));
    EXPECT_EQ(resumed.status, 0);
    EXPECT_THAT(resumed.err, HasSubstr("resuming after"));
    EXPECT_TRUE(scratch.read(name) == unbroken) << name;
    output("rm " + name);
    EXPECT_THAT(scratch.names(), ElementsAre("examples", "g", "pairs", "patterns"));
  }
}

TEST_F(Resume, RefusesAnotherJobAndKeepsTheSavedWork) {
  interrupt("-o out", pairs, "out.probpath-resume", SIGKILL);
  const std::string resume = std::string(kJob) + "-o out --resume ";
  scratch.write("more", "b d 0.5\n");
  for (const auto& [script, message] : {std::pair{resume + "--seed 1 < pairs", "other options"},
                                        {resume + "--tolerance 0.1 < pairs", "other options"},
                                        {resume + "--graph more < pairs", "another graph"},
                                        {"tail -n +2 pairs | " + resume, "other pairs"},
                                        {"head -n 2 pairs | " + resume, "other pairs"}}) {
    const Outcome outcome = run(script);
    EXPECT_EQ(outcome.status, 2) << script;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << script;
  }
  EXPECT_THAT(run(resume + "< pairs").err, HasSubstr("resuming after"));
  EXPECT_THAT(run(resume + "< pairs").err, HasSubstr("no saved work"));
}

// Never make these two files again: they stand for the work that users have saved.
TEST_F(Resume, Version1StillResumes) {
  std::filesystem::copy_file(PROBPATH_SOURCE_DIR "/tests/cli/version1.draft", scratch.path("out.probpath-part"));
  std::filesystem::copy_file(PROBPATH_SOURCE_DIR "/tests/cli/version1.checkpoint", scratch.path("out.probpath-resume"));
  output("seq 300 | awk '{print $1, $1+1}' > chain; seq 300 | awk '{print $1, $1+5}' > pairs");
  const std::string job = "probpath query chain --pattern 'edge{1,9}' --pairs pairs --tolerance 0.0001";
  EXPECT_THAT(run(job + " -o out --resume").err, HasSubstr("resuming after"));
  EXPECT_EQ(scratch.read("out"), output(job));
}

TEST_F(Resume, APlainRunStartsAfresh) {
  interrupt("-o out", pairs, "out.probpath-resume", SIGKILL);
  EXPECT_EQ(output(fmt::format("echo c b | {} -o out && cat out", kJob)), output(fmt::format("echo c b | {}", kJob)));
  EXPECT_THAT(scratch.names(), ElementsAre("examples", "g", "out", "pairs", "patterns"));
}

TEST_F(Resume, NothingIsLeftBehindByAnEarlyInterruptionOrALateBadRow) {
  interrupt("-o out", pairs, "out.probpath-part", SIGKILL);
  EXPECT_EQ(run(fmt::format("echo short | cat pairs - | {} -o out", kJob)).status, 2);
  EXPECT_THAT(scratch.names(), ElementsAre("examples", "g", "pairs", "patterns"));
  // More than a pipe holds, so the program is reading by then, but too little for a batch.
  interrupt("-o out", std::string_view(pairs).substr(0, 500'000), "out.probpath-part", SIGINT);
  EXPECT_THAT(scratch.names(), ElementsAre("examples", "g", "pairs", "patterns"));
}

}  // namespace
}  // namespace probpath::testing
