// What `query` and `features` share: their flags, and the loop that streams pairs through the engine into a table.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/options/shared_flags.hpp"
#include "engine/engine.hpp"
#include "io/write/result_writer.hpp"
#include "probpath/pattern.hpp"

namespace probpath::cli {

class PathCommand : public Command {
 public:
  void declare(Flags& flags) final;
  int run(Console& console) final;

 protected:
  // The answers to a run of pairs.
  struct Answers {
    const Engine& engine;
    std::span<const Pair> pairs;
    const Counts& counts;
  };

  virtual void declare_patterns(Flags& flags) = 0;
  virtual bool takes_sets() const { return false; }
  virtual std::vector<Pattern> load_patterns() const = 0;
  // The numbers after source and target.
  virtual ResultColumns columns(std::span<const Pattern> patterns) const = 0;
  virtual void write(ResultWriter& writer, const RowTexts& ends, const Answers& answers) const = 0;

  const std::string& output_path() const { return output_; }

 private:
  class Job;

  std::string graph_table_;
  GraphFlags graph_;
  PairFlags pairs_;
  QueryOptions options_;
  std::string output_;
  bool shows_plan_ = false;
  bool resumes_ = false;
};

}  // namespace probpath::cli
