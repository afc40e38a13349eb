// Builds every sensible term for every branch into one DAG, estimates its frontiers, and keeps the cheapest terms.
#include "plan/planner.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "plan/cost_model.hpp"
#include "plan/plan_builder.hpp"

namespace probpath {
namespace {

// Costs are in arcs crossed.
constexpr double kStepOverhead = 8;
constexpr double kCertainArc = 0.5;  // It has no mask to fetch.
constexpr double kSparseArc = 6;
constexpr double kHubResidue = 200;  // For each pair.

struct Candidate {
  Term term;
  std::array<std::vector<FrontierId>, 2> frontiers;
};
using Choices = std::vector<Candidate>;  // For one branch.

std::vector<Cut> cuts_to_try(const StateGroups& order, std::optional<Strategy> strategy) {
  if (strategy == Strategy::from_source) return {Cut::at_source()};
  if (strategy == Strategy::from_target) return {Cut::at_target()};
  std::vector<Cut> cuts;
  if (strategy != Strategy::meet) cuts = {Cut::at_source(), Cut::at_target()};
  cuts.push_back({.depth = Cut::kAllForward});
  cuts.push_back({.depth = 0});
  if (order.loop_count() != 0) return cuts;
  const std::uint32_t length = std::ranges::max(order.depths);
  for (std::uint32_t depth = std::max(length / 2, 3U) - 2; depth + 1 < length && depth <= length / 2 + 1; ++depth) {
    cuts.push_back({.depth = depth});
  }
  return cuts;
}

class Chooser {
 public:
  Chooser(const Plan& plan, const CostModel& model, const PlanSettings& settings)
      : plan_(plan), model_(model), settings_(settings) {}

  // A frontier that several branches could use is charged to each in part, since it runs once for all.
  void offer(const Choices& choices) {
    std::set<Use> uses;
    for (const Candidate& candidate : choices) {
      for (const Side side : kSides) {
        for (const FrontierId id : candidate.frontiers[side]) uses.insert({candidate.term.anchor, side, id});
      }
    }
    for (const Use& use : uses) ++users_[use];
  }

  // With its cost. A shared term also pays for asking again about the pairs that it leaves in doubt.
  std::pair<const Term*, double> cheapest(const Choices& choices) const {
    double by_pair = INFINITY;
    for (const Candidate& candidate : choices) {
      if (candidate.term.anchor == Anchor::pair) by_pair = std::min(by_pair, cost(candidate));
    }
    std::pair<const Term*, double> best = {nullptr, INFINITY};
    for (const Candidate& candidate : choices) {
      const Term& term = candidate.term;
      const double in_doubt =
          model_.share_passed(side_of(term.anchor), settings_.hides_edges ? term.doubts_if_hidden : term.doubts);
      const double total = cost(candidate) + (in_doubt > 0 ? in_doubt * by_pair : 0);
      if (best.first == nullptr || total < best.second) best = {&term, total};
    }
    return best;
  }

  double cost(const Candidate& candidate) const {
    double total = joins_cost(candidate.term);
    for (const Side side : kSides) {
      for (const FrontierId id : candidate.frontiers[side]) {
        // In a large graph a meeting only scans most arcs, where a shared sweep draws a mask and adds a row for each.
        const bool draws = candidate.term.anchor != Anchor::pair && model_.is_sparse(side, id);
        total += (draws ? kSparseArc : 1) * frontier_cost(candidate.term.anchor, side, id) /
                 users_.at({candidate.term.anchor, side, id});
      }
    }
    return total;
  }

  double plan_cost() const {
    double total = 0;
    for (const Term& term : plan_.terms) total += joins_cost(term);
    for (const Anchor anchor : {Anchor::source, Anchor::target, Anchor::pair}) {
      for (const Side side : kSides) {
        for (const FrontierId id : needed_frontiers(plan_, anchor, side)) total += frontier_cost(anchor, side, id);
      }
    }
    return total;
  }

