// Explanations in the DOT language. A user's text goes only into quoted labels; nodes are identified by number.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "explain/wording.hpp"
#include "graph/graph_data.hpp"
#include "probpath/explain.hpp"
#include "support/decimals.hpp"
#include "support/text.hpp"
#include "support/visible.hpp"

namespace probpath {
namespace {

constexpr std::string_view kBlue = "#1f5fa8";
constexpr std::string_view kGrey = "#777777";
constexpr std::string_view kRed = "#b3401e";

std::string start_drawing(const std::string& title) {
  return fmt::format(
      "digraph explanation {{\n"
      "  graph [rankdir=LR, labelloc=t, fontname=Helvetica, label=\"{}\"];\n"
      "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica];\n"
      "  edge [fontname=Helvetica, fontsize=11];\n",
      title);
}

// Some paths, in which each node and edge is drawn once. The likeliest path is blue.
class Sketch {
 public:
  Sketch(const Graph& graph, const Evidence& evidence) : graph_(graph), ends_(evidence.pair) {
    for (const MatchingPath& path : evidence.paths) {
      NodeId from = ends_.source;
      for (const PathStep& step : path.steps) {
        strokes_.try_emplace(step.edge, Stroke{from, step.node, step.backward, &path == evidence.paths.data()});
        from = step.node;
      }
    }
  }

  void add_loss(EdgeLoss entry) {
    const Topology& topology = *GraphData::of(graph_).topology;
    const Stroke apart{
        .from = NodeId{topology.sources[entry.edge]}, .to = NodeId{topology.targets[entry.edge]}, .on_path = false};
    strokes_.try_emplace(entry.edge, apart).first->second.loss = entry.loss;
    greatest_loss_ = std::max(greatest_loss_, entry.loss);
  }

  // The identifiers of the nodes start with `prefix`.
  std::string draw(const std::string& prefix) const {
    const auto id = [&](NodeId node) { return fmt::format("{}_{}", prefix, static_cast<std::uint32_t>(node)); };
    std::set<NodeId> nodes = {ends_.source, ends_.target};
    for (const auto& [edge, stroke] : strokes_) nodes.insert({stroke.from, stroke.to});
    std::string text;
    for (const NodeId node : nodes) {
      text += fmt::format("  {} [label=\"{}\"{}];\n", id(node), dot_line(node_name(graph_, node)),
                          node == ends_.source || node == ends_.target ? ", fillcolor=\"#fbe7a1\"" : "");
    }
    for (const auto& [edge, stroke] : strokes_)
      text += fmt::format("  {} -> {} [{}];\n", id(stroke.from), id(stroke.to), style(graph_.edge(edge), stroke));
    return text;
  }

 private:
  // It points the way that a path goes, so that paths run from left to right; its arrowhead shows the edge's own way.
  struct Stroke {
    NodeId from;
    NodeId to;
    bool backward = false;
    bool likeliest = false;
    bool on_path = true;
    double loss = 0;
  };

  std::string style(const Edge& edge, const Stroke& stroke) const {
    std::string label = dot_line(edge_name(edge));
    if (stroke.loss != 0) label += "\\nloss " + brief_probability(stroke.loss, 3);
    std::string text = fmt::format(R"(label="{}", color="{}")", label, stroke.likeliest ? kBlue : kGrey);
    if (stroke.loss != 0) text += fmt::format(", penwidth={:.1f}", 1 + 4 * stroke.loss / greatest_loss_);
    if (edge.undirected || stroke.backward) text += edge.undirected ? ", dir=none" : ", dir=back";
    return stroke.on_path ? text : text + ", style=dashed";
  }

  const Graph& graph_;
  Pair ends_;
  std::map<std::size_t, Stroke> strokes_;  // By edge.
  double greatest_loss_ = 0;
};

}  // namespace

std::string to_graphviz(const QueryExplanation& explanation) {
  const auto& [graph, evidence, edges] = explanation;
  Sketch sketch(graph, evidence);
  for (const EdgeLoss& entry : edges) sketch.add_loss(entry);
  return start_drawing(dot_line(describe_question(graph, evidence)) + "\\n" + describe_estimate(evidence.estimate)) +
         sketch.draw("n") + "}\n";
}

std::string to_graphviz(const PredictionExplanation& explanation) {
  const Graph& graph = explanation.classifier.graph();
  std::string title =
      dot_line(describe_prediction(explanation)) + "\\n\\n" + dot_line(describe_score(explanation)) + "\\l";
  std::vector<std::string> panels;
  for (const Share& share : shares_to_show(explanation)) {
    const std::string row = dot_line(signed_share(share.value) + "  " + share.name);
    title += row + "\\l\" +\n    \"";
    if (share.evidence.empty()) continue;
    std::vector<std::string> parts;
    for (const Evidence& evidence : share.evidence) {
      const std::string id = fmt::format("p{}_{}", panels.size(), parts.size());
      parts.insert(parts.begin(),
                   fmt::format("  subgraph cluster_{} {{\n  graph [label=\"{}: probability {}\", fontsize=12, "
                               "peripheries=0];\n{}  }}\n",
                               id, dot_line(visible(evidence.pattern)),
                               brief_probability(evidence.estimate.probability, 3), Sketch(graph, evidence).draw(id)));
    }
    panels.push_back(fmt::format("  subgraph cluster_p{} {{\n  graph [label=\"{}\", color=\"{}\"];\n{}  }}\n",
                                 panels.size(), row, share.value < 0 ? kRed : kBlue, join(parts, "")));
  }
  std::ranges::reverse(panels);  // Graphviz stacks them from the bottom.
  return start_drawing(title + signed_share(explanation.score) + "  in all\\l") + join(panels, "") + "}\n";
}

}  // namespace probpath
