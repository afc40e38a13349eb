#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "io/scratch.hpp"
#include "probpath/relational.hpp"
#include "probpath/tables.hpp"

namespace probpath::relational {

class Relational : public ::testing::Test {
 protected:
  Data data_of(const std::string& nodes, const std::string& edges = {}) const {
    Sources sources{.tables = {scratch.write("nodes", nodes)}};
    if (!edges.empty()) sources.graph = read_graph(scratch.write("edges", edges));
    return Data::read(sources);
  }

  probpath::testing::Scratch scratch;
};

// The probabilities of the classes of one node.
inline std::vector<double> row_of(const Inference& inference, const std::string& id) {
  const auto row = static_cast<std::size_t>(std::ranges::find(inference.ids, id) - inference.ids.begin());
  if (row == inference.ids.size()) return {};
  const auto cells =
      std::span(inference.predictions.probabilities).subspan(row * inference.classes.size(), inference.classes.size());
  return {cells.begin(), cells.end()};
}

// Matches the probabilities that are proportional to these.
inline auto in_proportion(std::vector<double> weights, double tolerance = 1e-6) {
  double total = 0;
  for (const double weight : weights) total += weight;
  for (double& weight : weights) weight /= total;
  return ::testing::Pointwise(::testing::DoubleNear(tolerance), weights);
}

// The same on every platform, which the standard distributions are not.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  unsigned below(unsigned count) { return engine_() % count; }
  // The bit, kept with this chance and otherwise flipped.
  unsigned blur(unsigned bit, unsigned percent) { return below(100) < percent ? bit : 1 - bit; }

 private:
  std::mt19937 engine_;
};

}  // namespace probpath::relational
