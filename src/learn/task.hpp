// What is left of every kind of learning once classes are put in: path probabilities and their wanted values.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "classify/evaluate/metrics.hpp"
#include "probpath/learn.hpp"

namespace probpath {

// A cell is pair * patterns + pattern, as in the engine. Their order depends on names alone.
struct Cells {
  std::vector<Pair> pairs;
  std::vector<double> wanted;
};

struct Cost {
  double loss;
  double slope;  // By the path probability.
};

struct Task {
  Graph graph;
  std::vector<Pattern> patterns;
  // Hidden from a pair's source to its target, and never learned.
  std::vector<std::string> class_labels;
  // An example is a run of this many cells.
  std::size_t width = 1;
  Cells training;
  Cells validation;
  // Further scores for the path probabilities of the validation cells. May be empty.
  std::function<std::vector<Metric>(std::vector<double>)> score;
  // What those depend on besides, so that a resumed run can tell.
  std::string score_settings;

  bool has_classes() const { return !class_labels.empty(); }
};

}  // namespace probpath
