#include "explain/path_space.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <queue>
#include <tuple>

#include "support/memory.hpp"

namespace probpath {
namespace {

// The states that a word can be in once it has crossed the layer.
std::vector<bool> states_after(const Automaton& automaton, std::uint32_t layer) {
  std::vector<bool> after(automaton.size());
  std::vector<StateId> open;
  const auto reach = [&](StateId state) {
    if (!after[state]) open.push_back(state);
    after[state] = true;
  };
  for (const Automaton::State& state : automaton.states) {
    for (const auto& [to, symbols] : state.transitions) {
      if (std::ranges::binary_search(symbols, layer, {}, &Symbol::layer)) reach(to);
    }
  }
  while (!open.empty()) {
    const StateId state = open.back();
    open.pop_back();
    for (const Transition& transition : automaton.states[state].transitions) reach(transition.to);
  }
  return after;
}

}  // namespace

PathSpace::PathSpace(const Graph& graph, const Pattern& pattern, Pair pair, const QueryOptions& options,
                     std::span<const std::string> hidden_labels, std::size_t budget)
    : data_(GraphData::of(graph)),
      source_(static_cast<std::uint32_t>(pair.source)),
      target_(static_cast<std::uint32_t>(pair.target)),
      simple_(options.paths == Paths::simple),
      budget_(budget) {
  const Topology& topology = *data_.topology;
  check_labels(pattern, topology);
  automaton_ = compile(Syntax::of(pattern), topology);
  for (const Layer& layer : topology.layers)
    hides_.push_back(options.hide_direct || std::ranges::count(hidden_labels, topology.labels[layer.label]) != 0);

  Hops in_any_order(1);
  std::map<std::uint32_t, std::vector<bool>> crossed_before;  // By layer and state.
  for (const Symbol symbol : symbols_of(automaton_)) {
    graph_bytes_ = data_.bytes();
    check_room(topology.adjacency_bytes({&symbol, 1}) + topology.adjacency_bytes(std::array{topology.inverse(symbol)}));
    topology.adjacency({&symbol, 1});
    in_any_order[0].push_back(arrival(symbol, 0));
    if (!simple_) crossed_before[symbol.layer] = states_after(automaton_, symbol.layer);
  }
  graph_bytes_ = data_.bytes();

  Hops arrivals(automaton_.size());
  std::vector<StateId> ends;
  departures_.resize(automaton_.size());
  for (StateId from = 0; from < automaton_.size(); ++from) {
    if (automaton_.states[from].accepting) ends.push_back(from);
    for (const auto& [to, symbols] : automaton_.states[from].transitions) {
      for (const Symbol& symbol : symbols) {
        departures_[from].push_back({symbol, to, topology.adjacency({&symbol, 1})});
        arrivals[to].push_back(arrival(symbol, from));
        arrivals[to].back().paid = simple_ || !crossed_before[symbol.layer][from];
      }
    }
  }
  remaining_ = measure(arrivals, ends);
  if (!simple_) shortcuts_ = measure(in_any_order, std::array<StateId, 1>{0});
}

void PathSpace::check_room(std::size_t bytes) const {
  const std::size_t needed = graph_bytes_ + table_bytes_ + bytes;
  if (needed > budget_) throw MemoryShortfall(2 * needed, budget_);
}

bool PathSpace::may_cross(const Hop& hop, std::uint32_t tail, std::uint32_t edge, std::uint32_t head) const {
  if (simple_ && (tail == head || tail == target_ || head == source_)) return false;
  if (data_.probabilities[edge] == 0) return false;
  if (!hides_[hop.symbol.layer]) return true;
  const bool outward = tail == source_ && head == target_;
  const bool homeward = tail == target_ && head == source_;
  if (data_.topology->layers[hop.symbol.layer].undirected) return !outward && !homeward;
  return !(hop.symbol.backward ? homeward : outward);
}

PathSpace::Hop PathSpace::arrival(Symbol symbol, StateId from) const {
  return {symbol, from, data_.topology->adjacency(std::array{data_.topology->inverse(symbol)})};
}

// Dijkstra's search, back from the target.
PathSpace::Distances PathSpace::measure(const Hops& arrivals, std::span<const StateId> ends) {
  using Entry = std::tuple<Distance, std::uint32_t, StateId>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open;
  Distances distances(arrivals.size());
  const auto offer = [&](Distance distance, std::uint32_t node, StateId state) {
    if (distances[state].empty()) {
      table_bytes_ += data_.node_count() * sizeof(Distance);
      check_room(0);
      distances[state].assign(data_.node_count(), kUnreachable);
    }
    if (distance >= distances[state][node]) return;
    distances[state][node] = distance;
    check_room(2 * open.size() * sizeof(Entry));
    open.emplace(distance, node, state);
  };
  for (const StateId state : ends) offer({}, target_, state);
  while (!open.empty()) {
    const auto [distance, node, state] = open.top();
    open.pop();
    if (distance > distances[state][node]) continue;
    for (const Hop& hop : arrivals[state]) {
      for (std::uint32_t arc = hop.arcs->offsets[node]; arc < hop.arcs->offsets[node + 1]; ++arc) {
        const std::uint32_t tail = hop.arcs->heads[arc];
        const std::uint32_t edge = hop.arcs->edge(arc);
        if (may_cross(hop, tail, edge, node)) offer(distance + Distance{hop.paid ? cost(edge) : 0, 1}, tail, hop.state);
      }
    }
  }
  return distances;
}

}  // namespace probpath
