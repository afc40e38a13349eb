#include "classify/rank/reach.hpp"

#include <algorithm>
#include <array>

#include "graph/graph_data.hpp"

namespace probpath {
namespace {

Automaton checked_automaton(const Pattern& pattern, const Graph& graph) {
  const Topology& topology = *GraphData::of(graph).topology;
  check_labels(pattern, topology);
  return compile(Syntax::of(pattern), topology);
}

template <class T>
void make_room(std::vector<T>& items, std::size_t size) {
  if (size > items.size()) items.resize(2 * size);
}

}  // namespace

NodeRange nodes_at(End end, const Graph& graph, const Layout& layout) {
  const NodeTable& nodes = GraphData::of(graph).topology->nodes;
  const auto type = std::ranges::find(nodes.types, end == End::source ? layout.source_type : layout.target_type);
  if (type == nodes.types.end()) return {};
  const auto place = static_cast<std::size_t>(type - nodes.types.begin());
  return {nodes.type_starts[place], nodes.type_starts[place + 1]};
}

Route::Route(const Pattern& pattern, const Graph& graph, const Layout& layout, End sought)
    : Route(checked_automaton(pattern, graph), graph, layout, sought) {}

Route::Route(const Automaton& automaton, const Graph& graph, const Layout& layout, End sought)
    : ends(nodes_at(sought, graph, layout)), node_count(graph.node_count()) {
  const Topology& topology = *GraphData::of(graph).topology;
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

Route RouteMaker::make(const Graph& graph, const Layout& layout, End sought) {
  const std::vector<Layer>& layers = GraphData::of(graph).topology->layers;
  const auto kind = [](const Layer& layer) { return std::pair(layer.label, layer.undirected); };
  if (automaton_.size() == 0 || !std::ranges::equal(layers, layers_, {}, kind, kind)) {
    automaton_ = checked_automaton(pattern_, graph);
    layers_ = layers;
  }
  return {automaton_, graph, layout, sought};
}

std::vector<Route> routes_of(const FeatureSpec& spec, const Graph& graph, End sought) {
  const std::vector<Pattern> patterns = spec.patterns_by_class();
  std::vector<Route> routes;
  routes.reserve(patterns.size());
  for (const Pattern& pattern : patterns) routes.emplace_back(pattern, graph, spec.layout, sought);
  return routes;
}

// Whether a node is new cannot be predicted, so each is written down, and counted only if it is.
std::span<const std::uint32_t> Reach::sweep(const Route& route, std::uint32_t anchor) {
  const std::size_t found_state = route.states.size();
  seen_.resize(std::max(seen_.size(), (found_state + 1) * route.node_count));
  const auto marks_of = [&](std::size_t state) { return seen_.data() + state * route.node_count; };
  const auto is_new = [](Mark& mark) {
    return std::size_t{1} - static_cast<std::size_t>(std::exchange(mark, Mark::seen));
  };
  Mark* const found_marks = marks_of(found_state);
  found_marks[anchor] = Mark::seen;
  std::size_t queued = 0;
  std::size_t found = 0;
  make_room(queue_, found_state);
  found_.resize(std::max(found_.size(), route.node_count));
  std::uint32_t* const finds = found_.data();
  for (std::uint32_t state = 0; state < found_state; ++state) {
    if (!route.states[state].starts) continue;
    marks_of(state)[anchor] = Mark::seen;
    queue_[queued++] = {state, anchor};
  }
  const auto find = [&](std::uint32_t node) {
    finds[found] = node;
    found += is_new(found_marks[node]);
  };
  for (std::size_t next = 0; next < queued; ++next) {
    const auto [state, node] = queue_[next];
    if (route.states[state].accepts) find(node);
    for (const Route::Move& move : route.states[state].moves) {
      const auto heads = move.arcs->heads.subspan(move.arcs->offsets[node], move.arcs->degree(node));
      steps_ += heads.size();
      const std::uint32_t to = move.to;
      if (route.states[to].moves.empty() && route.states[to].accepts) {
        for (const std::uint32_t head : heads) find(head);
        continue;
      }
      make_room(queue_, queued + heads.size());
      Visit* const queue = queue_.data();
      Mark* const marks = marks_of(to);
      for (const std::uint32_t head : heads) {
        queue[queued] = {to, head};
        queued += is_new(marks[head]);
      }
    }
  }
  for (const Visit visit : std::span(queue_).first(queued)) marks_of(visit.state)[visit.node] = Mark::unseen;
  found_marks[anchor] = Mark::unseen;
  const NodeRange ends = route.ends;
  std::size_t kept = 0;
  for (const std::uint32_t node : std::span(finds, found)) {
    found_marks[node] = Mark::unseen;
    finds[kept] = node;
    kept += ends.contains(node) ? 1 : 0;
  }
  return {finds, kept};
}

}  // namespace probpath