  // Infinite unless the closure percolates: else few worlds pass any hub. Nor does a hub prove anything for a pair
  // with a hidden edge.
  double hub_cost(const Choices& choices) const {
    std::array<double, 2> sweeps{};
    for (const Candidate& candidate : choices) {
      for (const Side side : kSides) {
        for (const FrontierId id : candidate.frontiers[side]) {
          if (model_.percolates(side, id))
            sweeps[side] = std::max(sweeps[side], plan_.frontiers[side][id].expected_arcs);
        }
      }
    }
    if (settings_.hides_edges || sweeps[kForward] == 0 || sweeps[kBackward] == 0) return INFINITY;
    return sweeps[kForward] + sweeps[kBackward] + model_.tasks(Anchor::pair) * kHubResidue;
  }

 private:
  using Use = std::tuple<Anchor, Side, FrontierId>;

  double joins_cost(const Term& term) const {
    double arcs = 0;
    for (const Join& join : term.joins) {
      arcs += kStepOverhead + model_.join_arcs(join) * (plan_.relations[join.relation].certain ? kCertainArc : 1);
    }
    return arcs * model_.tasks(Anchor::pair);
  }

  double frontier_cost(Anchor anchor, Side side, FrontierId id) const {
    const Frontier& frontier = plan_.frontiers[side][id];
    double arcs = frontier.expected_arcs;
    if (anchor == Anchor::pair && frontier.in_closure() && settings_.stops_closures_early) {
      // In each world two spreading searches meet at about the root of the graph's size, and of two dying ones the
      // first to die settles it.
      arcs = model_.percolates(side, id) ? std::min(arcs / 2, 300 * std::sqrt(arcs)) : arcs / 16;
    }
    return (kStepOverhead + arcs) * model_.tasks(anchor);
  }

  const Plan& plan_;
  const CostModel& model_;
  PlanSettings settings_;
  std::map<Use, int> users_;
};

Plan plan_one(const GraphData& graph, const Automaton& automaton, bool simple, Cut cut, std::span<const Pair> pairs) {
  PlanBuilder builder(graph, simple);
  const std::uint32_t term = builder.add_term(builder.make_term(automaton, StateGroups(automaton), cut));
  Plan& plan = builder.plan();
  plan.outputs.push_back({.terms = {term}, .empty_word = automaton.states[0].accepting});
  const CostModel model(graph, plan, pairs);
  plan.expected_crossings = Chooser(plan, model, {}).plan_cost();
  return std::move(plan);
}

// With two loops, missing the hub would not make a search short.
std::optional<StateGroups::Group> only_loop(const Automaton& automaton) {
  const StateGroups order(automaton);
  if (order.loop_count() != 1) return std::nullopt;
  return *std::ranges::find(order.groups, true, &StateGroups::Group::loops);
}

// The node likeliest to be joined to the bulk of the graph in this state: the one that expects the most arcs of the
// loop on its poorer side.
NodeId choose_hub(const GraphData& graph, const Automaton& automaton, const StateGroups::Group& loop) {
  PlanBuilder builder(graph, false);
  std::array<std::vector<const Adjacency*>, 2> relations;
  const auto add = [&](Side side, RelationId id) {
    relations[side].push_back(builder.plan().relations[id].arcs.get());
  };
  for (const StateId from : loop.states) {
    for (const auto& [to, symbols] : automaton.states[from].transitions) {
      if (from == loop.states[0] && std::ranges::count(loop.states, to) != 0) add(kForward, builder.relation(symbols));
      if (to == loop.states[0]) add(kBackward, reversed(builder.relation(symbols)));
    }
  }
  const auto on_poorer_side = [&](const auto& measure) {
    std::array<double, 2> sums{};
    for (const Side side : kSides) {
      for (const Adjacency* arcs : relations[side]) sums[side] += measure(*arcs);
    }
    return std::ranges::min(sums);
  };
  std::pair<double, std::uint32_t> best{};
  for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
    const auto expected_arcs = [&](const Adjacency& arcs) {
      double sum = 0;
      for (std::uint32_t arc = arcs.offsets[node]; arc < arcs.offsets[node + 1]; ++arc)
        sum += graph.probabilities[arcs.edge(arc)];
      return sum;
    };
    if (on_poorer_side([&](const Adjacency& arcs) { return arcs.degree(node); }) <= best.first) continue;
    best = std::max(best, {on_poorer_side(expected_arcs), node});
  }
  return NodeId{best.second};
}

HubRoute make_hub_route(const GraphData& graph, const Automaton& automaton, const StateGroups::Group& loop,
                        std::span<const Pair> pairs, bool simple) {
  const StateId state = loop.states[0];
  HubRoute route{.hub = choose_hub(graph, automaton, loop)};
  std::vector<Pair> halves(pairs.begin(), pairs.end());
  for (Pair& half : halves) half.target = route.hub;
  route.to_hub = plan_one(graph, words_before(automaton, state), false, Cut::at_target(), halves);
  for (std::size_t i = 0; i < pairs.size(); ++i) halves[i] = {route.hub, pairs[i].target};
  route.from_hub = plan_one(graph, words_after(automaton, state), false, Cut::at_source(), halves);
  for (const Side side : kSides) {
    Plan& plan = route.residue[side];
    plan = plan_one(graph, automaton, simple, {.depth = side == kForward ? Cut::kAllForward : 0}, pairs);
    for (Frontier& frontier : plan.frontiers[side]) {
      frontier.expected_nodes = std::min(frontier.expected_nodes, kHubResidue / 10);
      frontier.expected_arcs = std::min(frontier.expected_arcs, kHubResidue / 2);
    }
    plan.expected_crossings = static_cast<double>(pairs.size()) * kHubResidue / 2;
  }
  return route;
}

}  // namespace

