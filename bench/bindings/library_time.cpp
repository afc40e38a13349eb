// The baseline for the Python package: library_time GRAPH PATTERNS PAIRS prints the seconds that `features` takes on
// one thread in a plain C++ program, and the sum of its answers.
#include <fmt/core.h>

#include <chrono>
#include <exception>
#include <numeric>

#include "probpath/query.hpp"
#include "probpath/tables.hpp"

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  const probpath::Graph graph = probpath::read_graph(argv[1]);
  const auto patterns = probpath::read_patterns(argv[2]);
  const auto pairs = probpath::read_pairs(argv[3], graph);
  const auto start = std::chrono::steady_clock::now();
  const auto table = probpath::features(graph, patterns, pairs, {}, {.device = "cpu", .threads = 1});
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  fmt::print("{} {}\n", seconds.count(), std::accumulate(table.begin(), table.end(), 0.0));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
