#include "classify/features/exported_features.hpp"

#include <algorithm>

#include "classify/features/cross_fitting.hpp"
#include "classify/features/predictor.hpp"
#include "classify/model/link_graph.hpp"
#include "graph/graph_data.hpp"
#include "probpath/error.hpp"
#include "support/execution.hpp"
#include "support/memory.hpp"

namespace probpath {
namespace {

// The model's graph without what `make_link_graph` added to it.
Graph base_of(const Model& model) {
  const Graph& graph = model.graph;
  const Topology& topology = *GraphData::of(graph).topology;
  std::vector<bool> added = built_similarity_edges(graph, model.similarities);
  for (std::size_t index = 0; index < graph.edge_count(); ++index) {
    if (added[index]) continue;
    const Edge edge = graph.edge(index);
    const Pair ends{NodeId{topology.sources[index]}, NodeId{topology.targets[index]}};
    const auto made_it = [&](const Observation& link) {
      return edge.undirected == model.spec.layout.undirected && edge.probability == model.spec.link_probability &&
             model.spec.classes.names[link.class_index] == edge.label;
    };
    added[index] =
        std::ranges::any_of(links_between(model.links, ends), made_it) ||
        (edge.undirected && std::ranges::any_of(links_between(model.links, {ends.target, ends.source}), made_it));
  }
  return without_edges(graph, added);
}

}  // namespace

FeatureExporter::FeatureExporter(const Model& model, const Execution& execution)
    : model_(model),
      training_{model.spec, base_of(model), model.links, model.similarities},
      execution_(without_repeated_notes(execution)) {
  if (model.learned()) {
    throw InputError({.cause = "this model learned edge probabilities, and has no features",
                      .remedy = "write its graph with probpath export, and give that to features with `patterns`"});
  }
  if (model.spec.ranks) {
    throw InputError(
        {.cause = "a model trained with `rank` learned from sampled pairs, whose features it does not keep",
         .remedy = "use predict for its scores, or give the output of probpath patterns to features"});
  }
}

std::vector<std::string> FeatureExporter::names() const {
  std::vector<std::string> all = feature_names(model_.spec);
  all.erase(all.begin());
  return all;
}

std::size_t FeatureExporter::batch_size() const {
  // Each batch builds the graphs of all the parts again, so batches are large. The search gets the rest of the memory.
  constexpr std::size_t kMaxBatch = std::size_t{1} << 20;
  const std::size_t row_bytes = feature_count(model_.spec) * (sizeof(float) + sizeof(double));
  return std::clamp<std::size_t>(memory_budget(execution_.memory) / 4 / row_bytes, 1, kMaxBatch);
}

std::vector<double> FeatureExporter::describe(std::span<const Pair> pairs) const {
  std::vector<std::size_t> trained_rows;
  std::vector<std::size_t> other_rows;
  for (std::size_t row = 0; row < pairs.size(); ++row) {
    (links_between(model_.links, pairs[row]).empty() ? other_rows : trained_rows).push_back(row);
  }
  const bool mutual = are_mutual(model_.links);
  std::ranges::sort(trained_rows, {}, [&](std::size_t row) { return part_number(pairs[row], mutual); });

  const std::size_t width = feature_count(model_.spec) - 1;
  std::vector<double> cells(pairs.size() * width);
  const auto place = [&](const FeatureMatrix& features, std::span<const std::size_t> rows) {
    for (std::size_t index = 0; index < rows.size(); ++index) {
      std::ranges::copy(features.row(index).subspan(1), &cells[rows[index] * width]);
    }
  };
  std::vector<Observation> examples;
  examples.reserve(trained_rows.size());
  for (const std::size_t row : trained_rows) examples.push_back(links_between(model_.links, pairs[row])[0]);
  place(CrossFitter(training_, examples).describe(model_.spec, execution_), trained_rows);
  if (other_rows.empty()) return cells;

  std::vector<Pair> others;
  others.reserve(other_rows.size());
  for (const std::size_t row : other_rows) others.push_back(model_.spec.oriented(pairs[row]));
  BatchProgress progress(execution_, others.size());
  Predictor predictor(model_, progress.execution());
  progress.for_each_batch(others, predictor.batch_size(), [&](std::span<const Pair> batch, std::size_t first) {
    place(predictor.describe(batch), std::span(other_rows).subspan(first, batch.size()));
  });
  return cells;
}

}  // namespace probpath
