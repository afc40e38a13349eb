#include "classify/model/levels.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "solver/numerics.hpp"

namespace probpath {
namespace {

constexpr std::size_t kQuantiles = 255;
constexpr int kRounds = 8;
// How many links the noise of all nodes is worth beside one node's own.
constexpr double kSpreadSmoothing = 3;
constexpr double kLeastNoise = 1e-4;
constexpr double kLeastProbability = 1e-4;

std::uint32_t node_at(std::size_t side, const Observation& link) { return side == 0 ? link.source : link.target; }

}  // namespace

std::vector<double> quantiles_of(const Links& links) {
  std::vector<double> values;
  values.reserve(links.rows.size());
  for (const Link& link : links.rows) values.push_back(links.class_values[link.class_index]);
  std::ranges::sort(values);
  std::vector<double> quantiles(kQuantiles);
  for (std::size_t index = 0; index < kQuantiles; ++index)
    quantiles[index] = values[(index + 1) * values.size() / (kQuantiles + 1)];
  return quantiles;
}

float level_of(std::span<const double> quantiles, const Links& links, const Link& link) {
  if (quantiles.empty()) return 0;
  const auto equal = std::ranges::equal_range(quantiles, links.class_values[link.class_index]);
  const double rank =
      static_cast<double>(equal.begin() - quantiles.begin()) + static_cast<double>(equal.size() + 1) / 2;
  return static_cast<float>(logit(rank / static_cast<double>(quantiles.size() + 1)));
}

LevelEffects::LevelEffects(std::span<const Observation> links, std::size_t node_count) {
  for (std::size_t side = 0; side < 2; ++side) {
    sides_[side].nodes.resize(node_count);
    for (const Observation& link : links) ++sides_[side].nodes[node_at(side, link)].count;
  }
  for (int round = 0; round < kRounds && !links.empty(); ++round) refit(links);
}

double LevelEffects::effect_at(std::size_t side, const Observation& link) const {
  return sides_[side].effect(sides_[side].nodes[node_at(side, link)]);
}

// One round of expectation and maximisation: each side's effects given the other's, and then the three variances.
void LevelEffects::refit(std::span<const Observation> links) {
  for (std::size_t side = 0; side < 2; ++side) {
    for (Sums& sums : sides_[side].nodes) sums = {.count = sums.count};
    for (const Observation& link : links)
      sides_[side].nodes[node_at(side, link)].levels += link.level - effect_at(1 - side, link);
  }
  double unexplained = 0;
  for (const Observation& link : links) {
    const double miss = link.level - effect_at(0, link) - effect_at(1, link);
    unexplained += miss * miss;
    for (std::size_t side = 0; side < 2; ++side) sides_[side].nodes[node_at(side, link)].squares += miss * miss;
  }
  std::array<double, 2> variances{};
  for (std::size_t index = 0; index < 2; ++index) {
    const Side& side = sides_[index];
    double linked = 0;
    for (const Sums& sums : side.nodes) {
      if (sums.count == 0) continue;
      const double variance_of_effect = noise_ / (sums.count + side.shrinkage);
      unexplained += sums.count * variance_of_effect;
      variances[index] += side.effect(sums) * side.effect(sums) + variance_of_effect;
      ++linked;
    }
    variances[index] /= linked;
  }
  noise_ = std::max(unexplained / static_cast<double>(links.size()), kLeastNoise);
  for (std::size_t side = 0; side < 2; ++side) sides_[side].shrinkage = noise_ / variances[side];
}

std::array<LevelEffects::Estimate, 2> LevelEffects::of(Pair pair, std::span<const Observation> own_links) const {
  std::array<Estimate, 2> estimates;
  for (std::size_t index = 0; index < 2; ++index) {
    const Side& side = sides_[index];
    const NodeId node = index == 0 ? pair.source : pair.target;
    Sums sums = node == kUnknownNode ? Sums{} : side.nodes[static_cast<std::size_t>(node)];
    for (const Observation& link : own_links) {
      const double rest = link.level - effect_at(1 - index, link);
      const double miss = rest - effect_at(index, link);
      sums = {sums.count - 1, sums.levels - rest, std::max(sums.squares - miss * miss, 0.0)};
    }
    const double variance = (sums.squares + kSpreadSmoothing * noise_) / (sums.count + kSpreadSmoothing);
    estimates[index] = {side.effect(sums), std::sqrt(variance + noise_ / (sums.count + side.shrinkage))};
  }
  return estimates;
}

void bin_log_odds(double mean, double spread, std::span<const double> priors, std::span<double> log_odds) {
  const double scale = spread * std::numbers::sqrt3 / std::numbers::pi;
  double rank = 0;
  double below = 0;
  for (std::size_t bin = 0; bin < priors.size(); ++bin) {
    rank += priors[bin];
    const double up_to = bin + 1 == priors.size() || rank >= 1 ? 1 : 1 / (1 + std::exp((mean - logit(rank)) / scale));
    log_odds[bin] = logit(std::clamp(up_to - below, kLeastProbability, 1 - kLeastProbability));
    below = up_to;
  }
}

}  // namespace probpath
