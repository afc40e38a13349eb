// The constants here are untuned: no comparison with other values is recorded.
#include "learn/flat_start.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "probpath/error.hpp"

namespace probpath {
namespace {

constexpr int kWidestShift = 40;  // From one end of the log odds to the other.

class Escape {
 public:
  Escape(const FlatStart& start, std::vector<Weight>& weights)
      : start_(start), wanted_(start.task.training.wanted), weights_(weights), cells_(wanted_.size()) {
    std::iota(cells_.begin(), cells_.end(), 0);
  }

  // Of many classes some cells are always flat, and the others move the edges. So only a loss that is flat as a whole
  // matters: it hardly changes if all log odds shift by 1. The shift with the least loss is then taken.
  void leave_plateau() {
    constexpr std::size_t kSampledCells = 8192;
    constexpr double kHardly = 0.02;
    std::vector<std::uint32_t> sample;
    for (const std::uint32_t cell : cells_) {
      if (cell / start_.task.width % (cells_.size() / kSampledCells + 1) == 0) sample.push_back(cell);
    }
    const double now = loss(sample, weights_);
    double least = (1 - kHardly) * now;
    int best = 0;
    for (int size = 1; size <= kWidestShift; size += size / 4 + 1) {
      for (const int shift : {-size, size}) {
        const double shifted_loss = loss(sample, shifted(shift));
        if (size == 1 && std::abs(shifted_loss - now) > kHardly * now) return;
        if (shifted_loss >= least) continue;
        least = shifted_loss;
        best = shift;
      }
    }
    if (best != 0) adopt(shifted(best), cells_, weights_);
  }

  // For the flat cells that want more paths (`direction` 1) or fewer (-1): shifts all the log odds until a cell stirs,
  // and keeps that shift for the edges that it then depends on.
  void stir_cells(int direction) {
    constexpr double kFlatWorlds = 2;
    constexpr double kLeastGap = 0.015;
    const std::vector<double> before = probabilities(cells_, weights_);
    std::vector<std::uint32_t> flat;
    for (const std::uint32_t cell : cells_) {
      if (stirred_worlds(before[cell], direction) <= kFlatWorlds &&
          direction * (wanted_[cell] - before[cell]) > kLeastGap)
        flat.push_back(cell);
    }
    if (flat.empty()) return;
    flat = take_stirred(flat, direction * kWidestShift);  // The others have no path, or a certain one.
    std::vector<Weight> proposal = weights_;
    std::vector<std::uint32_t> left = flat;
    for (int shift = direction; !left.empty() && std::abs(shift) <= kWidestShift; shift += direction)
      adopt(shifted(shift), take_stirred(left, shift), proposal);
    // The flat cells can now be fitted, which must gain more than the others lose.
    std::vector<double> after = probabilities(cells_, proposal);
    for (const std::uint32_t cell : flat) after[cell] = wanted_[cell];
    if (loss(cells_, after) < loss(cells_, before)) weights_ = proposal;
  }

  // An edge that next to no world lacks gets no gradient by its log odds, but does by its probability. One that next to
  // none holds gets too little to move. Those that should go inwards are put where the worlds can feel them.
  void free_edges() {
    constexpr double kStuck = 5.5;  // In log odds: 0.996.
    constexpr double kFree = 4.6;   // 0.99.
    const auto is_stuck = [](const Weight& weight) { return std::abs(weight.log_odds) > kStuck; };
    if (std::ranges::none_of(weights_, is_stuck)) return;
    const std::vector<double> before = probabilities(cells_, weights_);
    std::vector<double> slopes(cells_.size());
    for (const std::uint32_t cell : cells_) slopes[cell] = start_.cost(before[cell], wanted_[cell]).slope;
    const Gradients found = start_.differentiator.gradient(cells_, slopes, By::probability, start_.stream);
    std::vector<Weight> proposal = weights_;
    for (const auto [edge, slope] : found.entries) {
      Weight& weight = proposal[start_.edges.weight_of(edge)];
      if (is_stuck(weight) && slope * weight.log_odds > 0) weight.restart_at(std::copysign(kFree, weight.log_odds));
    }
    if (loss(cells_, proposal) < loss(cells_, before)) weights_ = proposal;
  }

  void show(std::span<const Weight> weights) const {
    start_.edges.each_edge(weights, [&](std::size_t edge, const Weight& weight) {
      start_.differentiator.set_probability(edge, weight.probability());
    });
  }

 private:
  std::vector<double> probabilities(std::span<const std::uint32_t> cells, std::span<const Weight> weights) const {
    show(weights);
    return start_.differentiator.probabilities(cells, start_.stream);
  }
  double loss(std::span<const std::uint32_t> cells, const std::vector<double>& found) const {
    double sum = 0;
    for (std::size_t place = 0; place < cells.size(); ++place)
      sum += start_.cost(found[place], wanted_[cells[place]]).loss;
    return sum;
  }
  double loss(std::span<const std::uint32_t> cells, const std::vector<Weight>& weights) const {
    return loss(cells, probabilities(cells, weights));
  }
  double stirred_worlds(double probability, int direction) const {
    return (direction > 0 ? probability : 1 - probability) * start_.worlds;
  }

  std::vector<Weight> shifted(int shift) const {
    std::vector<Weight> weights = weights_;
    for (Weight& weight : weights) weight.restart_at(weight.log_odds + shift);
    return weights;
  }

  // Takes out of `cells` those that stir with this shift.
  std::vector<std::uint32_t> take_stirred(std::vector<std::uint32_t>& cells, int shift) const {
    const double enough = std::min(8.0, start_.worlds / 2.0);
    const std::vector<double> found = probabilities(cells, shifted(shift));
    std::vector<std::uint32_t> stirred;
    std::vector<std::uint32_t> still;
    for (std::size_t place = 0; place < cells.size(); ++place)
      (stirred_worlds(found[place], shift) >= enough ? stirred : still).push_back(cells[place]);
    cells = std::move(still);
    return stirred;
  }

  // Copies those of the weights that the cells then depend on.
  void adopt(std::span<const Weight> weights, std::span<const std::uint32_t> cells, std::span<Weight> into) const {
    if (cells.empty()) return;
    show(weights);
    const Gradients found =
        start_.differentiator.gradient(cells, std::vector(cells.size(), 1.0), By::probability, start_.stream);
    for (const EdgeGradient& entry : found.entries) {
      const std::size_t place = start_.edges.weight_of(entry.edge);
      into[place] = weights[place];
    }
  }

  const FlatStart& start_;
  std::span<const double> wanted_;
  std::vector<Weight>& weights_;
  std::vector<std::uint32_t> cells_;
};

}  // namespace

void FlatStart::escape(std::vector<Weight>& weights) const {
  Escape jumps(*this, weights);
  try {
    if (task.has_classes()) {
      jumps.leave_plateau();
    } else {
      jumps.free_edges();
      for (const int direction : {-1, 1}) jumps.stir_cells(direction);
    }
  } catch (const LimitError&) {  // NOLINT(bugprone-empty-catch)
    // A search for simple paths can explode among likelier edges, where learning itself may never go.
  }
  jumps.show(weights);
}

}  // namespace probpath
