#pragma once

#include <span>
#include <string>
#include <vector>

#include "classify/evaluate/metrics.hpp"

namespace probpath {

// A model's answers for some links whose classes are known.
struct ScoredLinks {
  const Model& model;
  const std::string& model_file;
  const Links& links;
  std::span<const Pair> pairs;  // As from `review_links`.
  const Predictions& predictions;
  std::span<const Metric> metrics;
  std::span<const std::string> warnings;
};

// One HTML page, which needs no other file and names no node.
std::string make_report(const ScoredLinks& evaluation, const Execution& execution);

}  // namespace probpath
