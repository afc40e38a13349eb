// Builds every sensible term for every branch into one DAG, estimates its frontiers, and keeps the cheapest terms.
//
// The constants here are untuned: no comparison with other values is recorded.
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
constexpr double kSimplePathSeconds = 1e-4;  // For one pair.

struct Candidate {
  Term term;
  std::array<std::vector<FrontierId>, 2> frontiers;
};
using Choices = std::vector<Candidate>;  // For one branch.

// A branch that loops is searched by pair only as a part of its pattern's closure route.
std::vector<Cut> cuts_to_try(const StateGroups& order, const PlanSettings& settings) {
  const std::optional<Strategy> strategy = settings.by_pair ? Strategy::meet : settings.strategy;
  if (strategy == Strategy::from_source) return {Cut::at_source()};
  if (strategy == Strategy::from_target) return {Cut::at_target()};
  std::vector<Cut> cuts;
  if (strategy != Strategy::meet) cuts = {Cut::at_source(), Cut::at_target()};
  if (order.loop_count() != 0) return cuts;
  cuts.push_back({.depth = Cut::kAllForward});
  cuts.push_back({.depth = 0});
  const std::uint32_t length = std::ranges::max(order.depths);
  for (std::uint32_t depth = std::max(length / 2, 3U) - 2; depth + 1 < length && depth <= length / 2 + 1; ++depth) {
    cuts.push_back({.depth = depth});
  }
  return cuts;
}

class Chooser {
 public:
  Chooser(const Plan& plan, const CostModel& model, const PlanSettings& settings, double edges)
      : plan_(plan), model_(model), settings_(settings), edges_(edges) {}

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

  struct Choice {
    const Term* term = nullptr;
    double cost = INFINITY;
    double recheck_cost = 0;  // The part of the cost that goes to rechecks.
  };

  // `by_pair` is the cost of the closure route, if the pattern has one.
  Choice cheapest(const Choices& choices, double by_pair) const {
    for (const Candidate& candidate : choices) {
      if (candidate.term.anchor == Anchor::pair) by_pair = std::min(by_pair, cost(candidate));
    }
    Choice best;
    for (const Candidate& candidate : choices) {
      const Term& term = candidate.term;
      const double flagged = model_.share_passed(
          side_of(term.anchor), settings_.hides_edges ? term.recheck_frontiers_if_hidden : term.recheck_frontiers);
      const double again = flagged > 0 ? flagged * by_pair : 0;
      const double total = cost(candidate) + again;
      if (best.term == nullptr || total < best.cost) best = {&term, total, again};
    }
    return best;
  }

  double cost(const Candidate& candidate) const {
    double total = joins_cost(candidate.term);
    for (const Side side : kSides) {
      for (const FrontierId id : candidate.frontiers[side]) {
        total += frontier_cost(candidate.term.anchor, side, id) / users_.at({candidate.term.anchor, side, id});
      }
    }
    return total;
  }

