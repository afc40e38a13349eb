#pragma once

#include <string>
#include <string_view>

namespace probpath {

// A user's text as well-formed UTF-8 that cannot steer a terminal or reorder the text around it. Control characters,
// those that change the direction of writing, and bytes that are not UTF-8 become codes, such as \x1b and \u202e.
std::string visible(std::string_view text);

// The first `count` characters of UTF-8 text.
std::string_view first_characters(std::string_view text, std::size_t count);

}  // namespace probpath
