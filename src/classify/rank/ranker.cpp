#include "classify/rank/ranker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "classify/model/link_graph.hpp"
#include "classify/rank/focus.hpp"
#include "probpath/error.hpp"
#include "support/execution.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

// A smaller model that has weights only for the class `wanted`, which is changed to its place in that model.
Model focused(const Model& model, std::optional<std::uint32_t>& wanted) {
  if (!model.spec.ranks || !wanted) return model;
  const Focus focus(model, *wanted);
  const auto columns = focus.columns();
  const double* const own = &model.weights[*wanted * feature_count(model.spec)];
  wanted = focus.class_of(*wanted);
  std::vector<double> weights(focus.spec().classes.size() * columns.size());
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (const auto column = columns[index]) weights[*wanted * columns.size() + index] = own[*column];
  }
  return {focus.spec(), model.graph, focus.links_of(model.links), std::move(weights)};
}

Execution without_progress(Execution execution) {
  execution.on_progress = {};
  return execution;
}

std::string some_names(const Classes& classes) {
  constexpr std::size_t kShown = 12;
  std::string list = classes.names[0];
  for (std::size_t own = 1; own < std::min(kShown, classes.size()); ++own) list += ", " + classes.names[own];
  return classes.size() > kShown ? list + ", ..." : list;
}

}  // namespace

std::optional<std::uint32_t> class_to_rank_by(const Model& model, std::string_view name) {
  const Classes& classes = model.spec.classes;
  if (classifies_nodes(model.spec.layout)) {
    throw InputError({.cause = "this model classifies nodes, so it has no targets to rank", .remedy = "use predict"});
  }
  if (name.empty()) {
    if (classes.numeric() || model.spec.ranks) return std::nullopt;
    throw InputError(
        {.cause = "this model's classes are not numbers, so there is no expected class to rank by",
         .remedy = fmt::format("name one with `class_name` ({}); or train with `rank`, to learn which pairs "
                               "are linked at all",
                               some_names(classes))});
  }
  if (const auto found = classes.find(name)) return found;
  throw InputError({.cause = fmt::format("the model has no class {}", quote(name)),
                    .remedy = fmt::format("use one of {}", some_names(classes))});
}

Ranker::Ranker(const Model& model, std::optional<std::uint32_t> wanted, End sought, Execution execution)
    : wanted_(wanted),
      model_(focused(model, wanted_)),
      sought_(sought),
      predictor_(model_, without_progress(std::move(execution))),
      routes_(routes_of(model_.spec, model_.graph, sought)),
      reaches_(thread_count()) {}

void Ranker::score(std::span<const NodeId> anchors, const Visit& visit, const OnProgress& on_progress) {
  const std::size_t batch = predictor_.batch_size(sizeof(Candidate) + sizeof(Pair));
  std::vector<Candidates> lists;
  for (std::size_t done = 0; done < anchors.size(); done += lists.size()) {
    lists.clear();
    // Nobody knows how far an anchor reaches until it is swept, so the batch grows by a few at a time.
    for (std::size_t pairs = 0; pairs < batch && done + lists.size() < anchors.size();) {
      const std::size_t first = lists.size();
      lists.resize(std::min(first + 8 * reaches_.size(), anchors.size() - done));
      parallel_workers(static_cast<unsigned>(reaches_.size()), lists.size() - first,
                       [&](unsigned worker, std::size_t index) {
                         lists[first + index] = candidates_of(anchors[done + first + index], reaches_[worker]);
                       });
      for (std::size_t index = first; index < lists.size(); ++index) pairs += lists[index].size() + 1;
    }
    fill_scores(anchors.subspan(done), lists);
    for (std::size_t index = 0; index < lists.size(); ++index) visit(done + index, lists[index]);
    if (on_progress) on_progress(static_cast<double>(done + lists.size()) / static_cast<double>(anchors.size()));
  }
}

std::vector<RankedPair> Ranker::top(std::span<const NodeId> anchors, std::size_t count, const OnProgress& on_progress) {
  std::vector<RankedPair> best;
  const auto keep_best = [&](std::size_t index, std::span<Candidate> candidates) {
    const auto kept = candidates.first(std::min(count, candidates.size()));
    std::ranges::partial_sort(candidates, kept.end(), {},
                              [](const Candidate& one) { return std::pair(-one.score, one.node); });
    for (const auto& [node, value] : kept) {
      best.push_back({pair_of(sought_, static_cast<std::uint32_t>(anchors[index]), node), value});
    }
  };
  score(anchors, keep_best, on_progress);
  return best;
}

Ranker::Candidates Ranker::candidates_of(NodeId anchor, Reach& reach) const {
  const auto start = static_cast<std::uint32_t>(anchor);
  if (start >= model_.graph.node_count()) return {};
  std::vector<std::uint32_t> nodes;
  for (const Route& route : routes_) {
    const auto found = reach.sweep(route, start);
    nodes.insert(nodes.end(), found.begin(), found.end());
  }
  sort_unique(nodes);
  // In a ranking model a pair may have links of several classes, so only one of the wanted class rules it out.
  const auto rules_out = [&](const Observation& link) {
    return !model_.spec.ranks || !wanted_ || link.class_index == *wanted_;
  };
  Candidates candidates;
  for (const std::uint32_t node : nodes) {
    if (std::ranges::none_of(links_between(model_.links, pair_of(sought_, start, node)), rules_out)) {
      candidates.push_back({.node = node});
    }
  }
  return candidates;
}

void Ranker::fill_scores(std::span<const NodeId> anchors, std::span<Candidates> lists) {
  const std::size_t batch = predictor_.batch_size(sizeof(Candidate) + sizeof(Pair));
  std::vector<Pair> pairs;
  std::vector<double*> scores;
  const auto flush = [&] {
    const std::vector<double> found = scores_of(pairs);
    for (std::size_t row = 0; row < pairs.size(); ++row) *scores[row] = found[row];
    pairs.clear();
    scores.clear();
  };
  for (std::size_t index = 0; index < lists.size(); ++index) {
    for (Candidate& candidate : lists[index]) {
      pairs.push_back(pair_of(sought_, static_cast<std::uint32_t>(anchors[index]), candidate.node));
      scores.push_back(&candidate.score);
      if (pairs.size() == batch) flush();
    }
  }
  if (!pairs.empty()) flush();
}

std::vector<double> Ranker::scores_of(std::span<const Pair> pairs) {
  if (model_.spec.ranks && wanted_) return predictor_.predict_links(pairs, *wanted_);
  const std::size_t classes = model_.spec.classes.size();
  const std::vector<double> probabilities = predictor_.predict(pairs).probabilities;
  std::vector<double> scores(pairs.size());
  for (std::size_t row = 0; row < pairs.size(); ++row) {
    scores[row] = score_of(std::span(probabilities).subspan(row * classes, classes));
  }
  return scores;
}

double Ranker::score_of(std::span<const double> probabilities) const {
  if (wanted_) return probabilities[*wanted_];
  if (!model_.spec.ranks) return model_.spec.classes.expected_value(probabilities);
  double any = 0;
  for (const double probability : probabilities) any += (1 - any) * probability;
  return any;
}

std::vector<RankedPair> Classifier::top(std::span<const NodeId> sources, std::size_t count, std::string_view class_name,
                                        const Execution& execution) const {
  return on_threads(execution, [&] {
    return Ranker(*model_, class_to_rank_by(*model_, class_name), End::target, execution)
        .top(sources, count, execution.on_progress);
  });
}

}  // namespace probpath
