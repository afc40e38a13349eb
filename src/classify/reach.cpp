#include "classify/reach.hpp"

#include <algorithm>
#include <array>

#include "graph/graph_data.hpp"
#include "pattern/automaton.hpp"

namespace probpath {

NodeRange nodes_at(End end, const Graph& graph, const Layout& layout) {
  const NodeTable& nodes = GraphData::of(graph).topology->nodes;
  const auto type = std::ranges::find(nodes.types, end == End::source ? layout.source_type : layout.target_type);
  if (type == nodes.types.end()) return {};
  const auto place = static_cast<std::size_t>(type - nodes.types.begin());
  return {nodes.type_starts[place], nodes.type_starts[place + 1]};
}

Route::Route(const Pattern& pattern, const Graph& graph, const Layout& layout, End sought)
    : ends(nodes_at(sought, graph, layout)), node_count(graph.node_count()) {
  const Topology& topology = *GraphData::of(graph).topology;
  check_labels(pattern, topology);
  const Automaton automaton = compile(Syntax::of(pattern), topology);
  const bool forwards = sought == End::target;
  states.resize(automaton.size());
  for (StateId from = 0; from < automaton.size(); ++from) {
    states[from].starts = from == 0;
    states[from].accepts = automaton.states[from].accepting;
    if (!forwards) std::swap(states[from].starts, states[from].accepts);
    for (const Transition& transition : automaton.states[from].transitions) {
      for (const Symbol symbol : transition.symbols) {
        const auto arcs = topology.adjacency(std::array{forwards ? symbol : topology.inverse(symbol)});
        states[forwards ? from : transition.to].moves.push_back({arcs, forwards ? transition.to : from});
      }
    }
  }
}

std::vector<Route> routes_of(const Recipe& recipe, const Graph& graph, End sought) {
  const std::vector<Pattern> patterns = recipe.patterns_by_class();
  std::vector<Route> routes;
  routes.reserve(patterns.size());
  for (const Pattern& pattern : patterns) routes.emplace_back(pattern, graph, recipe.layout, sought);
  return routes;
}

std::span<const std::uint32_t> Reach::sweep(const Route& route, std::uint32_t anchor) {
  const std::size_t found_state = route.states.size();
  seen_.resize(std::max(seen_.size(), (found_state + 1) * route.node_count));
  const auto seen = [&](std::size_t state, std::uint32_t node) { return seen_[state * route.node_count + node]; };
  const auto visit = [&](std::uint32_t state, std::uint32_t node) {
    if (seen(state, node)) return;
    seen(state, node) = true;
    queue_.emplace_back(state, node);
  };
  queue_.clear();
  found_.clear();
  for (std::uint32_t state = 0; state < found_state; ++state) {
    if (route.states[state].starts) visit(state, anchor);
  }
  for (std::size_t next = 0; next < queue_.size();) {
    const auto [state, node] = queue_[next++];
    if (route.states[state].accepts && node != anchor && route.ends.contains(node) && !seen(found_state, node)) {
      seen(found_state, node) = true;
      found_.push_back(node);
    }
    for (const auto& [arcs, to] : route.states[state].moves) {
      steps_ += arcs->degree(node);
      for (std::uint32_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; ++arc) visit(to, arcs->heads[arc]);
    }
  }
  for (const auto& [state, node] : queue_) seen(state, node) = false;
  for (const std::uint32_t node : found_) seen(found_state, node) = false;
  return found_;
}

}  // namespace probpath
