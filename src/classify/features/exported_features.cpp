#include "classify/features/exported_features.hpp"

#include <algorithm>
#include <utility>

#include "classify/features/cross_fitting.hpp"
#include "classify/features/link_features.hpp"
#include "classify/model/link_graph.hpp"
#include "graph/graph_builder.hpp"
#include "probpath/error.hpp"
#include "support/memory.hpp"

namespace probpath {
namespace {

// The model's graph without what `make_link_graph` added to it.
Graph base_of(const Model& model) {
  const Graph& graph = model.graph;
  GraphBuilder builder;
  const auto add = [&](Node node) { return builder.add_node(builder.add_type(node.type), node.name); };
  for (std::uint32_t id = 0; id < graph.node_count(); ++id) add(graph.node(NodeId{id}));
  for (const std::string& label : graph.labels()) builder.add_label(label);
  for (std::size_t index = 0; index < graph.edge_count(); ++index) {
    const Edge edge = graph.edge(index);
    if (is_built_similarity(model.similarities, edge.label)) continue;
    const Pair ends{graph.find(edge.source.name, edge.source.type), graph.find(edge.target.name, edge.target.type)};
    const auto made_it = [&](const Observation& link) {
      return edge.undirected == model.recipe.layout.undirected && edge.probability == model.recipe.link_probability &&
             model.recipe.classes.names[link.class_index] == edge.label;
    };
    if (std::ranges::any_of(links_between(model.links, ends), made_it)) continue;
    if (edge.undirected && std::ranges::any_of(links_between(model.links, {ends.target, ends.source}), made_it))
      continue;
    builder.add_edge(add(edge.source), builder.add_label(edge.label), add(edge.target), edge.probability,
                     edge.undirected);
  }
  return std::move(builder).build(Duplicates::max).graph;
}

}  // namespace

FeatureExporter::FeatureExporter(const Model& model, const Execution& execution)
    : model_(model),
      ground_{model.recipe, base_of(model), model.links, model.similarities},
      execution_(without_repeated_notes(execution)) {
  if (model.learned()) {
    throw InputError({.cause = "this model learned edge probabilities, and has no features",
                      .remedy = "write its graph with probpath export, and give that to features with `patterns`"});
  }
  if (model.recipe.ranks) {
    throw InputError(
        {.cause = "a model trained with `rank` learned from sampled pairs, whose features it does not keep",
         .remedy = "use predict for its scores, or give the output of probpath patterns to features"});
  }
}

std::vector<std::string> FeatureExporter::names() const {
  std::vector<std::string> all = feature_names(model_.recipe);
  all.erase(all.begin());
  return all;
}

std::size_t FeatureExporter::batch_size() const {
  // Each batch builds the graphs of all the parts again, so batches are large. The search gets the rest of the memory.
  constexpr std::size_t kMaxBatch = std::size_t{1} << 20;
  const std::size_t row_bytes = feature_count(model_.recipe) * (sizeof(float) + sizeof(double));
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

  const std::size_t width = feature_count(model_.recipe) - 1;
  std::vector<double> cells(pairs.size() * width);
  const auto place = [&](const FeatureMatrix& features, std::span<const std::size_t> rows) {
    for (std::size_t index = 0; index < rows.size(); ++index) {
      std::ranges::copy(features.row(index).subspan(1), &cells[rows[index] * width]);
    }
  };
  std::vector<Observation> examples;
  examples.reserve(trained_rows.size());
  for (const std::size_t row : trained_rows) examples.push_back(links_between(model_.links, pairs[row])[0]);
  place(CrossFitter(ground_, examples).describe(model_.recipe, execution_), trained_rows);
  if (other_rows.empty()) return cells;

  std::vector<Pair> others;
  others.reserve(other_rows.size());
  for (const std::size_t row : other_rows) others.push_back(model_.recipe.oriented(pairs[row]));
  FeatureMatrix features(others.size(), width + 1);
  BatchProgress progress(execution_, others.size());
  Engine engine = make_engine(model_.recipe, model_.graph, progress.execution());
  describe_in_batches(engine, FeatureRows(model_.recipe, model_.graph.node_count(), model_.links), others, progress,
                      features, 0);
  place(features, other_rows);
  return cells;
}

}  // namespace probpath
