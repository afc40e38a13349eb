#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "probpath/classifier.hpp"
#include "probpath/graph.hpp"

namespace probpath {

struct Classes {
  std::vector<std::string> names;
  std::vector<double> values;  // Ascending. Empty unless all are numbers.
  std::vector<double> cuts;    // For bins: the highest number in each but the last.

  std::size_t size() const { return names.size(); }
  bool numeric() const { return !values.empty(); }
  bool binned() const { return !cuts.empty(); }
  double expected_value(std::span<const double> probabilities) const;
  // The class that a user means: where they are numbers, "4.0" finds "4".
  std::optional<std::uint32_t> find(std::string_view name) const;
};

template <class T>
bool ascends(const std::vector<T>& values) {
  return std::ranges::adjacent_find(values, std::greater_equal{}) == values.end();
}

template <class T>
void sort_unique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

// Warns that `what` is true of `count` of `total` links. Says nothing if `count` is 0.
void warn_of_links(const Execution& execution, std::size_t count, std::size_t total, std::string_view what);

// Throws InputError unless there are links, and they keep the rules that `Links` states.
void check_links(const Links& links);

// Throws InputError if many links all lack ends, or all lack a class, that the model knows.
void check_some_known(const Links& links, bool some_have_ends, bool some_have_class);

// The classes of `links`, or at most `bins` bins of them. Throws InputError if that leaves fewer than two.
Classes make_classes(const Links& links, std::uint32_t bins);

// The place in `classes` of each class of `links`. Unknown classes get the numbers from `classes.size()` up.
std::vector<std::uint32_t> match_classes(const Classes& classes, const Links& links);

// Throws InputError if the rule needs numbers and the classes are not.
void check_rule(Optimize rule, const Classes& classes);

// Ties go to the first class.
std::uint32_t choose_class(Optimize rule, std::span<const double> probabilities, std::span<const double> priors);

// A training link, between nodes of the model's graph. Nodes and classes are numbered by name, so a sorted list of
// these is the same whatever the order of the file. Every function that takes a list wants it sorted. An
// undirected link is listed both ways.
struct Observation {
  std::uint32_t source = 0;
  std::uint32_t target = 0;
  std::uint32_t class_index = 0;
  float level = 0;  // Only if the spec has quantiles: see levels.hpp.

  Pair pair() const { return {NodeId{source}, NodeId{target}}; }
  Observation reversed() const { return {target, source, class_index, level}; }
  auto operator<=>(const Observation&) const = default;
};

}  // namespace probpath
