// Lists the short simple paths between pairs by the labels that they spell, for pattern discovery.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "classify/discovery/hops.hpp"
#include "probpath/graph.hpp"

namespace probpath {

struct Sighting {
  std::uint32_t row = 0;  // The pair's place among all that were listed.
  float evidence = 0;     // The sum of -log(1 - p) over the word's paths.
};

class PathCensus {
 public:
  // `pairs` is how many will be offered in all. A step is an arc looked at or a path found, and to keep a sighting
  // takes ten, so no more bytes are held than about twice the steps. A word takes some 200 more, and there can be as
  // many as the cube of the labels, so words have a limit of their own.
  PathCensus(std::uint64_t steps, std::size_t pairs, std::size_t max_words = 500'000);
  ~PathCensus();

  // Lists pairs until the steps or the words run out. Every graph must have the same labels, and lack the links of its
  // pairs. The first call decides whether the steps afford paths of three edges, or only two.
  void add(const HopGraph& graph, std::span<const Pair> pairs);
  // The same for each list of pairs, in the graph of that number. It gets `together` graphs ready at a time.
  void add_parts(std::span<const std::span<const Pair>> pairs, std::size_t together,
                 const std::function<Graph(std::size_t)>& graph_of);
  bool is_full() const { return steps_left_ == 0 || sightings_.size() >= max_words_; }

  // How many pairs were listed: the first that were offered.
  std::size_t rows() const { return rows_; }
  std::uint64_t steps_left() const { return steps_left_; }
  int longest() const { return three_edges_ ? 3 : 2; }
  std::span<const std::string> labels() const { return labels_; }
  // Each list is in the order of the rows.
  const std::map<Word, std::vector<Sighting>>& sightings() const { return sightings_; }

 private:
  struct Stretch;
  class Walker;

  void book(const Stretch& stretch);

  std::uint64_t steps_left_;
  std::uint64_t steps_taken_ = 0;
  std::size_t pairs_;
  std::size_t max_words_;
  std::size_t rows_ = 0;
  bool three_edges_ = false;
  std::vector<std::string> labels_;
  std::map<Word, std::vector<Sighting>> sightings_;
  std::vector<Walker> walkers_;  // One a thread.
};

}  // namespace probpath
