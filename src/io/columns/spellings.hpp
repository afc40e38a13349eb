// When two values of a column are the same, and when they are too alike to be taken as different.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "probpath/graph.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace probpath {

enum class Holds : std::uint8_t {
  ids,         // An end by its name or by `columns=`. Values are the same byte for byte, or different.
  likely_ids,  // An end by its place alone, so it may as well name a group.
  measures,    // Classes or probabilities: 0.5 is 0.50.
  anything,    // 5 is 5.0, but 1.1 and 1.10 may be versions.
};

// Equal for values that are surely the same.
std::string sure_spelling(std::string_view value, Holds holds);
// Equal also for those that may be: they differ in letter case, in blanks, or in how a number is written.
std::string loose_spelling(std::string_view value, Holds holds);

// "", "?", "NA" and their like. Not "none" or "-", which are values in many a column of text.
bool is_unknown_cell(std::string_view text);
inline bool is_unknown_node(std::string_view name) { return is_unknown_cell(name) || name == "None"; }
inline bool is_total(std::string_view name) {
  return is_same_but_for_case(name, "total") || is_same_but_for_case(name, "totals") ||
         is_same_but_for_case(name, "grand total");
}

// For an id that the graph lacks: throws InputError if it has the same number, as 088 or 88.0 for 88.
void refuse_respelled_number(std::string_view id, const std::function<bool(std::string_view)>& is_node,
                             const std::string& file, std::uint64_t line);

// Two names that are more likely one. pandas writes 2 as 2.0 in a column with a gap.
using Twins = std::pair<std::string, std::string>;
std::optional<Twins> find_twin_numbers(std::size_t count, const std::function<std::string_view(std::size_t)>& name,
                                       const std::function<bool(std::size_t, std::string_view)>& has_beside);
std::optional<Twins> find_twin_numbers(const Graph& graph);
std::optional<Twins> find_twins_by_case(std::span<const std::string> names);
void refuse_twins(const std::optional<Twins>& twins, std::string_view things, const std::string& file);
// Whether a table of the graph reads back only with missing=none and names=exact.
bool needs_exact_names(const Graph& graph);

// "'Ann' and 'ann' are two <things>; ...", if two of these names differ by no more than a slip of the hand. Names
// are not compared once they are too many to have been typed.
inline constexpr std::size_t kMostComparedNames = 10'000;
std::optional<std::string> describe_alike(std::span<const std::string> names, std::string_view things);

}  // namespace probpath