  // The arcs that the chosen terms cross: outside closures, and inside them.
  std::pair<double, double> plan_arcs() const {
    double outside = 0;
    double inside = 0;
    for (const Term& term : plan_.terms) outside += joins_cost(term);
    for (const Anchor anchor : {Anchor::source, Anchor::target, Anchor::pair}) {
      for (const Side side : kSides) {
        for (const FrontierId id : needed_frontiers(plan_, anchor, side)) {
          const Frontier& frontier = plan_.frontiers[side][id];
          (frontier.in_closure() ? inside : outside) += frontier_arcs(anchor, frontier);
        }
      }
    }
    return {outside, inside};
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

  double frontier_arcs(Anchor anchor, const Frontier& frontier) const {
    return (kStepOverhead + frontier.expected_arcs) * model_.tasks(anchor);
  }

  double frontier_cost(Anchor anchor, Side side, FrontierId id) const {
    const Frontier& frontier = plan_.frontiers[side][id];
    const double arcs = frontier_arcs(anchor, frontier);
    if (frontier.in_closure()) return seconds_to_cross(arcs, edges_, true) / kTabledArcSeconds;
    // In a large graph a meeting only scans most arcs, where a shared sweep draws a mask and adds a row for each.
    return anchor != Anchor::pair && model_.is_sparse(side, id) ? kSparseArc * arcs : arcs;
  }

  const Plan& plan_;
  const CostModel& model_;
  PlanSettings settings_;
  double edges_;
  std::map<Use, int> users_;
};

double uncertain_edges(const Plan& plan, const GraphData& graph) {
  double edges = 0;
  for (const std::uint32_t layer : crossed_layers(plan)) edges += graph.uncertain_edges[layer];
  return edges;
}

// Only for a pattern that loops.
std::optional<ClosureRoute> closure_route(const GraphData& graph, const CompiledPattern& pattern,
                                          std::span<const Pair> pairs, const PlanSettings& settings) {
  if (!pattern.loops) return std::nullopt;
  ClosureRoute route = plan_closure(graph, pattern, pairs, settings.simple, settings.hides_edges);
  if (settings.strategy) route.finds_core = settings.strategy == Strategy::hub;
  if (settings.strategy == Strategy::hub) {
    route.costs.giant_share = 1;
    route.costs.seconds_to_find_core = 0;
  }
  return route;
}

}  // namespace

double Schedule::seconds() const {
  double total = plan_seconds;
  for (const ClosureRoute& route : closures) total += route.seconds();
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
      for (const Cut cut : cuts_to_try(order, settings)) {
        Candidate& candidate = choices.emplace_back(Candidate{.term = builder.make_term(branch, order, cut)});
        for (const Side side : kSides) candidate.frontiers[side] = needed_frontiers(plan, candidate.term.joins, side);
      }
    }
  }
  const CostModel model(graph, plan, pairs);
  const double edges = uncertain_edges(plan, graph);
  Chooser chooser(plan, model, settings, edges);
  for (const std::vector<Choices>& pattern : branches) {
    for (const Choices& choices : pattern) chooser.offer(choices);
  }

  Schedule schedule;
  double slowdown = 1;  // Of the closures that are swept from one end.
  for (std::uint32_t output = 0; output < patterns.size(); ++output) {
    const CompiledPattern& pattern = *patterns[output];
    std::optional<ClosureRoute> route = closure_route(graph, pattern, pairs, settings);
    const double route_cost = route ? route->seconds() / kTabledArcSeconds : INFINITY;
    std::vector<Chooser::Choice> chosen;
    double cost = 0;
    for (const Choices& choices : branches[output])
      cost += chosen.emplace_back(chooser.cheapest(choices, route_cost)).cost;
    Output& made = plan.outputs.emplace_back(Output{.empty_word = pattern.whole.states[0].accepting});
    if (!pattern.safe) schedule.plan_seconds += kSimplePathSeconds * static_cast<double>(pairs.size());
    const bool is_forced =
        settings.strategy == Strategy::hub || std::ranges::count(chosen, nullptr, &Chooser::Choice::term) != 0;
    if (route && (is_forced || (!settings.strategy && route_cost < cost * route->costs.slowdown))) {
      route->output = output;
      schedule.closures.push_back(std::move(*route));
      continue;
    }
    if (route) slowdown = std::max(slowdown, route->costs.slowdown);
    for (const Chooser::Choice& choice : chosen) {
      if (!choice.term->joins.empty()) made.terms.push_back(builder.add_term(*choice.term));
      if (std::isfinite(choice.recheck_cost)) schedule.plan_seconds += choice.recheck_cost * kTabledArcSeconds;
    }
  }
  const auto [outside, inside] = chooser.plan_arcs();
  plan.expected_crossings = outside + inside;
  schedule.plan_seconds += seconds_to_cross(outside, edges, false) + slowdown * seconds_to_cross(inside, edges, true);
  schedule.plan = std::move(plan);
  return schedule;
}

}  // namespace probpath
