#include "classify/rank/class_fit.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "classify/features/link_features.hpp"
#include "classify/rank/reach.hpp"
#include "solver/regression.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

// About how many negatives are drawn for one end of a link: from the nodes that the patterns reach, and from all the
// others.
constexpr std::size_t kReachedNegatives = 16;
constexpr std::size_t kUnreachedNegatives = 4;

struct Drawn {
  Pair pair;
  double chance = 0;  // That it is drawn as a negative.
};

// One thread's scratch memory for drawing.
class NegativeSampler {
 public:
  // `links` are all the training links: no node that they join to the anchor, by the same class, is a negative.
  NegativeSampler(std::span<const Observation> links, std::uint64_t seed) : links_(links), seed_(seed) {}

  // The link's own pair, and then its negatives. They depend only on the arguments and the seed. There is at least one
  // route.
  // Nodes that selective patterns reach are hard negatives. So a pattern that reaches n nodes adds 1 / n to the weight
  // of each, and a node's chance to be drawn is proportional to its weight.

  std::vector<Drawn> draw(const Observation& link, End sought, std::span<const Route> routes) {
    const std::uint32_t anchor = sought == End::target ? link.source : link.target;
    const std::uint32_t truth = sought == End::target ? link.target : link.source;
    const NodeRange ends = routes[0].ends;
    weights_.resize(routes[0].node_count);
    reached_.resize(weights_.size());
    std::size_t count = 0;
    double total = 0;
    for (const Route& route : routes) {
      const auto found = reach_.sweep(route, anchor);
      const double weight = 1 / static_cast<double>(std::max<std::size_t>(found.size(), 1));
      for (const std::uint32_t node : found) {
        reached_[count] = node;
        count += weights_[node] > 0 ? 0 : 1;
        weights_[node] += weight;
      }
      total += found.empty() ? 0 : 1;
    }
    const std::span reached(reached_.data(), count);

    const double unreached_chance = 1 - std::pow(1 - 1.0 / ends.size(), kUnreachedNegatives);
    const auto chance = [&](std::uint32_t node) {
      if (weights_[node] == 0) return unreached_chance;
      return std::clamp(kReachedNegatives * weights_[node] / total, unreached_chance, 1.0);
    };
    const auto uniform = [&](std::uint32_t stream, std::uint32_t number) {
      const std::array key = {link.source, link.target, link.class_index, anchor, stream, number};
      return static_cast<double>(XXH3_64bits_withSeed(key.data(), sizeof(key), seed_) >> 11) * 0x1p-53;
    };
    std::vector<std::uint32_t> negatives;
    for (const std::uint32_t node : reached) {
      if (uniform(0, node) < chance(node)) negatives.push_back(node);
    }
    for (std::uint32_t turn = 0; turn < kUnreachedNegatives; ++turn) {
      const std::uint32_t node = ends.begin + static_cast<std::uint32_t>(uniform(1, turn) * ends.size());
      if (weights_[node] == 0 && node != anchor) negatives.push_back(node);
    }
    sort_unique(negatives);

    std::vector<Drawn> drawn{{link.pair(), chance(truth)}};
    for (const std::uint32_t node : negatives) {
      const Observation negative{sought == End::target ? anchor : node, sought == End::target ? node : anchor,
                                 link.class_index};
      if (!std::binary_search(links_.begin(), links_.end(), negative)) drawn.push_back({negative.pair(), chance(node)});
    }
    for (const std::uint32_t node : reached) weights_[node] = 0;
    return drawn;
  }

 private:
  std::span<const Observation> links_;
  std::uint64_t seed_;
  Reach reach_;
  std::vector<double> weights_;  // By node. All 0 between calls.
  std::vector<std::uint32_t> reached_;
};

constexpr std::array kEnds = {End::source, End::target};

// A run of rows for each part, end and example.
std::vector<std::vector<Drawn>> draw_runs(const FeatureSpec& spec, std::span<const Observation> links,
                                          std::span<const HeldOutPart> parts, std::size_t class_index) {
  struct Question {
    const Observation* link;
    End sought;
    std::size_t routes;
  };
  std::vector<RouteMaker> makers(spec.patterns.begin(), spec.patterns.end());
  std::vector<std::vector<Route>> routes;
  std::vector<Question> questions;
  for (const HeldOutPart& part : parts) {
    if (part.examples[class_index].empty()) continue;
    for (const End sought : kEnds) {
      for (const Observation& link : part.examples[class_index]) questions.push_back({&link, sought, routes.size()});
      routes.emplace_back();
      for (RouteMaker& maker : makers) routes.back().push_back(maker.make(part.graph, spec.layout, sought));
    }
  }
  std::vector<NegativeSampler> samplers(thread_count(), NegativeSampler(links, spec.query.seed));
  std::vector<std::vector<Drawn>> runs(questions.size());
  parallel_workers(thread_count(), runs.size(), [&](unsigned worker, std::size_t run) {
    runs[run] = samplers[worker].draw(*questions[run].link, questions[run].sought, routes[questions[run].routes]);
  });
  return runs;
}

}  // namespace

