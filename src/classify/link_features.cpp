// Most features come in groups with one number a class, made from *evidence*: counts of links, or for a pattern
// -log(1 - p), which is the expected number of its paths if they are many, unlikely and independent. A group gives each
// class's smoothed share of the evidence over its prior, as a logarithm, and the amount of evidence. With no evidence
// all of these are 0, so a pair that no path joins is judged by its ends, and one with unknown ends by the priors.
#include "classify/link_features.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "classify/link_graph.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

// How many links the priors are worth.
constexpr double kCountSmoothing = 3;

double total_of(std::span<const double> evidence) { return std::accumulate(evidence.begin(), evidence.end(), 0.0); }

// sums += times * the smoothed shares of `counts`.
void add_shares(std::span<const double> counts, std::span<const double> priors, double times, std::span<double> sums) {
  const double scale = times / (total_of(counts) + kCountSmoothing);
  for (std::size_t own = 0; own < sums.size(); ++own)
    sums[own] += scale * (counts[own] + kCountSmoothing * priors[own]);
}

}  // namespace

// Appends features to one row. The caller puts a group's evidence in `evidence` first.
class LinkFeatures::RowWriter {
 public:
  explicit RowWriter(std::span<const double> priors) : evidence(priors.size()), priors_(priors) {}

  void start(std::span<float> row) { next_ = row.data(); }
  void add(double value) { *next_++ = static_cast<float>(value); }
  void add_amount() { add(std::log1p(total_of(evidence))); }

  void add_log_ratios(double smoothing) {
    const double total = total_of(evidence) + smoothing;
    for (std::size_t own = 0; own < evidence.size(); ++own)
      add(std::log((evidence[own] / priors_[own] + smoothing) / total));
  }

  void add_excess_shares(double smoothing) {
    const double total = total_of(evidence);
    for (std::size_t own = 0; own < evidence.size(); ++own)
      add((evidence[own] - total * priors_[own]) / (total + smoothing));
  }

  void load(std::span<const double> table, NodeId node) {
    if (node == kUnknownNode) {
      std::ranges::fill(evidence, 0);
    } else {
      std::copy_n(&table[static_cast<std::size_t>(node) * evidence.size()], evidence.size(), evidence.begin());
    }
  }

  std::vector<double> evidence;

 private:
  std::span<const double> priors_;
  float* next_ = nullptr;
};

std::size_t feature_count(const Recipe& recipe, const Pattern& pattern) {
  return pattern.has_class() ? recipe.classes.size() + (recipe.raw ? 0 : 1) : 1;
}

std::size_t first_end_feature(const Recipe& recipe) {
  std::size_t count = 1;
  for (const Pattern& pattern : recipe.patterns) count += feature_count(recipe, pattern);
  return count;
}

std::size_t feature_count(const Recipe& recipe) {
  const std::size_t classes = recipe.classes.size();
  const std::size_t an_end =
      3 * classes + 1 + (recipe.one_sided() ? classes + 1 : 0) + (recipe.quantiles.empty() ? 0 : classes + 1);
  return first_end_feature(recipe) + (recipe.raw ? 0 : 2 * an_end);
}

std::vector<std::string> feature_names(const Recipe& recipe) {
  std::vector<std::string> names{"bias"};
  const auto add_group = [&](const std::string& name, bool with_amount) {
    for (const std::string& own : recipe.classes.names) names.push_back(fmt::format("{}[{}]", name, own));
    if (with_amount) names.push_back(name + " amount");
  };
  for (const Pattern& pattern : recipe.patterns) {
    if (pattern.has_class()) {
      add_group(pattern.name(), !recipe.raw);
    } else {
      names.push_back(pattern.name());
    }
  }
  if (recipe.raw) return names;
  for (const std::string end : {"source", "target"}) {
    add_group(end + " ratio", false);
    add_group(end + " excess", true);
    add_group(end + " partners", false);
    if (recipe.one_sided()) add_group(end + " reversed", true);
    if (!recipe.quantiles.empty()) add_group(end + " level", true);
  }
  return names;
}

std::vector<std::size_t> class_groups(const Recipe& recipe) {
  std::vector<std::size_t> starts;
  std::size_t next = 1;
  for (const Pattern& pattern : recipe.patterns) {
    if (pattern.has_class()) starts.push_back(next);
    next += feature_count(recipe, pattern);
  }
  const auto add_group = [&](std::size_t amounts) {
    starts.push_back(std::exchange(next, next + recipe.classes.size() + amounts));
  };
  while (next < feature_count(recipe)) {  // An end, in the order of `add_ends`.
    add_group(0);
    add_group(1);
    add_group(0);
    if (recipe.one_sided()) add_group(1);
    if (!recipe.quantiles.empty()) add_group(1);
  }
  return starts;
}

