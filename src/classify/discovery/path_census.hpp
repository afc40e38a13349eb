// Lists the short simple paths between pairs by the labels that they spell, for pattern discovery.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "probpath/graph.hpp"
#include "support/memory.hpp"

namespace probpath {

// One edge of a path: 1 + 2 * its label's number, and 1 more if it is directed and crossed backwards. 0 is no edge.
using Hop = std::uint32_t;
constexpr Hop hop_of(std::uint32_t label, bool backward) { return 1 + 2 * label + (backward ? 1 : 0); }
constexpr std::uint32_t label_of(Hop hop) { return (hop - 1) / 2; }
constexpr bool is_backward(Hop hop) { return hop % 2 == 0; }

// Up to three hops, since the engine answers such patterns without a depth-first search. Unused places come last.
using Word = std::array<Hop, 3>;

// As a pattern. The label number just past `labels` is spelled `$class`.
std::string spell_word(const Word& word, std::span<const std::string> labels);

// The arcs of all labels in both directions, without self-loops, by tail and head.
struct HopGraph {
  struct Arc {
    Hop out;
    Hop back;  // The same edge, crossed from the head.
    float probability;
  };

  explicit HopGraph(const Graph& graph);

  std::size_t node_count() const { return starts.size() - 1; }
  std::uint32_t degree(std::uint32_t node) const { return starts[node + 1] - starts[node]; }
  std::uint64_t arcs_two_away(std::uint32_t node) const;

  std::vector<std::string> labels;
  std::vector<std::uint32_t> starts;
  LargeVector<std::uint32_t> heads;  // Apart from the rest, since most arcs are only tested for their heads.
  LargeVector<Arc> arcs;
};

struct Occurrence {
  std::uint32_t row = 0;  // The pair's place among all that were listed.
  float evidence = 0;     // The sum of -log(1 - p) over the word's paths.
};

class PathCensus {
 public:
  // `pairs` is how many will be offered in all. Looking at an arc or finding a path costs one step, and keeping a
  // occurrence costs ten, so the memory is at most about two bytes a step. Each word takes some 200 bytes more, and
  // their number can be the cube of the labels', so `max_words` limits them.
  PathCensus(std::uint64_t steps, std::size_t pairs, std::size_t max_words = 500'000);
  ~PathCensus();

  // Lists pairs until the steps or the words run out. Every graph must have the same labels, and lack the links of its
  // pairs. The first call decides whether the steps afford paths of three edges, or only two.
  void add(const HopGraph& graph, std::span<const Pair> pairs);
  // The same for each list of pairs, in the graph of that number. It gets `together` graphs ready at a time.
  void add_parts(std::span<const std::span<const Pair>> pairs, std::size_t together,
                 const std::function<Graph(std::size_t)>& graph_of);
  bool is_full() const { return steps_left_ == 0 || occurrences_.size() >= max_words_; }

  // How many pairs were listed: the first that were offered.
  std::size_t rows() const { return rows_; }
  std::uint64_t steps_left() const { return steps_left_; }
  int longest() const { return three_edges_ ? 3 : 2; }
  std::span<const std::string> labels() const { return labels_; }
  // Each list is in the order of the rows.
  const std::map<Word, std::vector<Occurrence>>& occurrences() const { return occurrences_; }

 private:
  struct Chunk;
  class Walker;

  void record_chunk(const Chunk& chunk);

  std::uint64_t steps_left_;
  std::uint64_t steps_taken_ = 0;
  std::size_t pairs_;
  std::size_t max_words_;
  std::size_t rows_ = 0;
  bool three_edges_ = false;
  std::vector<std::string> labels_;
  std::map<Word, std::vector<Occurrence>> occurrences_;
  std::vector<Walker> walkers_;  // One a thread.
};

}  // namespace probpath
