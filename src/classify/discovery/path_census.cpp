// Paths are found by meeting in the middle: one end's neighbours are marked, and the other end walks one or two arcs.
// Threads walk stretches of the pairs ahead, and what they find is booked in order until the steps run out.
#include "classify/discovery/path_census.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "classify/features/link_features.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

constexpr std::uint64_t kStepsToKeep = 10;
// Longer paths are not worth a sample smaller than this.
constexpr std::size_t kFewestPairs = 10'000;
constexpr std::uint64_t kStretchSteps = 100'000;
constexpr std::size_t kStretchesPerThread = 4;

// What one thread knows of a word.
struct Tally {
  Word word{};
  float evidence = 0;                          // For the pair being walked.
  std::uint64_t walk = 0;                      // The last that found it.
  std::vector<Sighting>* sightings = nullptr;  // Remembered, since searching the census's tree is slow.
};

// Numbers words in the order that they are met, by open addressing.
class Tallies {
 public:
  Tally& operator[](std::uint32_t number) { return tallies_[number]; }

  std::uint32_t number_of(const Word& word) {
    std::uint32_t& slot = slot_of(word);
    return slot != kVacant ? slot : add(word, slot);
  }

 private:
  static constexpr std::uint32_t kVacant = 0xFFFFFFFFU;

  std::uint32_t& slot_of(const Word& word) {
    const std::uint64_t key = (std::uint64_t{word[0]} << 42) + (std::uint64_t{word[1]} << 21) + word[2];
    for (std::size_t place = key * 0x9E3779B97F4A7C15ULL >> shift_;; place = (place + 1) & (slots_.size() - 1)) {
      if (slots_[place] == kVacant) return slots_[place];
      const Word& held = tallies_[slots_[place]].word;
      if (held[0] == word[0] && held[1] == word[1] && held[2] == word[2]) return slots_[place];
    }
  }

  [[gnu::noinline]] std::uint32_t add(Word word, std::uint32_t& slot) {
    const auto number = static_cast<std::uint32_t>(tallies_.size());
    slot = number;
    tallies_.push_back({word});
    if (4 * tallies_.size() > slots_.size()) {
      slots_.assign(2 * slots_.size(), kVacant);
      --shift_;
      for (std::uint32_t nth = 0; nth <= number; ++nth) slot_of(tallies_[nth].word) = nth;
    }
    return number;
  }

  int shift_ = 64 - 10;
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(std::size_t{1} << (64 - shift_), kVacant);
  std::vector<Tally> tallies_;
};

struct Find {
  std::uint32_t tally;
  float evidence;
};

double mean_steps_for_three_edges(const HopGraph& graph, std::span<const Pair> pairs) {
  double steps = 0;
  for (const auto [source, target] : pairs) {
    steps += static_cast<double>(std::min(graph.arcs_two_away(static_cast<std::uint32_t>(source)),
                                          graph.arcs_two_away(static_cast<std::uint32_t>(target))));
  }
  return steps / static_cast<double>(pairs.size());
}

}  // namespace

// What one walker found for some consecutive pairs.
struct PathCensus::Stretch {
  struct Walk {
    std::uint64_t steps;
    std::size_t finds;
  };

  Walker* walker = nullptr;
  std::vector<Walk> walks;
  std::vector<Find> finds;
};

class alignas(128) PathCensus::Walker {
 public:
  // Gives up at the pair that uses the last of `limit` steps.
  Stretch walk(const HopGraph& graph, std::span<const Pair> pairs, bool three_edges, std::uint64_t limit) {
    graph_ = &graph;
    marks_.resize(graph.node_count());
    Stretch stretch{this};
    for (std::size_t nth = 0; nth < pairs.size() && limit != 0; ++nth) {
      walk(pairs[nth], three_edges, limit);
      const std::uint64_t steps = steps_ + kStepsToKeep * found_.size();
      stretch.walks.push_back({steps, found_.size()});
      for (const std::uint32_t number : found_) stretch.finds.push_back({number, tallies[number].evidence});
      limit -= std::min(limit, steps);
    }
    return stretch;
  }

  // Before a walk on another graph.
  void forget_marks() { marks_.clear(); }

  Tallies tallies;

 private:
  using Arc = HopGraph::Arc;

  void walk(Pair pair, bool three_edges, std::uint64_t limit) {
    const HopGraph& graph = *graph_;
    found_.clear();
    ++walks_;
    steps_ = 1;
    near_ = static_cast<std::uint32_t>(pair.source);
    far_ = static_cast<std::uint32_t>(pair.target);
    if (near_ == far_) return;
    reversed_ = three_edges && graph.arcs_two_away(far_) < graph.arcs_two_away(near_);
    if (reversed_) std::swap(near_, far_);
    steps_ += graph.degree(near_) + graph.degree(far_);

    std::uint32_t* const marks = marks_.data();
    for (std::uint32_t arc = graph.starts[far_ + 1], first = graph.starts[far_]; arc > first; --arc) {
      marks[graph.heads[arc - 1]] = arc;
    }
    for_last_arcs(near_, [&](const Arc& last) { record({reversed_ ? last.out : last.back}, last.probability); });
    marks[near_] = 0;  // Neither end has last arcs now, so no path returns to one.

    for_meetings(
        near_,
        [&](const Arc& first, const Arc& last) {
          record(reversed_ ? Word{last.out, first.back} : Word{first.out, last.back},
                 first.probability * last.probability);
        },
        limit);
    for (std::uint32_t arc = graph.starts[near_]; three_edges && arc < graph.starts[near_ + 1]; ++arc) {
      if (graph.heads[arc] == far_ || steps_ > limit) continue;
      const Arc first = graph.arcs[arc];
      steps_ += graph.degree(graph.heads[arc]);
      for_meetings(
          graph.heads[arc],
          [&](const Arc& middle, const Arc& last) {
            record(reversed_ ? Word{last.out, middle.back, first.back} : Word{first.out, middle.out, last.back},
                   first.probability * middle.probability * last.probability);
          },
          limit);
    }
  }

