#include "classify/rank/class_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "classify/features/link_features.hpp"
#include "classify/rank/negatives.hpp"
#include "solver/choice_loss.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

constexpr std::array kEnds = {End::source, End::target};

// A run of rows for each part, end and example.
std::vector<std::vector<Drawn>> draw_runs(const Recipe& recipe, std::span<const Observation> links,
                                          std::span<const HeldOutPart> parts, std::size_t class_index) {
  struct Question {
    const Observation* link;
    End sought;
    std::size_t routes;
  };
  std::vector<RouteMaker> makers(recipe.patterns.begin(), recipe.patterns.end());
  std::vector<std::vector<Route>> routes;
  std::vector<Question> questions;
  for (const HeldOutPart& part : parts) {
    if (part.examples[class_index].empty()) continue;
    for (const End sought : kEnds) {
      for (const Observation& link : part.examples[class_index]) questions.push_back({&link, sought, routes.size()});
      routes.emplace_back();
      for (RouteMaker& maker : makers) routes.back().push_back(maker.make(part.graph, recipe.layout, sought));
    }
  }
  std::vector<RivalSampler> samplers(thread_count(), RivalSampler(links, recipe.query.seed));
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
  return run_starts_.empty() ? run_count_ * (1 + kReachedRivals + kUnreachedRivals) : pairs_.size();
}

std::size_t ClassFit::feature_bytes() const { return row_count() * FeatureMatrix::row_bytes(focus_.columns().size()); }

std::size_t ClassFit::hit_bytes() const { return row_count() * focus_.recipe().patterns.size() * sizeof(hits_[0]); }

void ClassFit::draw_rivals(std::span<const Observation> links) {
  run_starts_ = {0};
  for (const std::vector<Drawn>& run : draw_runs(focus_.recipe(), links, parts_, class_index_)) {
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
  hits_.reserve(pairs_.size() * focus_.recipe().patterns.size());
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
    const Counts counts = make_engine(focus_.recipe(), group.graph, execution).count(pairs);
    const std::size_t filled = hits_.size();
    hits_.resize(filled + counts.hits.size());
    std::ranges::copy(counts.hits, &hits_[filled]);
  }
}

void ClassFit::fit(double cost, std::span<double> weights) {
  const Recipe& recipe = focus_.recipe();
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
    const std::size_t width = recipe.patterns.size();
    const std::vector<Observation> others = focus_.links_of(parts_[part].others);
    FeatureRows(recipe, parts_[part].graph.node_count(), others)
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
