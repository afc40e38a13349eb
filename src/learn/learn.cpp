// Turns each kind of example into a task.
#include "probpath/learn.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "classify/evaluate/leaks.hpp"
#include "classify/features/predictor.hpp"
#include "classify/model/link_graph.hpp"
#include "learn/descent.hpp"
#include "learn/learned_edges.hpp"
#include "learn/node_classes.hpp"
#include "probpath/error.hpp"
#include "support/execution.hpp"

namespace probpath {
namespace {

void check_pattern_suits(const Pattern& pattern, const Layout& layout, bool bipartite) {
  if (!classifies_nodes(layout) && !pattern.has_class()) {
    throw InputError({.cause = "the pattern has no $class, so it gives all classes the same probability",
                      .remedy = "write one such as '$class sim_target'; for nodes with classes add the table option "
                                "columns=source:class, and for pairs with probabilities use `wanted`"});
  }
  if (classifies_nodes(layout) && bipartite) {
    throw InputError({.cause = "`bipartite` speaks of links, and the examples are nodes", .remedy = "leave it out"});
  }
  if (classifies_nodes(layout) && pattern.has_class()) {
    throw InputError({.cause = "the classes of nodes are the ends of the paths, so the pattern takes no $class",
                      .remedy = "write class for the edge from a node to its class"});
  }
  if (classifies_nodes(layout) && !layout.target_type.empty() && layout.target_type != kClassWord) {
    throw InputError({.cause = "the nodes of the classes have the type 'class'", .remedy = "leave out to="});
  }
}

Model model_before_learning(const Links& links, const Pattern& pattern, const LinkOptions& link_options,
                            const LearnOptions& options, const Execution& execution) {
  const TrainOptions shared{.bipartite = link_options.bipartite,
                            .patterns = {pattern},
                            .graph = link_options.graph,
                            .optimize = link_options.optimize,
                            .bins = link_options.bins,
                            .source_similarity = link_options.source_similarity,
                            .target_similarity = link_options.target_similarity,
                            .neighbours = link_options.neighbours,
                            .query = options.query};
  TrainingData training = prepare_training_data(links, shared, execution);
  const std::vector<std::string> class_labels = training.spec.class_labels();
  for (const Connection& connection : options.connections) {
    if (std::ranges::count(class_labels, connection.label) == 0) continue;
    throw InputError({.cause = fmt::format("the label '{}' is that of the examples' edges", connection.label),
                      .remedy = "give the connection another"});
  }
  const bool nodes = classifies_nodes(links.layout);
  Graph graph = add_connections(nodes ? make_node_graph(training) : training.make_graph(training.links),
                                options.connections, execution);
  if (nodes) check_classes_stay_hidden(graph, pattern, options.query.paths);
  return std::move(training).into_model(std::move(graph), {}, link_options.optimize);
}

// A class that the model lacks wants no path at all.
Cells cells_of(const Model& model, std::span<const Observation> examples) {
  std::vector<Pair> pairs;
  std::vector<double> wanted;
  for (const Observation& example : examples) {
    pairs.push_back(example.pair());
    for (std::size_t own = 0; own < model.spec.classes.size(); ++own)
      wanted.push_back(own == example.class_index ? 1 : 0);
  }
  return {pairs_to_search(model, pairs), std::move(wanted)};
}

void add_validation(const Model& model, Links links, const Execution& execution, Task& task) {
  const std::vector<Pair> pairs = review_links(model, links, execution);
  refuse_trained_links(model, links, "give `validation` examples that were held out, as split makes them");
  const std::vector<std::uint32_t> places = match_classes(model.spec.classes, links);
  std::vector<Observation> examples;
  for (std::size_t row = 0; row < pairs.size(); ++row) {
    examples.push_back({static_cast<std::uint32_t>(pairs[row].source), static_cast<std::uint32_t>(pairs[row].target),
                        links.rows[row].class_index});
  }
  std::sort(examples.begin(), examples.end());
  for (std::size_t row = 0; row < pairs.size(); ++row) {
    links.rows[row] = {.class_index = examples[row].class_index};  // Scores look at nothing else.
    examples[row].class_index = places[examples[row].class_index];
  }
  task.validation = cells_of(model, examples);
  task.score = [&model, links = std::move(links)](std::vector<double> probabilities) {
    return list_metrics(score(model.spec.classes, links, predict_from_paths(model, std::move(probabilities))));
  };
  task.score_settings = fmt::format("optimize {}", static_cast<int>(model.optimize));
}

Cells sorted_cells(const WantedPairs& examples, const Graph& graph) {
  const auto is_node = [&](NodeId id) {
    return id == kUnknownNode || static_cast<std::size_t>(id) < graph.node_count();
  };
  const auto is_probability = [](double value) { return value >= 0 && value <= 1; };
  if (examples.probabilities.size() != examples.pairs.size() ||
      !std::ranges::all_of(examples.probabilities, is_probability)) {
    throw InputError({.cause = "not every pair has a wanted probability", .remedy = "give each a number from 0 to 1"});
  }
  std::vector<std::tuple<NodeId, NodeId, double>> rows;
  for (std::size_t row = 0; row < examples.pairs.size(); ++row) {
    const auto [source, target] = examples.pairs[row];
    if (!is_node(source) || !is_node(target)) {
      throw InputError({.cause = "a pair is not of this graph", .remedy = "take its ends from Graph::find"});
    }
    rows.emplace_back(source, target, examples.probabilities[row]);
  }
  std::ranges::sort(rows);
  Cells cells;
  for (const auto& [source, target, wanted] : rows) {
    cells.pairs.push_back({source, target});
    cells.wanted.push_back(wanted);
  }
  return cells;
}

}  // namespace

Learned<Classifier> learn(const Links& links, const Pattern& pattern, const LinkOptions& link_options,
                          const LearnOptions& options, const Execution& execution) {
  check_options(options, link_options.validation.has_value());
  check_pattern_suits(pattern, links.layout, link_options.bipartite);
  return on_threads(execution, [&] {
    Model model = model_before_learning(links, pattern, link_options, options, execution);
    Task task{.graph = model.graph,
              .patterns = model.spec.patterns_by_class(),
              .class_labels = model.spec.class_labels(),
              .width = model.spec.classes.size(),
              .training = cells_of(model, model.links)};
    if (link_options.validation) add_validation(model, *link_options.validation, execution, task);
    Learned<Graph> learned = descend(std::move(task), options, execution);
    model.graph = std::move(learned.result);
    return Learned<Classifier>{Model::wrap(std::move(model)), std::move(learned.curves)};
  });
}

Learned<Graph> learn(const Graph& graph, const Pattern& pattern, const WantedPairs& training,
                     const WantedPairs& validation, const LearnOptions& options, const Execution& execution) {
  check_options(options, !validation.pairs.empty());
  if (training.pairs.empty()) {
    throw InputError({.cause = "there are no examples", .remedy = "give rows of source, target and probability"});
  }
  return on_threads(execution, [&] {
    return descend({.graph = add_connections(graph, options.connections, execution),
                    .patterns = {pattern},
                    .training = sorted_cells(training, graph),
                    .validation = sorted_cells(validation, graph)},
                   options, execution);
  });
}

Results tabulate(std::span<const CurvePoint> curves) {
  Results table{{.texts = {"epoch", "examples", "metric"}, .numbers = {"value"}}, {3, TextColumn()}};
  for (const CurvePoint& point : curves) {
    table.texts[0].push_back(std::to_string(point.epoch));
    table.texts[1].push_back(std::to_string(point.examples));
    table.texts[2].push_back(point.metric);
    table.numbers.push_back(point.value);
  }
  return table;
}

}  // namespace probpath