ClassFit::ClassFit(Focus focus, std::size_t class_index, std::span<const HeldOutPart> parts)
    : focus_(std::move(focus)), class_index_(class_index), parts_(parts) {
  for (const HeldOutPart& part : parts) run_count_ += kEnds.size() * part.examples[class_index].size();
}

std::size_t ClassFit::row_count() const {
  return run_starts_.empty() ? run_count_ * (1 + kReachedNegatives + kUnreachedNegatives) : pairs_.size();
}

std::size_t ClassFit::feature_bytes() const { return row_count() * FeatureMatrix::row_bytes(focus_.columns().size()); }

std::size_t ClassFit::hit_bytes() const { return row_count() * focus_.spec().patterns.size() * sizeof(hits_[0]); }

void ClassFit::draw_negatives(std::span<const Observation> links) {
  run_starts_ = {0};
  for (const std::vector<Drawn>& run : draw_runs(focus_.spec(), links, parts_, class_index_)) {
    for (const Drawn& drawn : run) {
      pairs_.push_back(drawn.pair);
      offsets_.push_back(static_cast<float>(-std::log(drawn.chance)));
    }
    run_starts_.push_back(pairs_.size());
  }
  part_starts_ = {0};
  std::size_t runs = 0;
  for (const HeldOutPart& part : parts_) {
    runs += kEnds.size() * part.examples[class_index_].size();
    part_starts_.push_back(run_starts_[runs]);
  }
}

void ClassFit::count(std::span<const PartGroup> groups, const Execution& execution) {
  hits_.reserve(pairs_.size() * focus_.spec().patterns.size());
  for (const PartGroup& group : groups) {
    std::vector<Pair> pairs;
    for (std::size_t part = group.begin; part < group.end; ++part) {
      const auto first_node = static_cast<std::uint32_t>((part - group.begin) * parts_[part].graph.node_count());
      const auto moved = [&](NodeId node) { return NodeId{first_node + static_cast<std::uint32_t>(node)}; };
      for (std::size_t row = part_starts_[part]; row < part_starts_[part + 1]; ++row) {
        pairs.push_back({moved(pairs_[row].source), moved(pairs_[row].target)});
      }
    }
    if (pairs.empty()) continue;
    const Counts counts = make_engine(focus_.spec(), group.graph, execution).count(pairs);
    const std::size_t filled = hits_.size();
    hits_.resize(filled + counts.hits.size());
    std::ranges::copy(counts.hits, &hits_[filled]);
  }
}

void ClassFit::fit(double cost, std::span<double> weights) {
  const FeatureSpec& spec = focus_.spec();
  const auto columns = focus_.columns();
  FeatureMatrix features(pairs_.size(), columns.size());
  std::vector<std::size_t> unused;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (!columns[column]) unused.push_back(column);
  }
  parallel_for(parts_.size(), 1, [&](std::size_t part, std::size_t) {
    const std::size_t first = part_starts_[part];
    const std::size_t count = part_starts_[part + 1] - first;
    if (count == 0) return;
    const std::size_t width = spec.patterns.size();
    const std::vector<Observation> others = focus_.links_of(parts_[part].others);
    FeatureRows(spec, parts_[part].graph.node_count(), others)
        .fill(std::span(pairs_).subspan(first, count), std::span(hits_).subspan(first * width, count * width), features,
              first);
    // A feature that is always 0 gets no weight.
    for (std::size_t row = first; row < first + count; ++row) {
      for (const std::size_t column : unused) features.row(row)[column] = 0;
    }
  });
  hits_ = LargeVector<std::uint32_t>();

  const std::vector<double> fitted =
      fit_choices({std::move(features), std::move(run_starts_), std::move(offsets_)}, cost);
  for (std::size_t index = 0; index < fitted.size(); ++index) {
    if (const auto column = columns[index]) weights[*column] = fitted[index];
  }
}

}  // namespace probpath
