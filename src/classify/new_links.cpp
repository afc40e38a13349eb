// The regression's weights speak of features, not of nodes. So new links need only a new graph, with new similarities.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "classify/levels.hpp"
#include "classify/link_graph.hpp"
#include "classify/model.hpp"
#include "classify/ranking_graph.hpp"
#include "graph/graph_builder.hpp"
#include "io/text.hpp"
#include "probpath/error.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

// The model's graph with the links' nodes, and without the similarity edges that it built.
Graph widened_base(const Model& model, const Links& links, const Layout& layout) {
  GraphBuilder builder;
  const auto add = [&](Node node) { return builder.add_node(builder.add_type(node.type), node.name); };
  for (std::uint32_t id = 0; id < model.graph.node_count(); ++id) add(model.graph.node(NodeId{id}));
  for (const Link& link : links.rows) {
    add({links.names[link.source], layout.source_type});
    add({links.names[link.target], layout.target_type});
  }
  for (const std::string& label : model.graph.labels()) builder.add_label(label);
  for (std::size_t index = 0; index < model.graph.edge_count(); ++index) {
    const Edge edge = model.graph.edge(index);
    if (is_built_similarity(model.similarities, edge.label)) continue;
    builder.add_edge(add(edge.source), builder.add_label(edge.label), add(edge.target), edge.probability,
                     edge.undirected);
  }
  return std::move(builder).build(Duplicates::max).graph;
}

std::vector<Observation> all_links(const Model& model, const Links& links, const Layout& layout, const Graph& base) {
  const auto renumbered = [&](std::uint32_t id) {
    const Node node = model.graph.node(NodeId{id});
    return static_cast<std::uint32_t>(base.find(node.name, node.type));
  };
  std::vector<Observation> all;
  all.reserve(model.links.size() + links.rows.size());
  for (const Observation& link : model.links) {
    all.push_back({renumbered(link.source), renumbered(link.target), link.class_index, link.level});
  }
  const std::vector<Pair> ends = find_ends(links, layout, base);
  const std::vector<std::uint32_t> places = match_classes(model.recipe.classes, links);
  for (std::size_t row = 0; row < ends.size(); ++row) {
    const Link& link = links.rows[row];
    if (places[link.class_index] >= model.recipe.classes.size()) {
      throw InputError({.file = links.file,
                        .line = link.line,
                        .cause = fmt::format("the model has no class {}", quote(links.class_of(link))),
                        .remedy = "correct it or the columns, or train again with these links"});
    }
    all.push_back({static_cast<std::uint32_t>(ends[row].source), static_cast<std::uint32_t>(ends[row].target),
                   places[link.class_index], level_of(model.recipe.quantiles, links, link)});
  }
  std::sort(all.begin(), all.end());
  return all;
}

bool meets_graph(const Links& links, const Layout& layout, const Graph& graph) {
  return std::ranges::any_of(find_ends(links, layout, graph),
                             [](Pair pair) { return pair.source != kUnknownNode || pair.target != kUnknownNode; });
}

}  // namespace

Classifier Classifier::with_links(const Links& links, const Execution& execution) const {
  if (model_->learned()) {
    throw InputError({.cause = "this model's edge probabilities were learned, and new edges would have none",
                      .remedy = "run learn again with the new links, or use a model from train"});
  }
  check_links(links);
  const Layout layout = layout_for(model_->recipe, links);
  const Graph base = widened_base(*model_, links, layout);
  Model model = *model_;
  model.links = all_links(*model_, links, layout, base);
  with_threads(execution.threads,
               [&] { model.graph = make_model_graph(model.recipe, base, model.links, model.similarities); });
  if (execution.on_note) {
    if (!meets_graph(links, layout, model_->graph))
      execution.on_note("warning: no new link has an end that the model knows; check the columns");
    execution.on_note(fmt::format("added {} and {}", counted(links.rows.size(), "link"),
                                  counted(base.node_count() - model_->graph.node_count(), "new node")));
  }
  return Model::wrap(std::move(model));
}

}  // namespace probpath
