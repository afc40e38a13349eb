#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "io/scratch.hpp"

namespace probpath::testing {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// Runs the built program as a user does: from a shell, in an empty folder but for a link to examples/.
class Program : public ::testing::Test {
 protected:
  Program() { std::filesystem::create_directory_symlink(PROBPATH_SOURCE_DIR "/examples", scratch.path("examples")); }

  std::string in_folder(const std::string& script) const {
    return "PATH='" PROBPATH_BIN_DIR "':$PATH; cd '" + scratch.path("") + "' && " + script;
  }

  Outcome run(const std::string& script) const {
    const std::string streams = " </dev/null >'" + captured_.path("out") + "' 2>'" + captured_.path("err") + "'";
    // NOLINTNEXTLINE(bugprone-command-processor): the scripts are the tests' own.
    const int status = std::system(in_folder("{ " + script + "\n}" + streams).c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, captured_.read("out"), captured_.read("err")};
  }

  // The standard output of a script that must succeed.
  std::string output(const std::string& script) const {
    const Outcome outcome = run(script);
    EXPECT_EQ(outcome.status, 0) << script << '\n' << outcome.err;
    return outcome.out;
  }

  void expect_refusal(const std::string& script, const std::string& message) const {
    const Outcome outcome = run(script);
    EXPECT_EQ(outcome.status, 2) << script;
    EXPECT_THAT(outcome.err, ::testing::HasSubstr(message)) << script;
    EXPECT_EQ(outcome.out, "") << script;
  }

  Scratch scratch;

 private:
  Scratch captured_;
};

}  // namespace probpath::testing
