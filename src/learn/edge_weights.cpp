#include "learn/edge_weights.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace probpath {
namespace {

// Keeps p within 2e-9 of 0 and 1, where coins can still tell it from them.
constexpr double kMostLogOdds = 20;
constexpr double kStepInwards = 0.01;

double log_odds_of(double probability) {
  if (probability == 0 || probability == 1) probability = std::abs(probability - kStepInwards);
  return std::clamp(std::log(probability / (1 - probability)), -kMostLogOdds, kMostLogOdds);
}

}  // namespace

double Weight::probability() const { return 1 / (1 + std::exp(-log_odds)); }

void Weight::descend(double gradient, double rate) {
  squares += gradient * gradient;
  if (!has_moved()) return;
  log_odds = std::clamp(log_odds - rate * (gradient / std::sqrt(squares)), -kMostLogOdds, kMostLogOdds);
}

void Weight::fade() {
  if (has_moved()) squares = std::max(squares / 4, std::numeric_limits<double>::min());
}

void Weight::restart_at(double value) {
  log_odds = std::clamp(value, -kMostLogOdds, kMostLogOdds);
  squares = std::numeric_limits<double>::min();
}

EdgeWeights::EdgeWeights(Graph start, std::span<const std::string> labels, bool tied)
    : start_(std::move(start)), tied_(tied) {
  std::size_t next = 0;
  for (const std::string& label : labels) {
    const EdgeRange edges = edges_of(start_, label);
    const std::size_t count = std::min(edges.end - edges.begin, tied ? 1 : SIZE_MAX);
    groups_.push_back({label, edges, next, count});
    next += count;
  }
}

std::vector<Weight> EdgeWeights::first() const {
  std::vector<Weight> weights;
  for (const Group& group : groups_) {
    for (const double probability : start_.probabilities().subspan(group.edges.begin, group.weight_count)) {
      weights.push_back({.log_odds = log_odds_of(probability)});
    }
  }
  return weights;
}

void EdgeWeights::descend(std::span<const EdgeGradient> gradient, double rate, std::span<Weight> weights,
                          const OnChange& on_change) const {
  for (const Group& group : groups_) {
    const std::span own(std::ranges::lower_bound(gradient, group.edges.begin, {}, &EdgeGradient::edge),
                        std::ranges::lower_bound(gradient, group.edges.end, {}, &EdgeGradient::edge));
    if (!tied_) {
      for (const auto& [edge, value] : own) {
        Weight& weight = weights[group.first_weight + edge - group.edges.begin];
        weight.descend(value, rate);
        on_change(edge, weight.probability());
      }
    } else if (!own.empty()) {
      double sum = 0;
      for (const EdgeGradient& part : own) sum += part.value;
      weights[group.first_weight].descend(sum, rate);
      const double probability = weights[group.first_weight].probability();
      for (std::size_t edge = group.edges.begin; edge < group.edges.end; ++edge) on_change(edge, probability);
    }
  }
}

void EdgeWeights::each_edge(std::span<const Weight> weights,
                            const std::function<void(std::size_t edge, const Weight&)>& visit) const {
  for (const Group& group : groups_) {
    for (std::size_t edge = group.edges.begin; edge < group.edges.end; ++edge)
      visit(edge, weights[group.first_weight + (tied_ ? 0 : edge - group.edges.begin)]);
  }
}

std::size_t EdgeWeights::weight_of(std::size_t edge) const {
  const Group& group =
      *std::ranges::find_if(groups_, [&](const Group& one) { return one.edges.begin <= edge && edge < one.edges.end; });
  return group.first_weight + (tied_ ? 0 : edge - group.edges.begin);
}

Graph EdgeWeights::graph(std::span<const Weight> weights, bool all) const {
  std::vector<double> probabilities(start_.probabilities().begin(), start_.probabilities().end());
  each_edge(weights, [&](std::size_t edge, const Weight& weight) {
    if (all || weight.has_moved()) probabilities[edge] = weight.probability();
  });
  return start_.with_probabilities(std::move(probabilities));
}

std::vector<std::string> EdgeWeights::unmoved_labels(std::span<const Weight> weights) const {
  std::vector<std::string> labels;
  for (const Group& group : groups_) {
    if (std::ranges::none_of(weights.subspan(group.first_weight, group.weight_count), &Weight::has_moved)) {
      labels.push_back(group.label);
    }
  }
  return labels;
}

}  // namespace probpath
