#pragma once

#include <string>
#include <vector>

#include "probpath/graph.hpp"
#include "probpath/query.hpp"

namespace probpath::oracle {

// A small graph with exact answers, which were worked out without this library.
struct ExactCase {
  std::string name;
  Graph graph;
  std::string pattern;
  Pair pair;
  double simple = 0;
  double walk = 0;
  std::vector<double> simple_gradient;  // In the order of the graph's edges, as is the next.
  std::vector<double> walk_gradient;

  double probability(Paths paths) const { return paths == Paths::simple ? simple : walk; }
  const std::vector<double>& gradient(Paths paths) const {
    return paths == Paths::simple ? simple_gradient : walk_gradient;
  }
};

// Those of exact_cases.json, where each says what mistake it catches.
std::vector<ExactCase> read_exact_cases();

}  // namespace probpath::oracle
