#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "probpath/classifier.hpp"

namespace probpath {

struct Classes {
  std::vector<std::string> names;
  std::vector<double> values;  // Ascending. Empty unless all are numbers.
  std::vector<double> cuts;    // For bins: the highest number in each but the last.

  std::size_t size() const { return names.size(); }
  bool numeric() const { return !values.empty(); }
  bool binned() const { return !cuts.empty(); }
  double expected_value(std::span<const double> probabilities) const;
};

// Throws InputError unless there are links, and they keep the rules that `Links` states.
void check_links(const Links& links);

// Throws InputError if many links all lack ends, or all lack a class, that the model knows.
void check_some_known(const Links& links, bool some_have_ends, bool some_have_class);

// Those of `links`, or as many as `bins` bins of them. Throws InputError if that leaves fewer than two.
Classes make_classes(const Links& links, std::uint32_t bins);

// The place in `classes` of each class of `links`. Those that have none are numbered on from `classes.size()`.
std::vector<std::uint32_t> match_classes(const Classes& classes, const Links& links);

// Throws InputError if the rule needs numbers and the classes are not.
void check_rule(Optimize rule, const Classes& classes);

// Ties go to the first class.
std::uint32_t choose_class(Optimize rule, std::span<const double> probabilities, std::span<const double> priors);

}  // namespace probpath
