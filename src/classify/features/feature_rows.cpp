// Most features come in groups with one number a class, made from *evidence*: counts of links, or for a pattern
// -log(1 - p), which is the expected number of its paths if they are many, unlikely and independent. A group gives each
// class's smoothed share of the evidence over its prior, as a logarithm, and the amount of evidence. With no evidence
// all of these are 0, so a pair that no path joins is judged by its ends, and one with unknown ends by the priors.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "classify/features/link_features.hpp"
#include "solver/dense_kernels.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

// How many links the priors are worth.
constexpr double kCountSmoothing = 3;
constexpr std::uint32_t kMostTabledHits = 1024;

double total_of(std::span<const double> evidence) { return std::accumulate(evidence.begin(), evidence.end(), 0.0); }

// sums += times * the smoothed shares of `counts`.
void add_shares(std::span<const double> counts, std::span<const double> priors, double times, std::span<double> sums) {
  const double scale = times / (total_of(counts) + kCountSmoothing);
  for (std::size_t own = 0; own < sums.size(); ++own)
    sums[own] += scale * (counts[own] + kCountSmoothing * priors[own]);
}

// log(1 + count), for a whole number.
float log_count(double count) {
  static const std::array table = [] {
    std::array<float, 1024> logs{};
    for (std::size_t nth = 0; nth < logs.size(); ++nth) logs[nth] = static_cast<float>(std::log1p(nth));
    return logs;
  }();
  return count < table.size() ? table[static_cast<std::size_t>(count)] : static_cast<float>(std::log1p(count));
}

}  // namespace

// Appends features to one row. The caller puts a group's evidence in `evidence` first. Ratios wait until the row is
// finished, so that their logarithms are taken together.
class FeatureRows::Writer {
 public:
  Writer(std::span<const double> priors, std::size_t stride)
      : evidence(priors.size()), priors_(priors), ratios_(stride, 1), logs_(stride) {}

  void start(std::span<float> row) {
    next_ = row.data();
    groups_.clear();
  }

  void finish() {
    const std::size_t classes = evidence.size();
    take_logs(std::span(ratios_).first(FeatureMatrix::stride_of(groups_.size() * classes)), logs_);
    const float* next = logs_.data();
    for (float* const group : groups_) {
      for (std::size_t own = 0; own < classes; ++own) group[own] = *next++;
    }
  }

  void add(double value) { *next_++ = static_cast<float>(value); }

  // Returns the total of the evidence.
  double add_log_ratios(double smoothing) {
    const double total = total_of(evidence);
    double* const ratios = &ratios_[groups_.size() * evidence.size()];
    for (std::size_t own = 0; own < evidence.size(); ++own) {
      ratios[own] = (evidence[own] / priors_[own] + smoothing) / (total + smoothing);
    }
    groups_.push_back(next_);
    next_ += evidence.size();
    return total;
  }

