#include "circuit/circuit_graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "pattern/safety.hpp"
#include "probpath/error.hpp"

namespace probpath {
namespace {

constexpr std::size_t kCoinBytes = sizeof(std::uint64_t) + sizeof(std::uint32_t);

void check_wanted(std::span<const std::string> labels, const Topology& topology) {
  for (const std::string& label : labels) {
    if (std::ranges::binary_search(topology.labels, label)) continue;
    throw InputError({.cause = fmt::format("the graph has no label {}", spell_label(label)),
                      .remedy = topology.labels.empty()
                                    ? "it has no edges"
                                    : fmt::format("did you mean {}?", spell_label(nearest(label, topology.labels)))});
  }
}

}  // namespace

CircuitGraph::CircuitGraph(Graph graph, std::span<const Pattern> patterns, const CircuitRules& rules,
                           std::size_t budget)
    : graph_(std::move(graph)), simple_(rules.simple) {
  const Topology& topology = *data().topology;
  check_wanted(rules.wanted_labels, topology);
  std::vector<bool> crossed(topology.layers.size());
  std::set<Symbol> symbols;
  std::size_t edges = 0;
  for (const Pattern& pattern : patterns) {
    patterns_.push_back({.compiled = compile_pattern(pattern, topology, simple_)});
    for (const Symbol symbol : symbols_of(patterns_.back().compiled.whole)) {
      symbols.insert({symbol, topology.inverse(symbol)});
      edges += crossed[symbol.layer] ? 0 : topology.layers[symbol.layer].edge_count;
      crossed[symbol.layer] = true;
    }
  }
  std::size_t needed = data().bytes() + edges * kCoinBytes;
  for (const Symbol& symbol : symbols) needed += topology.adjacency_bytes({&symbol, 1});
  if (needed >= budget) throw MemoryShortfall(2 * needed + kRoomForCircuits, budget);
  identities_.reserve(edges + 1);
  thresholds_.reserve(edges + 1);
  const std::vector<Step> by_layer = number_coins(crossed, rules);
  for (SteppedPattern& pattern : patterns_) add_steps(pattern, by_layer);
}

// Returns what the steps of each layer have in common.
std::vector<Step> CircuitGraph::number_coins(const std::vector<bool>& crossed, const CircuitRules& rules) {
  const Topology& topology = *data().topology;
  std::vector<Step> by_layer(crossed.size());
  for (const bool wanted : {true, false}) {
    for (std::uint32_t number = 0; number < crossed.size(); ++number) {
      const Layer& layer = topology.layers[number];
      const auto among = [&](std::span<const std::string> labels) {
        return std::ranges::count(labels, topology.labels[layer.label]) != 0;
      };
      if (!crossed[number] || wanted != (rules.wanted_labels.empty() || among(rules.wanted_labels))) continue;
      const bool hidden = rules.hide_direct || among(rules.hidden_labels);
      const auto first_coin = static_cast<std::uint32_t>(thresholds_.size());
      by_layer[number] = {.coin_shift = first_coin - layer.first_edge,
                          .always = !wanted && data().uncertain_edges[number] == 0,
                          .hides = {hidden, hidden && layer.undirected}};
      if (by_layer[number].always) continue;
      for (std::uint32_t edge = layer.first_edge; edge < layer.first_edge + layer.edge_count; ++edge) {
        identities_.push_back(data().coin(edge).identity);
        thresholds_.push_back(data().coin(edge).threshold);
      }
      stretches_.push_back({layer.first_edge, first_coin, layer.edge_count});
      if (!wanted) continue;
      wanted_.push_back(stretches_.back());
      wanted_coins_ += layer.edge_count;
    }
  }
  identities_.push_back(0);
  thresholds_.push_back(kCertain);
  return by_layer;
}

void CircuitGraph::add_steps(SteppedPattern& pattern, std::span<const Step> by_layer) const {
  const Topology& topology = *data().topology;
  const Automaton& automaton = pattern.compiled.whole;
  const auto is_inner = [&](StateId state) { return state != 0 && !automaton.states[state].transitions.empty(); };
  for (const Side side : kSides) pattern.arrivals[side].resize(automaton.size() + 1);
  const auto add = [&](StateId from, Symbol symbol, StateId to) {
    for (const Side side : kSides)
      pattern.arrivals[side][side == kForward ? to : from].push_back(static_cast<std::uint32_t>(pattern.steps.size()));
    Step& step = pattern.steps.emplace_back(by_layer[symbol.layer]);
    const Symbol inverse = topology.inverse(symbol);
    step.leaves = {from, to};
    step.arcs = {topology.adjacency({&symbol, 1}), topology.adjacency({&inverse, 1})};
    if (symbol.backward) std::swap(step.hides[0], step.hides[1]);
  };
  for (StateId from = 0; from < automaton.size(); ++from) {
    for (const auto& [to, symbols] : automaton.states[from].transitions) {
      for (const Symbol symbol : symbols) {
        if (automaton.states[to].accepting) add(from, symbol, pattern.last_state());
        if (is_inner(to)) add(from, symbol, to);
      }
    }
  }
  pattern.groups = StateGroups(automaton).groups;
  std::erase_if(pattern.groups, [&](const StateGroups::Group& group) { return !is_inner(group.states[0]); });
  pattern.loops = std::ranges::any_of(pattern.groups, &StateGroups::Group::loops);
  pattern.loops_can_be_cut = any_walk_will_do(automaton);
}

std::size_t CircuitGraph::bytes() const { return data().bytes() + thresholds_.size() * kCoinBytes; }

std::size_t CircuitGraph::edge_of(std::uint32_t wanted_coin) const {
  const Stretch& stretch = std::ranges::upper_bound(wanted_, wanted_coin, {}, &Stretch::first_coin)[-1];
  return stretch.first_edge + (wanted_coin - stretch.first_coin);
}

void CircuitGraph::set_probability(std::size_t edge, double probability) {
  const auto after = std::ranges::upper_bound(wanted_, edge, {}, &Stretch::first_edge);
  if (after == wanted_.begin() || edge - after[-1].first_edge >= after[-1].size) return;
  thresholds_[after[-1].first_coin + (edge - after[-1].first_edge)] = threshold_of(probability);
  ++version_;
}

}  // namespace probpath