double Schedule::expected_crossings() const {
  double total = plan.expected_crossings;
  for (const HubRoute& route : hub_routes) {
    total += route.to_hub.expected_crossings + route.from_hub.expected_crossings;
    for (const Plan& residue : route.residue) total += residue.expected_crossings;
  }
  return total;
}

Schedule make_schedule(const GraphData& graph, std::span<const CompiledPattern* const> patterns,
                       std::span<const Pair> pairs, const PlanSettings& settings) {
  PlanBuilder builder(graph, settings.simple);
  Plan& plan = builder.plan();
  std::vector<std::vector<Choices>> branches(patterns.size());
  for (std::size_t output = 0; output < patterns.size(); ++output) {
    for (const Automaton& branch : patterns[output]->branches) {
      const StateGroups order(branch);
      Choices& choices = branches[output].emplace_back();
      for (const Cut cut : cuts_to_try(order, settings.strategy)) {
        Candidate& candidate = choices.emplace_back(Candidate{.term = builder.make_term(branch, order, cut)});
        for (const Side side : kSides) candidate.frontiers[side] = needed_frontiers(plan, candidate.term.joins, side);
      }
    }
  }
  const CostModel model(graph, plan, pairs);
  Chooser chooser(plan, model, settings);
  for (const std::vector<Choices>& pattern : branches) {
    for (const Choices& choices : pattern) chooser.offer(choices);
  }

  Schedule schedule;
  for (std::uint32_t output = 0; output < patterns.size(); ++output) {
    const CompiledPattern& pattern = *patterns[output];
    double cost = 0;
    double hub_cost = INFINITY;
    for (const Choices& choices : branches[output]) {
      cost += chooser.cheapest(choices).second;
      hub_cost = std::min(hub_cost, chooser.hub_cost(choices));
    }
    const bool wants_hub = settings.strategy ? settings.strategy == Strategy::hub : hub_cost < cost;
    const auto loop = wants_hub && pattern.walks_prove ? only_loop(pattern.whole) : std::nullopt;
    Output& made = plan.outputs.emplace_back(Output{.empty_word = pattern.whole.states[0].accepting});
    if (loop) {
      schedule.hub_routes.push_back(make_hub_route(graph, pattern.whole, *loop, pairs, settings.simple));
      schedule.hub_routes.back().output = output;
      continue;
    }
    for (const Choices& choices : branches[output]) {
      const Term& term = *chooser.cheapest(choices).first;
      if (!term.joins.empty()) made.terms.push_back(builder.add_term(term));
    }
  }
  plan.expected_crossings = chooser.plan_cost();
  schedule.plan = std::move(plan);
  return schedule;
}

}  // namespace probpath
