#pragma once

#include <string>
#include <vector>

#include "probpath/graph.hpp"
#include "probpath/query.hpp"

namespace probpath::oracle {

// A small graph with answers that were worked out elsewhere.
struct ExactCase {
  std::string name;
  Graph graph;
  std::string pattern;
  Pair pair;
  double simple = 0;
  double walk = 0;

  double probability(Paths paths) const { return paths == Paths::simple ? simple : walk; }
};

inline constexpr const char* kNoExactCases = "there is no exact-cases.json in " PROBPATH_SHARED_DIR;

// Empty if the file is absent.
std::vector<ExactCase> read_exact_cases();

}  // namespace probpath::oracle
