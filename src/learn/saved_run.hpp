// All that a run carries from one epoch to the next, and the file that keeps it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/store/checkpoint.hpp"
#include "learn/edge_weights.hpp"
#include "learn/task.hpp"

namespace probpath {

struct Run {
  struct Tally {
    std::uint32_t epochs = 0;  // Done.
    std::uint32_t best_epoch = 0;
    double best_loss = 0;  // Of the validation examples.
    double loss_sum = 0;   // Of all training examples seen, each before its own step.
  };

  Tally tally;
  std::vector<Weight> weights;
  std::vector<Weight> best_weights;  // Only if it `keeps_best`.
  std::vector<CurvePoint> curves;
};

inline bool keeps_best(const Task& task, const LearnOptions& options) {
  return options.patience != 0 || (!options.epochs && !task.validation.pairs.empty());
}

// `task.graph` has the starting probabilities. The number of epochs is left out, since no epoch depends on it.
JobIdentity identify_run(const Task& task, std::span<const std::string> labels, const LearnOptions& options);

void save_run(const std::string& path, const JobIdentity& job, const Run& run);
// Throws InputError if the file is damaged.
bool holds_run(const std::string& path, const JobIdentity& job);
// `fresh` is the run before its first epoch. Throws InputError if the file is damaged or of another job.
Run load_run(const std::string& path, const JobIdentity& job, const Run& fresh);

}  // namespace probpath