LinkFeatures::LinkFeatures(const Recipe& recipe, const Graph& graph, std::span<const Observation> links,
                           Execution execution)
    : recipe_(recipe),
      links_(links),
      engine_(graph, recipe.patterns_by_class(), recipe.query, std::move(execution),
              {.hidden_labels = recipe.class_labels()}) {
  const std::size_t classes = recipe.classes.size();
  const std::vector<double> zeros(graph.node_count() * classes);
  sent_ = received_ = {zeros, zeros};
  const auto row = [&](std::vector<double>& table, std::uint32_t node) {
    return std::span(&table[node * classes], classes);
  };
  for (const Observation& link : links) {
    ++row(sent_.counts, link.source)[link.class_index];
    ++row(received_.counts, link.target)[link.class_index];
  }
  for (const Observation& link : links) {
    add_shares(row(received_.counts, link.target), recipe.priors, 1, row(sent_.partners, link.source));
    add_shares(row(sent_.counts, link.source), recipe.priors, 1, row(received_.partners, link.target));
  }
  if (!recipe.quantiles.empty()) levels_.emplace(links, graph.node_count());
}

void LinkFeatures::fill(std::span<const Pair> pairs, FeatureMatrix& features, std::size_t first_row) {
  const Counts counts = engine_.count(pairs);
  parallel_for(pairs.size(), 512, [&](std::size_t begin, std::size_t end) {
    const std::size_t width = counts.hits.size() / pairs.size();
    RowWriter row(recipe_.priors);
    for (std::size_t index = begin; index < end; ++index) {
      row.start(features.row(first_row + index));
      row.add(1);
      add_paths(std::span(counts.hits).subspan(index * width, width), row);
      if (!recipe_.raw) add_ends(pairs[index], row);
    }
  });
}

void LinkFeatures::add_paths(std::span<const std::uint32_t> hits, RowWriter& row) const {
  const double worlds = recipe_.query.worlds;
  const std::uint32_t* next = hits.data();
  for (const Pattern& pattern : recipe_.patterns) {
    if (!pattern.has_class() || recipe_.raw) {
      for (std::size_t left = feature_count(recipe_, pattern); left != 0; --left) row.add(*next++ / worlds);
      continue;
    }
    for (double& evidence : row.evidence) evidence = -std::log(1 - kMostCertain * *next++ / worlds);
    row.add_log_ratios(kPathSmoothing);
    row.add_amount();
  }
}

void LinkFeatures::add_ends(Pair pair, RowWriter& row) const {
  const std::span<const Observation> own_links = links_between(links_, pair);
  const auto add_end = [&](NodeId node, const Tallies& in_role, NodeId partner, const Tallies& other_role) {
    row.load(in_role.counts, node);
    for (const Observation& link : own_links) --row.evidence[link.class_index];
    row.add_log_ratios(kCountSmoothing);
    row.add_excess_shares(kCountSmoothing);
    row.add_amount();

    row.load(in_role.partners, node);
    if (!own_links.empty()) {
      const std::size_t classes = row.evidence.size();
      const std::span counts(&other_role.counts[static_cast<std::size_t>(partner) * classes], classes);
      add_shares(counts, recipe_.priors, -static_cast<double>(own_links.size()), row.evidence);
    }
    row.add_log_ratios(kCountSmoothing);

    if (!recipe_.one_sided()) return;
    row.load(other_role.counts, node);
    if (node == partner) {
      for (const Observation& link : own_links) --row.evidence[link.class_index];
    }
    row.add_log_ratios(kCountSmoothing);
    row.add_amount();
  };
  const auto estimates = levels_ ? levels_->of(pair, own_links) : std::array<LevelEffects::Estimate, 2>{};
  const auto add_level = [&](const LevelEffects::Estimate& estimate) {
    if (!levels_) return;
    bin_log_odds(estimates[0].effect + estimates[1].effect, estimate.spread, recipe_.priors, row.evidence);
    for (const double log_odds : row.evidence) row.add(log_odds);
    row.add(estimate.effect);
  };
  add_end(pair.source, sent_, pair.target, received_);
  add_level(estimates[0]);
  add_end(pair.target, received_, pair.source, sent_);
  add_level(estimates[1]);
}

}  // namespace probpath
