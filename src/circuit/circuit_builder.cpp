#include "circuit/circuit_builder.hpp"

#include <algorithm>

namespace probpath {
namespace {

constexpr std::uint32_t kSource = 0;  // Vertices of a question's own draft.
constexpr std::uint32_t kSink = 1;

// The vertices between which a pair's walks run. In an unsafe circuit, a path starts afresh at each.
Draft::Vertex terminal(const Draft& draft, std::uint32_t level) { return {draft.unsafe ? kNoCircuitNode : 0, level}; }

// Sharing only buys speed, so it gives way where the memory is short.
bool fits(const auto& explore) {
  try {
    return explore();
  } catch (const LimitError&) {
    return false;
  }
}

}  // namespace

CircuitJob CircuitBuilder::build(const SteppedPattern& pattern, Pair pair, CircuitPack& pack) {
  draft_.restart(pattern.compiled);
  draft_.vertices = {terminal(draft_, 0), terminal(draft_, pattern.levels[kBackward])};
  const std::array source = {end_of(pair, kForward)};
  const std::uint32_t target = end_of(pair, kBackward);
  if (pair.target == kUnknownNode) return {.pack = &pack};
  if (style_.sources) {
    const auto& [nodes, all] = *style_.sources;
    all ? add_all(pattern, nodes, target) : add_any(pattern, nodes, target);
  } else if (pair.source != kUnknownNode) {
    explorer_.add_walks(pattern, source, target, {kSource, kSink}, draft_);
  }
  if (draft_.arcs.empty()) return {.pack = &pack};
  writer_.write(draft_, style_.allows_cuts, pack);
  const std::array entry = {Draft::Arc{.head = kSource, .coin = graph_.always_coin()}};
  return writer_.write_question(entry, kNoCircuitNode, pack);
}

// The sources' walks lie side by side. They are found together unless each has nodes or edges of its own to avoid.
void CircuitBuilder::add_any(const SteppedPattern& pattern, std::span<const NodeId> nodes, std::uint32_t target) {
  const auto hides = [](const Step& step) { return step.hides[0] || step.hides[1]; };
  const bool may_join = pattern.compiled.walks_prove && std::ranges::none_of(pattern.steps, hides);
  std::vector<std::uint32_t> together;
  for (const NodeId node : nodes) {
    const std::array source = {static_cast<std::uint32_t>(node)};
    if (node == kUnknownNode) continue;
    if (may_join && source[0] != target) {
      together.push_back(source[0]);
    } else {
      explorer_.add_walks(pattern, source, target, {kSource, kSink}, draft_);
    }
  }
  if (!together.empty()) explorer_.add_walks(pattern, together, target, {kSource, kSink}, draft_);
}

// The sources' walks lie end to end, so that a way through takes one of each.
void CircuitBuilder::add_all(const SteppedPattern& pattern, std::span<const NodeId> nodes, std::uint32_t target) {
  const std::uint32_t levels = pattern.levels[kBackward];
  draft_.vertices[kSink].level = levels * static_cast<std::uint32_t>(nodes.size());
  draft_.may_recross = nodes.size() > 1;
  for (std::uint32_t nth = 0, from = kSource; nth < nodes.size(); ++nth) {
    const std::uint32_t to = nth + 1 == nodes.size() ? kSink : static_cast<std::uint32_t>(draft_.vertices.size());
    if (to != kSink) draft_.vertices.push_back(terminal(draft_, levels * (nth + 1)));
    const std::size_t before = draft_.arcs.size();
    const std::array source = {static_cast<std::uint32_t>(nodes[nth])};
    if (nodes[nth] != kUnknownNode) explorer_.add_walks(pattern, source, target, {from, to}, draft_);
    if (draft_.arcs.size() == before) return draft_.arcs.clear();
    from = to;
  }
}

bool CircuitBuilder::share(const SteppedPattern& pattern, Side side, NodeId anchor, std::size_t most_work,
                           CircuitPack& pack) {
  draft_.restart(pattern.compiled);
  if (draft_.unsafe || draft_.cyclic || anchor == kUnknownNode) return false;
  if (!fits([&] { return explorer_.sweep(pattern, side, static_cast<std::uint32_t>(anchor), most_work, draft_); }))
    return false;
  entering_ = opposite(side);
  const std::size_t before = pack.words.size();
  if (writer_.write(draft_, true, pack) == CircuitMethod::cuts) return true;
  pack.words.resize(before);
  return false;
}

std::optional<CircuitJob> CircuitBuilder::enter(const SteppedPattern& pattern, Pair pair, CircuitPack& pack) {
  if (pair.source == kUnknownNode || pair.target == kUnknownNode) return CircuitJob{.pack = &pack};
  if (!pattern.compiled.safe || !fits([&] { return explorer_.enter(pattern, pair, entries_); })) return std::nullopt;
  return writer_.write_question(entries_, end_of(pair, entering_), pack);
}

}  // namespace probpath