  // Visits the arcs from the far end to `node`.
  template <class Visit>
  void for_last_arcs(std::uint32_t node, const Visit& visit) const {
    const HopGraph& graph = *graph_;
    const std::uint32_t end = graph.starts[far_ + 1];
    if (marks_[node] <= graph.starts[far_]) return;
    for (std::uint32_t arc = marks_[node] - 1; arc < end && graph.heads[arc] == node; ++arc) visit(graph.arcs[arc]);
  }

  // Visits each arc from `node`, with each arc from the far end to the same head.
  template <class Visit>
  void for_meetings(std::uint32_t node, const Visit& visit, std::uint64_t limit) {
    const HopGraph& graph = *graph_;
    if (meetings_.size() < graph.degree(node)) meetings_.resize(graph.degree(node));
    const std::uint32_t* const marks = marks_.data();
    const std::uint32_t least = graph.starts[far_] + 1;
    const std::uint32_t width = graph.degree(far_);
    std::uint32_t* next = meetings_.data();
    for (std::uint32_t arc = graph.starts[node], end = graph.starts[node + 1]; arc < end; ++arc) {
      *next = arc;
      next += marks[graph.heads[arc]] - least < width ? 1 : 0;
    }
    for (const std::uint32_t arc : std::span(meetings_.data(), next)) {
      if (steps_ > limit) return;
      for_last_arcs(graph.heads[arc], [&](const Arc& last) { visit(graph.arcs[arc], last); });
    }
  }

  void record(const Word& word, float probability) {
    ++steps_;
    const std::uint32_t number = tallies.number_of(word);
    Tally& tally = tallies[number];
    if (std::exchange(tally.walk, walks_) != walks_) {
      tally.evidence = 0;
      found_.push_back(number);
    }
    tally.evidence -= std::log(1 - static_cast<float>(kMostCertain) * probability);
  }

  const HopGraph* graph_ = nullptr;
  // By node: 1 + the first arc to it from the far end. Those left by other walks lie outside the far end's arcs, or are
  // still true.
  std::vector<std::uint32_t> marks_;
  std::vector<std::uint32_t> meetings_;
  std::vector<std::uint32_t> found_;
  std::uint32_t near_ = 0;
  std::uint32_t far_ = 0;
  bool reversed_ = false;  // The walk starts at the target.
  std::uint64_t walks_ = 0;
  std::uint64_t steps_ = 0;
};

PathCensus::PathCensus(std::uint64_t steps, std::size_t pairs, std::size_t max_words)
    : steps_left_(steps), pairs_(pairs), max_words_(max_words), walkers_(thread_count()) {}

PathCensus::~PathCensus() = default;

void PathCensus::add(const HopGraph& graph, std::span<const Pair> pairs) {
  if (is_full() || pairs.empty()) return;
  if (rows_ == 0) {
    labels_ = graph.labels;
    const auto sample = static_cast<double>(std::min(pairs_, kFewestPairs));
    three_edges_ = mean_steps_for_three_edges(graph, pairs) * sample <= static_cast<double>(steps_left_);
  }
  for (Walker& walker : walkers_) walker.forget_marks();
  while (!pairs.empty() && !is_full()) {
    const std::size_t length = 1 + std::min<std::uint64_t>(rows_, kStretchSteps * rows_ / (steps_taken_ + 1));
    const auto some = pairs.first(std::min(pairs.size(), length * kStretchesPerThread * walkers_.size()));
    std::vector<Stretch> stretches((some.size() + length - 1) / length);
    parallel_workers(static_cast<unsigned>(walkers_.size()), stretches.size(), [&](unsigned worker, std::size_t nth) {
      const auto own = some.subspan(nth * length, std::min(length, some.size() - nth * length));
      stretches[nth] = walkers_[worker].walk(graph, own, three_edges_, steps_left_);
    });
    for (const Stretch& stretch : stretches) book(stretch);
    pairs = pairs.subspan(some.size());
  }
}

void PathCensus::add_parts(std::span<const std::span<const Pair>> pairs, std::size_t together,
                           const std::function<Graph(std::size_t)>& graph_of) {
  for (std::size_t first = 0; first < pairs.size() && !is_full(); first += together) {
    std::vector<std::unique_ptr<HopGraph>> graphs(std::min(together, pairs.size() - first));
    parallel_for(graphs.size(), 1, [&](std::size_t nth, std::size_t) {
      graphs[nth] = std::make_unique<HopGraph>(graph_of(first + nth));
    });
    for (std::size_t nth = 0; nth < graphs.size(); ++nth) add(*graphs[nth], pairs[first + nth]);
  }
}

void PathCensus::book(const Stretch& stretch) {
  std::span<const Find> finds = stretch.finds;
  for (const Stretch::Walk& walk : stretch.walks) {
    if (is_full()) return;
    steps_taken_ += walk.steps;
    steps_left_ -= std::min(steps_left_, walk.steps);
    if (steps_left_ == 0) return;
    for (const Find& find : finds.first(walk.finds)) {
      Tally& tally = stretch.walker->tallies[find.tally];
      if (tally.sightings == nullptr) tally.sightings = &sightings_[tally.word];
      tally.sightings->push_back({static_cast<std::uint32_t>(rows_), find.evidence});
    }
    finds = finds.subspan(walk.finds);
    ++rows_;
  }
}

}  // namespace probpath
