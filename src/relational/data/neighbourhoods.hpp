#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "relational/data/contents.hpp"

namespace probpath::relational {

struct Neighbour {
  std::uint32_t node;
  float weight;  // The probability of a walk to it.

  bool operator==(const Neighbour&) const = default;
};

// For each row of one type, the other nodes that a pattern's walks reach, ascending.
struct Neighbourhood {
  std::uint32_t first = 0;
  std::vector<std::size_t> starts;
  std::vector<Neighbour> members;

  std::span<const Neighbour> of(std::uint32_t node) const {
    return std::span(members).subspan(starts[node - first], starts[node - first + 1] - starts[node - first]);
  }
  bool operator==(const Neighbourhood&) const = default;
};

// Finds each neighbourhood once. The contents must outlive it.
class Neighbourhoods {
 public:
  Neighbourhoods(const Contents& contents, std::uint32_t worlds, std::uint64_t seed, Execution execution);

  // The empty pattern reaches the row itself. Throws InputError for a label that the graph lacks, and LimitError.
  const Neighbourhood& get(const std::string& pattern, const std::string& type);
  // Lets patterns name these labels, which no edge has. Their other labels still lead somewhere.
  void allow_labels(std::span<const std::string> labels);

 private:
  Neighbourhood reach(const std::string& pattern, const std::string& type);
  void weigh(const Pattern& pattern, Neighbourhood& neighbourhood) const;

  const Contents& contents_;
  Graph graph_;  // That of the contents, perhaps with more labels.
  QueryOptions query_;
  Execution execution_;
  std::size_t members_ = 0;
  std::map<std::pair<std::string, std::string>, Neighbourhood> found_;
};

}  // namespace probpath::relational
