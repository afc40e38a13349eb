#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace probpath {

// Throws InputError if the name of an output promises a well-known format, as ".xlsx" does, other than those that are
// `written` there. `what` is the output, such as "a model".
void check_ending(const std::string& path, std::initializer_list<std::string_view> written, std::string_view what,
                  std::string_view remedy);

// That for a file of a model.
void check_model_ending(const std::string& path);

}  // namespace probpath
