// Paths are found by meeting in the middle: one end's neighbours are marked, and the other end walks one or two arcs.
#include "classify/path_census.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "classify/link_features.hpp"
#include "classify/link_graph.hpp"
#include "graph/graph_data.hpp"

namespace probpath {
namespace {

constexpr std::uint64_t kStepsToKeep = 10;
// Longer paths are not worth a sample smaller than this.
constexpr std::size_t kFewestPairs = 10'000;

struct Arc {
  std::uint32_t head;
  Hop out;
  Hop back;  // The same edge, crossed from the head.
  float probability;
};

// The arcs of all labels in both directions, without self-loops, by tail and head.
class Neighbours {
 public:
  explicit Neighbours(const Graph& graph) : starts_(graph.node_count() + 1) {
    for_each_arc(graph, [&](std::uint32_t tail, const Arc&) { ++starts_[tail + 1]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    // Filling by tail and then once more by head sorts each row.
    std::vector<Arc> unsorted(starts_.back());
    std::vector<std::size_t> next = starts_;
    for_each_arc(graph, [&](std::uint32_t tail, const Arc& arc) { unsorted[next[tail]++] = arc; });
    arcs_.resize(unsorted.size());
    next = starts_;
    for (std::uint32_t tail = 0; tail < graph.node_count(); ++tail) {
      for (std::size_t place = starts_[tail]; place < starts_[tail + 1]; ++place) {
        const Arc& arc = unsorted[place];
        arcs_[next[arc.head]++] = {tail, arc.back, arc.out, arc.probability};
      }
    }
  }

  std::span<const Arc> of(std::uint32_t node) const {
    return std::span(arcs_).subspan(starts_[node], starts_[node + 1] - starts_[node]);
  }

  std::uint64_t arcs_two_away(std::uint32_t node) const {
    std::uint64_t count = 0;
    for (const Arc& arc : of(node)) count += of(arc.head).size();
    return count;
  }

 private:
  template <class Visit>
  static void for_each_arc(const Graph& graph, const Visit& visit) {
    const Topology& topology = *GraphData::of(graph).topology;
    const std::span<const double> probabilities = graph.probabilities();
    for (const Layer& layer : topology.layers) {
      // Twins are joined by a similarity edge too, and would only spell its words again.
      const std::string& label = topology.labels[layer.label];
      if (label == twin_label(End::source) || label == twin_label(End::target)) continue;
      const Hop out = hop_of(layer.label, false);
      const Hop back = hop_of(layer.label, !layer.undirected);
      for (std::uint32_t edge = layer.first_edge; edge < layer.first_edge + layer.edge_count; ++edge) {
        const std::uint32_t source = topology.sources[edge];
        const std::uint32_t target = topology.targets[edge];
        const auto probability = static_cast<float>(probabilities[edge]);
        if (source == target || probability == 0) continue;
        visit(source, Arc{target, out, back, probability});
        visit(target, Arc{source, back, out, probability});
      }
    }
  }

  std::vector<std::size_t> starts_;
  std::vector<Arc> arcs_;
};

struct WordHash {
  std::size_t operator()(const Word& word) const { return (word[0] * std::size_t{1021} + word[1]) * 1021 + word[2]; }
};

// What is known of one word.
struct Tally {
  bool found = false;  // For the last pair walked, as is the evidence.
  float evidence = 0;
  std::vector<Sighting>* sightings = nullptr;  // Remembered, since searching the census's tree is slow.
};
using Tallies = std::unordered_map<Word, Tally, WordHash>;

class PairWalker {
 public:
  PairWalker(const Neighbours& neighbours, std::size_t node_count) : neighbours_(neighbours), last_arcs_(node_count) {}

  // Leaves the pair's words in `found`. Returns the steps taken, and gives up once they pass `limit`.
  std::uint64_t walk(Pair pair, bool three_edges, std::uint64_t limit) {
    for (Tallies::value_type* entry : found) entry->second = {.sightings = entry->second.sightings};
    found.clear();
    auto near = static_cast<std::uint32_t>(pair.source);
    auto far = static_cast<std::uint32_t>(pair.target);
    if (near == far) return 1;
    reversed_ = three_edges && neighbours_.arcs_two_away(far) < neighbours_.arcs_two_away(near);
    if (reversed_) std::swap(near, far);
    steps_ = 1 + neighbours_.of(near).size() + neighbours_.of(far).size();

    for (const Arc& arc : neighbours_.of(far)) {
      std::span<const Arc>& run = last_arcs_[arc.head];
      run = {run.empty() ? &arc : run.data(), run.size() + 1};
    }
    for (const Arc& last : std::exchange(last_arcs_[near], {}))
      record({reversed_ ? last.out : last.back}, last.probability);
    for (const Arc& first : neighbours_.of(near)) {
      if (first.head == far || steps_ > limit) continue;
      for (const Arc& last : last_arcs_[first.head]) {
        record(reversed_ ? Word{last.out, first.back} : Word{first.out, last.back},
               first.probability * last.probability);
      }
      if (three_edges) walk_on(first);
    }
    for (const Arc& arc : neighbours_.of(far)) last_arcs_[arc.head] = {};
    return steps_ + kStepsToKeep * found.size();
  }

  std::vector<Tallies::value_type*> found;

 private:
  // Neither end has last arcs, so no path returns to one.
  void walk_on(const Arc& first) {
    steps_ += neighbours_.of(first.head).size();
    for (const Arc& middle : neighbours_.of(first.head)) {
      for (const Arc& last : last_arcs_[middle.head]) {
        record(reversed_ ? Word{last.out, middle.back, first.back} : Word{first.out, middle.out, last.back},
               first.probability * middle.probability * last.probability);
      }
    }
  }

  void record(const Word& word, float probability) {
    ++steps_;
    Tallies::value_type& entry = *tallies_.try_emplace(word).first;
    if (!std::exchange(entry.second.found, true)) found.push_back(&entry);
    entry.second.evidence -= std::log(1 - static_cast<float>(kMostCertain) * probability);
  }

  const Neighbours& neighbours_;
  Tallies tallies_;
  std::vector<std::span<const Arc>> last_arcs_;  // By node: the arcs to it from the far end.
  bool reversed_ = false;                        // The walk starts at the target.
  std::uint64_t steps_ = 0;
};

double mean_steps_for_three_edges(const Neighbours& neighbours, std::span<const Pair> pairs) {
  double steps = 0;
  for (const auto [source, target] : pairs) {
    steps += static_cast<double>(std::min(neighbours.arcs_two_away(static_cast<std::uint32_t>(source)),
                                          neighbours.arcs_two_away(static_cast<std::uint32_t>(target))));
  }
  return steps / static_cast<double>(pairs.size());
}

}  // namespace

void PathCensus::add(const Graph& graph, std::span<const Pair> pairs) {
  if (steps_left_ == 0 || sightings_.size() >= max_words_ || pairs.empty()) return;
  const Neighbours neighbours(graph);
  if (rows_ == 0) {
    labels_.assign(graph.labels().begin(), graph.labels().end());
    const auto sample = static_cast<double>(std::min(pairs_, kFewestPairs));
    three_edges_ = mean_steps_for_three_edges(neighbours, pairs) * sample <= static_cast<double>(steps_left_);
  }
  PairWalker walker(neighbours, graph.node_count());
  for (const Pair pair : pairs) {
    steps_left_ -= std::min(steps_left_, walker.walk(pair, three_edges_, steps_left_));
    if (steps_left_ == 0) return;
    for (Tallies::value_type* entry : walker.found) {
      auto& [word, tally] = *entry;
      if (tally.sightings == nullptr) tally.sightings = &sightings_[word];
      tally.sightings->push_back({static_cast<std::uint32_t>(rows_), tally.evidence});
    }
    ++rows_;
    if (sightings_.size() >= max_words_) return;
  }
}

}  // namespace probpath
