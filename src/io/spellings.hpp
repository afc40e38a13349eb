// When two values of a column are the same, and when they are too alike to be taken as different.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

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
// For a node with such a name, which joins all the rows that lack an end.
std::string describe_unknown_node(std::string_view name);

// "'Ann' and 'ann' are two <things>; ...", if two of these names differ by no more than a slip of the hand. Names
// are not compared once they are too many to have been typed.
inline constexpr std::size_t kMostComparedNames = 10'000;
std::optional<std::string> describe_alike(std::span<const std::string> names, std::string_view things);

// In lower case, for the common Latin, Greek and Cyrillic letters.
std::string fold_case(std::string_view text);

}  // namespace probpath
