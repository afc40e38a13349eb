#include "explain/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "classify/model/link_graph.hpp"
#include "classify/model/model.hpp"
#include "pattern/syntax.hpp"
#include "support/decimals.hpp"
#include "support/text.hpp"
#include "support/visible.hpp"

namespace probpath {
namespace {

// Blanks part the names of a line, so one that has any is quoted.
std::string name_of(Node node) {
  const std::string name = visible(node.type.empty() ? node.name : fmt::format("{}:{}", node.type, node.name));
  return name.find(' ') == std::string::npos ? name : '\'' + name + '\'';
}

std::string arrow(const Edge& edge, bool backward) {
  return fmt::format(" {}-[{}]-{} ", backward ? "<" : "", edge_name(edge), backward || edge.undirected ? "" : ">");
}

std::string list_paths(const Graph& graph, const Evidence& evidence, std::string_view indent) {
  std::string text;
  for (const MatchingPath& path : evidence.paths) {
    text += fmt::format("{}{:<9} {}", indent, brief_probability(path.probability, 4),
                        node_name(graph, evidence.pair.source));
    for (const PathStep& step : path.steps)
      text += arrow(graph.edge(step.edge), step.backward) + node_name(graph, step.node);
    text += '\n';
  }
  return text;
}

std::string list_classes(const PredictionExplanation& explanation) {
  constexpr std::size_t kMostShown = 10;
  const std::vector<double>& probabilities = explanation.prediction.probabilities;
  std::vector<std::size_t> order(probabilities.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t own) { return std::pair(-probabilities[own], own); });
  std::string text;
  for (std::size_t place = 0; place < order.size(); ++place) {
    if (place >= kMostShown && order[place] != explanation.class_index) continue;
    text += fmt::format("  {}  {}\n", probability_text(probabilities[order[place]]),
                        visible(explanation.classifier.classes()[order[place]]));
  }
  return text;
}

}  // namespace

std::string node_name(const Graph& graph, NodeId id) {
  return id == kUnknownNode ? "(an unknown node)" : name_of(graph.node(id));
}

std::string edge_name(const Edge& edge) {
  const std::string label = visible(spell_label(edge.label));
  return edge.probability == 1 ? label : fmt::format("{} {}", label, brief_probability(edge.probability, 4));
}

std::string describe_question(const Graph& graph, const Evidence& evidence) {
  return fmt::format("{} to {} by {}", node_name(graph, evidence.pair.source), node_name(graph, evidence.pair.target),
                     visible(evidence.pattern));
}

std::string describe_estimate(const Estimate& estimate) {
  const std::string text = "probability " + probability_text(estimate.probability);
  if (estimate.low == estimate.high) return text + " (exact)";
  return fmt::format("{} (95% interval {} to {})", text, probability_text(estimate.low, Towards::down),
                     probability_text(estimate.high, Towards::up));
}

std::string describe_prediction(const PredictionExplanation& explanation) {
  const Classifier& classifier = explanation.classifier;
  std::string text = node_name(classifier.graph(), explanation.pair.source);
  if (!classifies_nodes(classifier.layout())) text += " to " + node_name(classifier.graph(), explanation.pair.target);
  const Model& model = Model::of(classifier);
  const std::string chosen = visible(classifier.classes()[explanation.prediction.classes[0]]);
  // A ranking model does not say that there is a link at all.
  if (model.recipe.ranks) return fmt::format("{}: a link is likeliest to be of class {}", text, chosen);
  return fmt::format("{}: predicted class {}{}", text, chosen,
                     model.optimize == Optimize::accuracy ? ""
                     : model.optimize == Optimize::mae    ? " (the median)"
                                                          : " (the median, with rare classes weighted up)");
}

std::string describe_score(const PredictionExplanation& explanation) {
  const Model& model = Model::of(explanation.classifier);
  const std::string name = visible(explanation.classifier.classes()[explanation.class_index]);
  if (model.learned()) return "Shares of the probability of class " + name;
  return fmt::format("Shares of the log odds of class {} against {}", name,
                     model.recipe.ranks ? "no such link" : "the rest");
}

std::string signed_share(double value) { return fmt::format("{:+.4f}", value); }

std::vector<Share> shares_to_show(const PredictionExplanation& explanation) {
  std::vector<Share> shown;
  std::size_t others = 0;
  for (const Share& share : explanation.shares) {
    const bool is_other = share.kind == Share::Kind::pattern && share.evidence.empty();
    if (is_other && ++others > 1) {
      shown.back().name = counted(others, shown.size() == 1 ? "pattern" : "other pattern");
      shown.back().value += share.value;
    } else {
      shown.push_back(share);
      shown.back().name = visible(share.name);
    }
  }
  return shown;
}

std::string to_text(const QueryExplanation& explanation) {
  const auto& [graph, evidence, edges] = explanation;
  std::string text = fmt::format("{}\n{}\n", describe_question(graph, evidence), describe_estimate(evidence.estimate));
  if (!evidence.paths.empty()) text += "\nLikeliest paths\n" + list_paths(graph, evidence, "  ");
  if (!edges.empty()) text += "\nEdges that matter most, by what the probability loses without each\n";
  for (const auto& [index, loss] : edges) {
    const Edge edge = graph.edge(index);
    text += fmt::format("  {:<9} {}{}{}\n", brief_probability(loss, 3), name_of(edge.source), arrow(edge, false),
                        name_of(edge.target));
  }
  return text;
}

std::string to_text(const PredictionExplanation& explanation) {
  const Graph& graph = explanation.classifier.graph();
  const std::vector<Share> shares = shares_to_show(explanation);
  std::string text = fmt::format("{}\n\nLikeliest classes\n{}\n{}\n", describe_prediction(explanation),
                                 list_classes(explanation), describe_score(explanation));
  for (const Share& share : shares) text += fmt::format("  {:>8}  {}\n", signed_share(share.value), share.name);
  text += fmt::format("  {:>8}  in all\n", signed_share(explanation.score));
  for (const Share& share : shares) {
    if (!share.evidence.empty()) text += fmt::format("\nPaths of {} ({})\n", share.name, signed_share(share.value));
    for (const Evidence& evidence : share.evidence) {
      text += fmt::format("  {}: {}\n{}", describe_question(graph, evidence), describe_estimate(evidence.estimate),
                          list_paths(graph, evidence, "    "));
    }
  }
  return text;
}

}  // namespace probpath
