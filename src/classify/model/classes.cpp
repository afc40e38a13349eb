#include "classify/model/classes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "probpath/error.hpp"
#include "support/execution.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

// Each cut falls in the gap between two values that is nearest to its share of the links.
std::vector<double> equal_count_cuts(const Links& links, std::uint32_t bins) {
  std::vector<double> at_most(links.classes.size());
  for (const Link& link : links.rows) ++at_most[link.class_index];
  std::partial_sum(at_most.begin(), at_most.end(), at_most.begin());
  const double total = at_most.back();

  std::vector<double> cuts;
  double below = 0;
  for (std::uint32_t bin = 0; bin + 1 < bins; ++bin) {
    // Ties can overfill a bin, so each cut divides the remaining links evenly among the remaining bins.
    const double wanted = below + (total - below) / (bins - bin);
    auto gap = std::ranges::lower_bound(at_most, wanted);
    const bool may_step_back = gap != at_most.begin() && gap[-1] > below;
    if (may_step_back && (*gap == total || wanted - gap[-1] < *gap - wanted)) --gap;
    if (*gap == total) break;
    below = *gap;
    cuts.push_back(links.class_values[static_cast<std::size_t>(gap - at_most.begin())]);
  }
  return cuts;
}

Classes make_bins(const Links& links, std::uint32_t bins) {
  if (links.class_values.empty()) {
    throw InputError({.file = links.file,
                      .cause = "only numbers can be sorted into bins, and not all the classes are numbers",
                      .remedy = "leave out `bins`, or name the columns with columns="});
  }
  Classes classes{.cuts = equal_count_cuts(links, bins)};
  for (std::size_t bin = 1; bin <= classes.cuts.size() + 1; ++bin) {
    classes.names.push_back(std::to_string(bin));
    classes.values.push_back(static_cast<double>(bin));
  }
  return classes;
}

[[noreturn]] void refuse_text_classes(const Links& links) {
  const auto odd =
      std::ranges::find_if(links.rows, [&](const Link& link) { return !parse_number(links.class_of(link)); });
  if (odd == links.rows.end()) {
    throw InputError({.cause = "the model's classes are numbers, and these links' have no values",
                      .remedy = "fill in Links::class_values"});
  }
  throw InputError(
      {.file = links.file,
       .line = odd->line,
       .cause = fmt::format("the class {} is not a number, as the model's are", quote(links.class_of(*odd))),
       .remedy = "correct it, or name the columns with columns="});
}

}  // namespace

double Classes::expected_value(std::span<const double> probabilities) const {
  return std::inner_product(values.begin(), values.end(), probabilities.begin(), 0.0);
}

std::optional<std::uint32_t> Classes::find(std::string_view name) const {
  const double value = number_or_nan(name);
  for (std::uint32_t own = 0; own < size(); ++own) {
    if (names[own] == name || (numeric() && values[own] == value)) return own;
  }
  return std::nullopt;
}

void warn_of_links(const Execution& execution, std::size_t count, std::size_t total, std::string_view what) {
  if (count != 0)
    send_note(execution, fmt::format("warning: in {} of {}, {}", with_commas(count), counted(total, "link"), what));
}

void check_links(const Links& links) {
  const auto require = [&](bool holds, const char* cause, const char* remedy) {
    if (!holds) throw InputError({.file = links.file, .cause = cause, .remedy = remedy});
  };
  const auto blank = [](const std::string& text) { return text.empty(); };
  const auto finite = [](double value) { return std::isfinite(value); };
  const auto in_range = [&](const Link& link) {
    return std::max(link.source, link.target) < links.names.size() && link.class_index < links.classes.size();
  };
  require(!links.rows.empty(), "there are no links", "give rows of source, target and class");
  require(std::ranges::all_of(links.rows, in_range), "a link's node or class is out of range",
          "use places in Links::names and Links::classes");
  require(std::ranges::none_of(links.names, blank) && std::ranges::none_of(links.classes, blank),
          "a node or class has an empty name", "give it one");
  require(
      links.class_values.empty() ? ascends(links.classes)
                                 : links.class_values.size() == links.classes.size() &&
                                       std::ranges::all_of(links.class_values, finite) && ascends(links.class_values),
      "the classes are not distinct and in order", "sort them by name, or give each a finite value and sort by that");
}

void check_some_known(const Links& links, bool some_have_ends, bool some_have_class) {
  // With fewer rows, that none is known may be chance.
  constexpr std::size_t kRowsToSuspect = 10;
  if (links.rows.size() < kRowsToSuspect || (some_have_ends && some_have_class)) return;
  throw InputError({.file = links.file,
                    .cause = fmt::format("none of the {} has {} that the model knows",
                                         counted(links.rows.size(), "link"), some_have_ends ? "a class" : "two ends"),
                    .remedy = "the columns are probably wrong: name them, as in FILE,columns=target:source:class"});
}

Classes make_classes(const Links& links, std::uint32_t bins) {
  Classes classes = bins == 0 ? Classes{.names = links.classes, .values = links.class_values} : make_bins(links, bins);
  if (classes.size() < 2) {
    throw InputError({.file = links.file,
                      .cause = "all the links fall in one class, so there are none to tell apart",
                      .remedy = "give links of two or more classes, or name the columns with columns=; to learn which "
                                "pairs are linked, use train `rank`"});
  }
  return classes;
}

std::vector<std::uint32_t> match_classes(const Classes& classes, const Links& links) {
  if (classes.numeric() && links.class_values.empty()) refuse_text_classes(links);
  const auto place = [&](std::size_t index) {
    if (!classes.numeric()) return std::ranges::find(classes.names, links.classes[index]) - classes.names.begin();
    const double value = links.class_values[index];
    if (classes.binned()) return std::ranges::lower_bound(classes.cuts, value) - classes.cuts.begin();
    return std::ranges::find(classes.values, value) - classes.values.begin();
  };
  std::vector<std::uint32_t> places;
  auto next_unseen = static_cast<std::uint32_t>(classes.size());
  for (std::size_t index = 0; index < links.classes.size(); ++index) {
    const auto found = static_cast<std::uint32_t>(place(index));
    places.push_back(found < classes.size() ? found : next_unseen++);
  }
  return places;
}

void check_rule(Optimize rule, const Classes& classes) {
  if (rule == Optimize::accuracy || classes.numeric()) return;
  throw InputError({.cause = "mae and macro_mae need classes that are all numbers, and these are not",
                    .remedy = "use `optimize=accuracy`"});
}

std::uint32_t choose_class(Optimize rule, std::span<const double> probabilities, std::span<const double> priors) {
  if (rule == Optimize::accuracy) {
    return static_cast<std::uint32_t>(std::ranges::max_element(probabilities) - probabilities.begin());
  }
  const auto weight = [&](std::size_t own) { return probabilities[own] / (rule == Optimize::mae ? 1 : priors[own]); };
  double total = 0;
  for (std::size_t own = 0; own < probabilities.size(); ++own) total += weight(own);
  std::uint32_t median = 0;
  double passed = weight(0);
  while (passed < total / 2) passed += weight(++median);
  return median;
}

}  // namespace probpath
