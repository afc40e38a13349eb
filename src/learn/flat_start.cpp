// The constants here are untuned: no comparison with other values is recorded.
#include "learn/flat_start.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace probpath {
namespace {

constexpr double kFlatWorlds = 2;
constexpr double kStirredWorlds = 8;
constexpr double kLeastGap = 0.015;
constexpr int kWidestShift = 40;  // From one end of the log odds to the other.

class Escape {
 public:
  // `direction` is 1 for the cells that need more paths, and -1 for those that need fewer.
  Escape(const FlatStart& start, std::vector<Weight>& weights, double direction)
      : start_(start), weights_(weights), direction_(direction), cells_(start.wanted.size()) {
    std::iota(cells_.begin(), cells_.end(), 0);
  }

  void run() {
    const std::vector<double> before = probabilities(cells_);
    std::vector<std::uint32_t> flat;
    for (const std::uint32_t cell : cells_) {
      if (stirred_worlds(before[cell]) <= kFlatWorlds && direction_ * (start_.wanted[cell] - before[cell]) > kLeastGap)
        flat.push_back(cell);
    }
    if (flat.empty()) return;
    flat = take_stirred(flat, shifted(kWidestShift));  // The others have no path, or a certain one.
    const std::vector<Weight> proposal = propose(flat);
    show(proposal);
    const std::vector<double> after = probabilities(cells_);
    double gain = 0;
    for (const std::uint32_t cell : cells_) {
      const double wanted = start_.wanted[cell];
      gain += start_.loss(before[cell], wanted) -
              start_.loss(std::ranges::binary_search(flat, cell) ? wanted : after[cell], wanted);
    }
    if (gain > 0) weights_ = proposal;
    show(weights_);
  }

 private:
  std::vector<double> probabilities(std::span<const std::uint32_t> cells) const {
    return start_.differentiator.probabilities(cells, start_.stream);
  }
  double stirred_worlds(double probability) const {
    return (direction_ > 0 ? probability : 1 - probability) * start_.worlds;
  }

  void show(std::span<const Weight> weights) const {
    start_.edges.each_edge(weights, [&](std::size_t edge, double probability) {
      start_.differentiator.set_probability(edge, probability);
    });
  }

  std::vector<Weight> shifted(int shift) const {
    std::vector<Weight> weights = weights_;
    for (Weight& weight : weights) weight.restart_at(weight.log_odds + direction_ * shift);
    return weights;
  }

  // Takes out of `cells` those that stir with these weights.
  std::vector<std::uint32_t> take_stirred(std::vector<std::uint32_t>& cells, std::span<const Weight> weights) const {
    show(weights);
    const std::vector<double> found = probabilities(cells);
    std::vector<std::uint32_t> stirred;
    std::vector<std::uint32_t> still;
    for (std::size_t place = 0; place < cells.size(); ++place)
      (stirred_worlds(found[place]) >= std::min(kStirredWorlds, start_.worlds / 2.0) ? stirred : still)
          .push_back(cells[place]);
    cells = std::move(still);
    return stirred;
  }

  std::vector<Weight> propose(std::vector<std::uint32_t> flat) const {
    std::vector<Weight> proposal = weights_;
    for (int shift = 1; !flat.empty() && shift <= kWidestShift; ++shift) {
      const std::vector<Weight> weights = shifted(shift);
      const std::vector<std::uint32_t> stirred = take_stirred(flat, weights);
      const Gradients found =
          start_.differentiator.gradient(stirred, std::vector(stirred.size(), 1.0), By::probability, start_.stream);
      for (const EdgeGradient& entry : found.entries) {
        const std::size_t place = start_.edges.weight_of(entry.edge);
        proposal[place] = weights[place];
      }
    }
    return proposal;
  }

  const FlatStart& start_;
  std::vector<Weight>& weights_;
  double direction_;
  std::vector<std::uint32_t> cells_;
};

}  // namespace

void FlatStart::escape(std::vector<Weight>& weights) const {
  for (const double direction : {1, -1}) Escape(*this, weights, direction).run();
}

}  // namespace probpath
