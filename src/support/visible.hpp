#pragma once

#include <string>
#include <string_view>

namespace probpath {

// A user's text as well-formed UTF-8 that cannot steer a terminal or reorder the text around it. Control characters,
// those that change the direction of writing, and bytes that are not UTF-8 become codes, such as \x1b and \u202e.
std::string visible(std::string_view text);

// The first `count` characters of UTF-8 text.
std::string_view first_characters(std::string_view text, std::size_t count);

// One line of a quoted Graphviz label, cut short. Graphviz reads escapes such as \N and entities such as &lt; even in
// quotes, and refuses very long strings.
std::string dot_line(std::string_view text);

}  // namespace probpath
