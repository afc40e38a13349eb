// The tables that `evaluate` and `train --cv` print. Each function commits its output.
#pragma once

#include <span>

#include "classify/evaluate/metrics.hpp"
#include "io/write/output_file.hpp"

namespace probpath::cli {

// A row a metric.
void write_metrics(OutputFile& output, std::span<const Metric> metrics);

// A row a true class.
void write_class_scores(OutputFile& output, const Classes& classes, std::span<const ClassScores> scores);
void write_confusion(OutputFile& output, const Classes& classes, std::span<const ClassScores> scores);

// A row a fold, then their mean and their sample standard deviation. There are two folds or more.
void write_fold_scores(OutputFile& output, std::span<const Scores> folds);

}  // namespace probpath::cli
