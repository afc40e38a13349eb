// Paths are found by meeting in the middle: one end's neighbours are marked, and the other end walks one or two arcs.
// Threads walk chunks of the pairs, and their results are recorded in order until the steps run out.
#include "classify/discovery/path_census.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "classify/features/link_features.hpp"
#include "classify/model/link_graph.hpp"
#include "graph/graph_data.hpp"
#include "pattern/syntax.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

constexpr std::uint64_t kStepsToKeep = 10;
// Paths of three edges are listed only if the steps allow that for this many pairs.
constexpr std::size_t kFewestPairs = 10'000;
constexpr std::uint64_t kChunkSteps = 100'000;
constexpr std::size_t kChunksPerThread = 4;

// What one thread knows of a word.
struct WordEntry {
  Word word{};
  float evidence = 0;                              // For the pair being walked.
  std::uint64_t walk = 0;                          // The last that found it.
  std::vector<Occurrence>* occurrences = nullptr;  // Remembered, since searching the census's tree is slow.
};

// Numbers words in the order that they are met, by open addressing.
class WordIndex {
 public:
  WordEntry& operator[](std::uint32_t number) { return entries_[number]; }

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
      const Word& held = entries_[slots_[place]].word;
      if (held[0] == word[0] && held[1] == word[1] && held[2] == word[2]) return slots_[place];
    }
  }

  [[gnu::noinline]] std::uint32_t add(Word word, std::uint32_t& slot) {
    const auto number = static_cast<std::uint32_t>(entries_.size());
    slot = number;
    entries_.push_back({word});
    if (4 * entries_.size() > slots_.size()) {
      slots_.assign(2 * slots_.size(), kVacant);
      --shift_;
      for (std::uint32_t nth = 0; nth <= number; ++nth) slot_of(entries_[nth].word) = nth;
    }
    return number;
  }

  int shift_ = 64 - 10;
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(std::size_t{1} << (64 - shift_), kVacant);
  std::vector<WordEntry> entries_;
};

struct Find {
  std::uint32_t entry;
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

// Calls `visit(source, target, arc)`.
template <class Visit>
void for_each_edge(const GraphData& graph, const Visit& visit) {
  const Topology& topology = *graph.topology;
  for (const Layer& layer : topology.layers) {
    // Twins are joined by a similarity edge too, and would only spell its words again.
    const std::string& label = topology.labels[layer.label];
    if (label == twin_label(End::source) || label == twin_label(End::target)) continue;
    const Hop out = hop_of(layer.label, false);
    const Hop back = hop_of(layer.label, !layer.undirected);
    for (std::uint32_t edge = layer.first_edge; edge < layer.first_edge + layer.edge_count; ++edge) {
      const auto probability = static_cast<float>(graph.probabilities[edge]);
      if (topology.sources[edge] == topology.targets[edge] || probability == 0) continue;
      visit(topology.sources[edge], topology.targets[edge], HopGraph::Arc{out, back, probability});
    }
  }
}

}  // namespace

// What one walker found for some consecutive pairs.
struct PathCensus::Chunk {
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
  Chunk walk(const HopGraph& graph, std::span<const Pair> pairs, bool three_edges, std::uint64_t limit) {
    graph_ = &graph;
    marks_.resize(graph.node_count());
    Chunk chunk{this};
    for (std::size_t nth = 0; nth < pairs.size() && limit != 0; ++nth) {
      walk(pairs[nth], three_edges, limit);
      const std::uint64_t steps = steps_ + kStepsToKeep * found_.size();
      chunk.walks.push_back({steps, found_.size()});
      for (const std::uint32_t number : found_) chunk.finds.push_back({number, words[number].evidence});
      limit -= std::min(limit, steps);
    }
    return chunk;
  }

  // Before a walk on another graph.
  void forget_marks() { marks_.clear(); }

  WordIndex words;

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
    const std::uint32_t number = words.number_of(word);
    WordEntry& entry = words[number];
    if (std::exchange(entry.walk, walks_) != walks_) {
      entry.evidence = 0;
      found_.push_back(number);
    }
    entry.evidence -= std::log(1 - static_cast<float>(kMostCertain) * probability);
  }

  const HopGraph* graph_ = nullptr;
  // By node: 1 + the first arc to it from the far end. Old marks need no clearing: each either points outside the far
  // end's arcs, or is still right.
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
    const std::size_t length = 1 + std::min<std::uint64_t>(rows_, kChunkSteps * rows_ / (steps_taken_ + 1));
    const auto some = pairs.first(std::min(pairs.size(), length * kChunksPerThread * walkers_.size()));
    std::vector<Chunk> chunks((some.size() + length - 1) / length);
    parallel_workers(static_cast<unsigned>(walkers_.size()), chunks.size(), [&](unsigned worker, std::size_t nth) {
      const auto own = some.subspan(nth * length, std::min(length, some.size() - nth * length));
      chunks[nth] = walkers_[worker].walk(graph, own, three_edges_, steps_left_);
    });
    for (const Chunk& chunk : chunks) record_chunk(chunk);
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

void PathCensus::record_chunk(const Chunk& chunk) {
  std::span<const Find> finds = chunk.finds;
  for (const Chunk::Walk& walk : chunk.walks) {
    if (is_full()) return;
    steps_taken_ += walk.steps;
    steps_left_ -= std::min(steps_left_, walk.steps);
    if (steps_left_ == 0) return;
    for (const Find& find : finds.first(walk.finds)) {
      WordEntry& entry = chunk.walker->words[find.entry];
      if (entry.occurrences == nullptr) entry.occurrences = &occurrences_[entry.word];
      entry.occurrences->push_back({static_cast<std::uint32_t>(rows_), find.evidence});
    }
    finds = finds.subspan(walk.finds);
    ++rows_;
  }
}

std::string spell_word(const Word& word, std::span<const std::string> labels) {
  std::string text;
  for (const Hop hop : word) {
    if (hop == 0) break;
    text += text.empty() ? "" : " ";
    text += is_backward(hop) ? "^" : "";
    text += label_of(hop) == labels.size() ? "$class" : spell_label(labels[label_of(hop)]);
  }
  return text;
}

HopGraph::HopGraph(const Graph& graph)
    : labels(graph.labels().begin(), graph.labels().end()), starts(graph.node_count() + 1) {
  const GraphData& data = GraphData::of(graph);
  for_each_edge(data, [&](std::uint32_t source, std::uint32_t target, Arc) {
    ++starts[source + 1];
    ++starts[target + 1];
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  // Filling by head and then once more by tail sorts each row.
  struct Arrival {
    std::uint32_t tail;
    Arc arc;
  };
  LargeVector<Arrival> arrivals(starts.back());
  std::vector<std::uint32_t> next = starts;
  for_each_edge(data, [&](std::uint32_t source, std::uint32_t target, Arc arc) {
    arrivals[next[source]++] = {target, {arc.back, arc.out, arc.probability}};
    arrivals[next[target]++] = {source, arc};
  });
  heads.resize(arrivals.size());
  arcs.resize(arrivals.size());
  next = starts;
  for (std::uint32_t head = 0; head < node_count(); ++head) {
    for (const Arrival& arrival : std::span(arrivals).subspan(starts[head], degree(head))) {
      const std::uint32_t place = next[arrival.tail]++;
      heads[place] = head;
      arcs[place] = arrival.arc;
    }
  }
}

std::uint64_t HopGraph::arcs_two_away(std::uint32_t node) const {
  std::uint64_t count = 0;
  for (const std::uint32_t head : std::span(heads).subspan(starts[node], degree(node))) count += degree(head);
  return count;
}

}  // namespace probpath