  void add_excess_shares(double total, double smoothing) {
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
  std::vector<float*> groups_;
  std::vector<double> ratios_;
  std::vector<float> logs_;
};

FeatureRows::FeatureRows(const FeatureSpec& spec, std::size_t node_count, std::span<const Observation> links)
    : spec_(spec), links_(links), link_starts_(node_count + 1), one_sided_(spec.one_sided()) {
  for (const Pattern& pattern : spec.patterns) {
    has_evidence_.insert(has_evidence_.end(), spec.raw ? feature_count(spec, pattern) : 1,
                         !spec.raw && pattern.has_class() ? 1 : 0);
  }
  hit_values_.reserve(kMostTabledHits + 1);
  for (std::uint32_t hits = 0; hits <= std::min(spec.query.worlds, kMostTabledHits); ++hits) {
    hit_values_.push_back(values_of(hits));
  }

  const std::size_t classes = spec.classes.size();
  const auto row = [&](std::vector<double>& table, std::size_t node) {
    return std::span(&table[node * classes], classes);
  };
  for (EndCounts* const sums : {&sent_, &received_}) {
    sums->counts.resize(node_count * classes);
    sums->partners.resize(node_count * classes);
  }
  for (const Observation& link : links) {
    ++link_starts_[link.source + 1];
    ++row(sent_.counts, link.source)[link.class_index];
    ++row(received_.counts, link.target)[link.class_index];
  }
  std::partial_sum(link_starts_.begin(), link_starts_.end(), link_starts_.begin());
  std::vector<double> shares(node_count * classes);
  const auto add_partners = [&](EndCounts& own, auto end, EndCounts& other, auto other_end) {
    std::ranges::fill(shares, 0);
    for (std::size_t node = 0; node < node_count; ++node) {
      add_shares(row(other.counts, node), spec.priors, 1, row(shares, node));
    }
    for (const Observation& link : links) {
      const std::span<double> sums = row(own.partners, link.*end);
      std::ranges::transform(sums, row(shares, link.*other_end), sums.begin(), std::plus{});
    }
  };
  add_partners(sent_, &Observation::source, received_, &Observation::target);
  add_partners(received_, &Observation::target, sent_, &Observation::source);
  if (!spec.quantiles.empty()) levels_.emplace(links, node_count);
}

void FeatureRows::fill(std::span<const Pair> pairs, std::span<const std::uint32_t> hits, FeatureMatrix& features,
                       std::size_t first_row) const {
  parallel_for(pairs.size(), 256, [&](std::size_t begin, std::size_t end) {
    const std::size_t width = hits.size() / pairs.size();
    Writer row(spec_.priors, features.stride());
    for (std::size_t index = begin; index < end; ++index) {
      row.start(features.row(first_row + index));
      row.add(1);
      add_paths(hits.data() + index * width, row);
      if (!spec_.raw) add_ends(pairs[index], row);
      row.finish();
    }
  });
}

FeatureRows::HitValues FeatureRows::values_of(std::uint32_t hits) const {
  if (hits < hit_values_.size()) return hit_values_[hits];
  const double worlds = spec_.query.worlds;
  return {.share = hits / worlds, .evidence = -std::log(1 - kMostCertain * hits / worlds)};
}

std::span<const Observation> FeatureRows::own_links(Pair pair) const {
  if (links_.empty() || pair.source == kUnknownNode) return {};
  const auto source = static_cast<std::uint32_t>(pair.source);
  const auto target = static_cast<std::uint32_t>(pair.target);
  std::size_t first = link_starts_[source];
  const std::size_t end = link_starts_[source + 1];
  // A binary search without branches, which could not be predicted.
  for (std::size_t size = end - first; size > 1; size -= size / 2) {
    first += static_cast<std::size_t>(links_[first + size / 2 - 1].target < target) * (size / 2);
  }
  std::size_t last = first;
  while (last < end && links_[last].target == target) ++last;
  return links_.subspan(first, last - first);
}

void FeatureRows::add_paths(const std::uint32_t* hits, Writer& row) const {
  for (const std::uint8_t has_evidence : has_evidence_) {
    if (has_evidence == 0) {
      row.add(values_of(*hits++).share);
      continue;
    }
    for (double& evidence : row.evidence) evidence = values_of(*hits++).evidence;
    row.add(std::log1p(row.add_log_ratios(kPathSmoothing)));
  }
}

void FeatureRows::add_ends(Pair pair, Writer& row) const {
  const std::span<const Observation> own = own_links(pair);
  const auto add_end = [&](NodeId node, const EndCounts& in_role, NodeId partner, const EndCounts& other_role) {
    row.load(in_role.counts, node);
    for (const Observation& link : own) --row.evidence[link.class_index];
    const double count = row.add_log_ratios(kCountSmoothing);
    row.add_excess_shares(count, kCountSmoothing);
    row.add(log_count(count));

    row.load(in_role.partners, node);
    if (!own.empty()) {
      const std::size_t classes = row.evidence.size();
      const std::span counts(&other_role.counts[static_cast<std::size_t>(partner) * classes], classes);
      add_shares(counts, spec_.priors, -static_cast<double>(own.size()), row.evidence);
    }
    row.add_log_ratios(kCountSmoothing);

    if (!one_sided_) return;
    row.load(other_role.counts, node);
    if (node == partner || spec_.layout.undirected) {
      for (const Observation& link : own) --row.evidence[link.class_index];
    }
    row.add(log_count(row.add_log_ratios(kCountSmoothing)));
  };
  const auto estimates = levels_ ? levels_->of(pair, own) : std::array<LevelEffects::Estimate, 2>{};
  const auto add_level = [&](const LevelEffects::Estimate& estimate) {
    if (!levels_) return;
    bin_log_odds(estimates[0].effect + estimates[1].effect, estimate.spread, spec_.priors, row.evidence);
    for (const double log_odds : row.evidence) row.add(log_odds);
    row.add(estimate.effect);
  };
  add_end(pair.source, sent_, pair.target, received_);
  add_level(estimates[0]);
  add_end(pair.target, received_, pair.source, sent_);
  add_level(estimates[1]);
}

}  // namespace probpath
