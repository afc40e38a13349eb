#include "circuit/circuit_builder.hpp"

#include <algorithm>
#include <bit>

#include "probpath/error.hpp"

namespace probpath {
namespace {

constexpr std::size_t kMostLinks = std::size_t{1} << 30;
constexpr std::uint32_t kLongestSinkRun = 32;  // A search looks whether it is done after each.

}  // namespace

Circuit CircuitBuilder::build(const SteppedPattern& pattern, Pair pair, CircuitPack& pack) {
  Circuit circuit{.first_run = static_cast<std::uint32_t>(pack.runs.size()),
                  .first_arc = static_cast<std::uint32_t>(pack.arcs.size()),
                  .first_use = static_cast<std::uint32_t>(pack.uses.size()),
                  .first_node = static_cast<std::uint32_t>(pack.nodes.size()),
                  .cyclic = pattern.compiled.loops,
                  .unsafe = !pattern.compiled.safe};
  if (pair.source == kUnknownNode || pair.target == kUnknownNode) return circuit;
  const bool loop = pair.source == pair.target;
  start(pattern, pair);
  if (loop && pattern.compiled.whole.states[0].accepting) {
    link({.always = true}, kForward, kSourceVertex, 0, kSinkVertex);
  } else if (!loop || !graph_.simple()) {
    // Loops grow forwards, so that all their vertices are known to be reached.
    for (std::span groups = pattern.groups; !groups.empty();) {
      const bool forward = groups.back().loops || cost(groups.front(), kForward) <= cost(groups.back(), kBackward);
      settle(forward ? groups.front() : groups.back(), forward ? kForward : kBackward);

      groups = groups.subspan(forward ? 1 : 0, groups.size() - 1);
    }
    for (const Step& step : pattern.steps) {
      if (sides_[step.leaves[kForward]] != sides_[step.leaves[kBackward]]) meet(step);
    }
  }
  keep_needed();
  circuit.vertices = number_vertices(pack);
  write_arcs(circuit, pack);
  circuit.runs = static_cast<std::uint32_t>(pack.runs.size()) - circuit.first_run;
  circuit.arcs = static_cast<std::uint32_t>(pack.arcs.size()) - circuit.first_arc;
  list_repeats(circuit, pack);
  circuit.uses = static_cast<std::uint32_t>(pack.uses.size()) - circuit.first_use;
  circuit.recrosses = circuit.uses != 0 && !graph_.simple() && (loop || !pattern.loops_can_be_cut);
  return circuit;
}

void CircuitBuilder::start(const SteppedPattern& pattern, Pair pair) {
  pattern_ = &pattern;
  ends_ = {end_of(pair, kForward), end_of(pair, kBackward)};
  vertices_.assign({{.node = ends_[kForward], .number = kSourceVertex, .needed = true}, {.node = ends_[kBackward]}});
  links_.clear();
  members_.resize(std::max<std::size_t>(members_.size(), pattern.states));
  for (std::vector<std::uint32_t>& members : members_) members.clear();
  members_[kForward] = {kSourceVertex};
  members_[kBackward] = {kSinkVertex};
  sides_.assign(pattern.states, kBackward);
  sides_[kForward] = kForward;
  for (std::vector<std::uint32_t>& grown : grown_) grown.clear();
  expanded_.assign(pattern.steps.size(), 0);
  std::size_t indexes = 1;
  for (const StateGroups::Group& group : pattern.groups) indexes = std::max(indexes, group.states.size());
  if (indexes <= indexes_.size()) return;
  indexes_.resize(indexes);
  check_memory(0);
  for (Index& index : indexes_) index.resize(graph_.data().node_count());
}

void CircuitBuilder::check_memory(std::size_t more_links) const {
  // With the slack of growing vectors, the tables of `list_repeats`, and the circuit itself.
  constexpr std::size_t kLinkBytes = 96;
  constexpr std::size_t kVertexBytes = 96;
  const std::size_t links = links_.size() + more_links;
  const std::size_t bytes = indexes_.size() * graph_.data().node_count() * sizeof(std::uint32_t) + links * kLinkBytes +
                            vertices_.size() * kVertexBytes;
  if (bytes > budget_) {
    std::size_t all_arcs = 0;  // A loop is likely to reach them all.
    for (const Step& step : pattern_->steps) {
      const bool inner = step.leaves[kForward] != kForward && step.leaves[kBackward] != kBackward;
      if (pattern_->compiled.loops && inner) all_arcs += step.arcs[kForward]->heads.size();
    }
    throw MemoryShortfall(std::max(bytes, all_arcs * kLinkBytes), budget_);
  }
  if (links > kMostLinks) throw LimitError("the paths of one pair cross over a billion edges; use a shorter pattern");
}

std::size_t CircuitBuilder::arcs_leaving(const Step& step, Side side) const {
  std::size_t arcs = 0;
  for (const std::uint32_t vertex : members_[step.leaves[side]])
    arcs += step.arcs[side]->degree(vertices_[vertex].node);
  return arcs;
}

std::size_t CircuitBuilder::cost(const StateGroups::Group& group, Side side) const {
  if (group.loops) return SIZE_MAX;
  std::size_t arcs = 0;
  for (const std::uint32_t step : pattern_->arrivals[side][group.states[0]])
    arcs += arcs_leaving(pattern_->steps[step], side);
  return arcs;
}

// Finds the vertices of a group, and the links that reach them from this side.
void CircuitBuilder::settle(const StateGroups::Group& group, Side side) {
  for (std::size_t before = 0; before != vertices_.size();) {
    before = vertices_.size();
    for (std::size_t place = 0; place < group.states.size(); ++place) {
      for (const std::uint32_t number : pattern_->arrivals[side][group.states[place]]) {
        const Step& step = pattern_->steps[number];
        const std::vector<std::uint32_t>& members = members_[step.leaves[side]];
        while (expanded_[number] < members.size()) expand(step, side, members[expanded_[number]++], indexes_[place]);
      }
    }
  }
  for (std::size_t place = 0; place < group.states.size(); ++place) {
    sides_[group.states[place]] = side;
    forget(group.states[place], indexes_[place]);
  }
}

void CircuitBuilder::expand(const Step& step, Side side, std::uint32_t vertex, Index& index) {
  const Adjacency& arcs = *step.arcs[side];
  const std::uint32_t node = vertices_[vertex].node;
  check_memory(arcs.degree(node));
  for (std::uint32_t arc = arcs.offsets[node], end = arcs.offsets[node + 1]; arc < end; ++arc) {
    const std::uint32_t far = arcs.heads[arc];
    if (!may_cross(step, side, node, far) || (graph_.simple() && (far == ends_[0] || far == ends_[1]))) continue;
    if (index[far] == 0) {
      const auto made = static_cast<std::uint32_t>(vertices_.size());
      members_[step.leaves[opposite(side)]].push_back(made);
      grown_[side].push_back(made);
      vertices_.push_back({.node = far, .needed = side == kBackward});
      index[far] = made + 1;
    }
    link(step, side, vertex, arc, index[far] - 1);
  }
}

// Links the vertices that the two sides have found, scanning the arcs of the side that has fewer.
void CircuitBuilder::meet(const Step& step) {
  const Side side = arcs_leaving(step, kForward) <= arcs_leaving(step, kBackward) ? kForward : kBackward;
  const StateId far_state = step.leaves[opposite(side)];
  const Adjacency& arcs = *step.arcs[side];
  const std::uint32_t* const heads = arcs.heads.data();
  std::uint32_t* const index = indexes_[0].data();
  for (const std::uint32_t vertex : members_[far_state]) index[vertices_[vertex].node] = vertex + 1;
  for (const std::uint32_t vertex : members_[step.leaves[side]]) {
    const std::uint32_t node = vertices_[vertex].node;
    if (scratch_.size() < arcs.degree(node)) scratch_.resize(arcs.degree(node));
    std::uint32_t* const met = scratch_.data();
    std::uint32_t count = 0;
    for (std::uint32_t arc = arcs.offsets[node], end = arcs.offsets[node + 1]; arc < end; ++arc) {
      met[count] = arc;  // No branch, which would be mispredicted.
      count += index[heads[arc]] != 0 ? 1 : 0;
    }
    check_memory(count);
    for (const std::uint32_t arc : std::span(met, count)) {
      if (!may_cross(step, side, node, heads[arc])) continue;
      const std::uint32_t far = index[heads[arc]] - 1;
      link(step, side, vertex, arc, far);
      vertices_[side == kForward ? vertex : far].needed = true;
    }
  }
  forget(far_state, indexes_[0]);
}

inline bool CircuitBuilder::may_cross(const Step& step, Side side, std::uint32_t near, std::uint32_t far) const {
  if (graph_.simple() && near == far) return false;
  const auto joins_ends = [&](Side first) { return near == ends_[first] && far == ends_[opposite(first)]; };
  return !(step.hides[0] && joins_ends(side)) && !(step.hides[1] && joins_ends(opposite(side)));
}

inline void CircuitBuilder::link(const Step& step, Side side, std::uint32_t near, std::uint32_t arc,
                                 std::uint32_t far) {
  const std::uint32_t tail = side == kForward ? near : far;
  const std::uint32_t head = side == kForward ? far : near;
  const std::uint32_t coin = step.always ? graph_.always_coin() : step.arcs[side]->edge(arc) + step.coin_shift;
  std::uint32_t& list = head == kSinkVertex ? vertices_[tail].exits : vertices_[head].entries;
  links_.push_back({tail, coin, std::exchange(list, static_cast<std::uint32_t>(links_.size()))});
  if (step.always) (head == kSinkVertex ? vertices_[tail].exits_always : vertices_[head].entered_always) = true;
}

void CircuitBuilder::forget(StateId state, Index& index) const {
  for (const std::uint32_t vertex : members_[state]) index[vertices_[vertex].node] = 0;
}

// Lists the vertices that lead to the sink, tails before heads as far as loops allow.
void CircuitBuilder::keep_needed() {
  const auto list_forward = [&] {
    order_.clear();
    for (const std::uint32_t vertex : grown_[kForward]) {
      if (vertices_[vertex].needed) order_.push_back(vertex);
    }
  };
  list_forward();
  for (std::size_t next = 0; next < order_.size(); ++next) {
    for (std::uint32_t at = vertices_[order_[next]].entries; at != kNothing; at = links_[at].next) {
      if (!std::exchange(vertices_[links_[at].tail].needed, true)) order_.push_back(links_[at].tail);
    }
  }
  list_forward();
  order_.insert(order_.end(), grown_[kBackward].rbegin(), grown_[kBackward].rend());
}

// A vertex that is always reached is the source, and one that always leads on to the sink is the sink. Neither holds
// where the nodes of a path must be told apart.
std::uint32_t CircuitBuilder::number_vertices(CircuitPack& pack) {
  const bool unsafe = !pattern_->compiled.safe;
  if (unsafe) pack.nodes.insert(pack.nodes.end(), ends_.begin(), ends_.end());
  std::uint32_t count = 2;
  for (const std::uint32_t id : order_) {
    Vertex& vertex = vertices_[id];
    bool reached = false;
    bool always = false;
    for (std::uint32_t at = vertex.entries; at != kNothing && !always && (!reached || vertex.entered_always);
         at = links_[at].next) {
      const std::uint32_t tail = vertices_[links_[at].tail].number;
      reached |= tail != kNothing && tail != kSinkVertex;
      always = tail == kSourceVertex && links_[at].coin == graph_.always_coin();
    }
    // In a loop, its only tails may come later.
    if (!reached && !(pattern_->compiled.loops && std::ranges::binary_search(grown_[kForward], id))) continue;
    if (unsafe) pack.nodes.push_back(vertex.node);
    vertex.number = !unsafe && always ? kSourceVertex : !unsafe && vertex.exits_always ? kSinkVertex : count++;
  }
  return count;
}

void CircuitBuilder::write_arcs(const Circuit& circuit, CircuitPack& pack) const {
  std::uint32_t run_start = 0;
  const auto write = [&](std::uint32_t list, std::uint32_t head) {
    const auto begin = static_cast<std::uint32_t>(pack.arcs.size()) - circuit.first_arc;
    for (std::uint32_t at = list; at != kNothing; at = links_[at].next) {
      const std::uint32_t tail = vertices_[links_[at].tail].number;
      if (tail != kNothing && tail != kSinkVertex) pack.arcs.push_back({tail, links_[at].coin});
    }
    const auto end = static_cast<std::uint32_t>(pack.arcs.size()) - circuit.first_arc;
    if (head == kSinkVertex && begin == end) return;
    if (head == kSinkVertex && begin != 0 && pack.runs.back().head == head && end - run_start <= kLongestSinkRun) {
      pack.runs.back().end = end;
    } else {
      pack.runs.push_back({head, end});
      run_start = begin;
    }
  };
  write(vertices_[kSourceVertex].exits, kSinkVertex);
  for (const std::uint32_t id : order_) {
    const Vertex& vertex = vertices_[id];
    if (vertex.number == kNothing) continue;
    if (vertex.number != kSourceVertex) write(vertex.entries, vertex.number);
    write(vertex.exits, kSinkVertex);
  }
}

// Chains the arcs of each coin through a hash table, from the last to the first, then lists the chains of two or more.
void CircuitBuilder::list_repeats(const Circuit& circuit, CircuitPack& pack) {
  const std::span arcs = std::span(pack.arcs).subspan(circuit.first_arc);
  if (arcs.size() < 2) return;
  const std::size_t slots = std::bit_ceil(arcs.size() * (arcs.size() < 4096 ? 4 : 2));
  const int shift = 32 - std::countr_zero(slots);
  scratch_.assign(slots, kNothing);
  chains_.resize(arcs.size());  // The arc before with the same coin, this one's head, and the length so far.
  order_.clear();               // The slots of repeated coins.
  std::uint32_t arc = 0;
  for (const CircuitRun& run : std::span(pack.runs).subspan(circuit.first_run)) {
    for (; arc < run.end; ++arc) {
      const std::uint32_t coin = arcs[arc].coin;
      if (coin >= graph_.wanted_coins()) continue;
      std::uint32_t slot = coin * 0x9E3779B1U >> shift;
      while (scratch_[slot] != kNothing && arcs[scratch_[slot]].coin != coin) slot = (slot + 1) & (slots - 1);
      const std::uint32_t before = std::exchange(scratch_[slot], arc);
      chains_[arc] = {before, run.head, before == kNothing ? 1 : chains_[before].count + 1};
      if (chains_[arc].count == 2) order_.push_back(slot);
    }
  }
  for (const std::uint32_t slot : order_) {
    for (arc = scratch_[slot]; arc != kNothing; arc = chains_[arc].arc) {
      pack.uses.push_back({arc, chains_[arc].head, chains_[arc].count});
      arcs[arc].tail_and_flag |= CircuitArc::kRepeated;
    }
  }
}

}  // namespace probpath
