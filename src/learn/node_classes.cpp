#include "learn/node_classes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "classify/model/link_graph.hpp"
#include "graph/graph_builder.hpp"
#include "graph/graph_data.hpp"
#include "learn/learned_edges.hpp"
#include "pattern/automaton.hpp"
#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

// Whether a path in this state may cross a class edge, and then another edge.
bool passes_through_class(const Automaton& automaton, StateId state, const Topology& topology) {
  const auto is_class = [&](Symbol symbol) {
    return !symbol.backward && topology.labels[topology.layers[symbol.layer].label] == kClassWord;
  };
  return std::ranges::any_of(automaton.states[state].transitions, [&](const Transition& transition) {
    return !automaton.states[transition.to].transitions.empty() && std::ranges::any_of(transition.symbols, is_class);
  });
}

// Whether a walk that the automaton accepts leads from `node` back to it, if all edges are there.
bool returns_to(std::uint32_t node, const Automaton& automaton, const Topology& topology) {
  std::vector<std::pair<std::uint32_t, StateId>> open = {{node, 0}};
  std::unordered_set<std::uint64_t> seen;
  for (std::size_t next = 0; next < open.size(); ++next) {
    const auto [tail, state] = open[next];
    for (const Transition& transition : automaton.states[state].transitions) {
      const auto arcs = topology.adjacency(transition.symbols);
      const auto heads = arcs->heads.subspan(arcs->offsets[tail], arcs->degree(tail));
      const Automaton::State& reached = automaton.states[transition.to];
      if (reached.accepting && std::ranges::binary_search(heads, node)) return true;
      if (reached.transitions.empty()) continue;
      for (const std::uint32_t head : heads) {
        if (seen.insert(std::uint64_t{transition.to} << 32 | head).second) open.emplace_back(head, transition.to);
      }
    }
  }
  return false;
}

}  // namespace

Graph make_node_graph(const TrainingData& training) {
  GraphBuilder builder;
  builder.add_graph(training.base);
  const auto label = builder.add_label(kClassWord);
  const auto class_type = builder.add_type(kClassWord);
  const auto node_type = builder.add_type(training.spec.layout.source_type);
  for (const Observation& example : training.links) {
    builder.add_edge(builder.add_node(node_type, training.base.node(NodeId{example.source}).name), label,
                     builder.add_node(class_type, training.spec.classes.names[example.class_index]), 1);
  }
  return std::move(builder).build(Duplicates::max).graph;
}

void check_classes_stay_hidden(const Graph& graph, const Pattern& pattern, Paths paths) {
  const Topology& topology = *GraphData::of(graph).topology;
  check_labels(pattern, topology);
  const Automaton automaton = compile(Syntax::of(pattern), topology);
  if (passes_through_class(automaton, 0, topology)) {
    throw InputError({.cause = "the pattern can start with a node's own class edge, so the node would predict itself",
                      .remedy = "start it with another label"});
  }
  if (paths == Paths::simple) return;
  const auto [begin, end] = edges_of(graph, kClassWord);
  for (StateId state = 1; state < automaton.size(); ++state) {
    if (!passes_through_class(automaton, state, topology)) continue;
    const Automaton before = words_before(automaton, state);
    for (std::size_t edge = begin; edge < end; ++edge) {
      if (!returns_to(topology.sources[edge], before, topology)) continue;
      throw InputError(
          {.cause = fmt::format("a walk can return to {} and cross its class edge, so it would predict itself",
                                quote(graph.edge(edge).source.name)),
           .remedy = "use `paths=simple`, or remove the loop from the graph or the pattern"});
    }
  }
}

}  // namespace probpath
