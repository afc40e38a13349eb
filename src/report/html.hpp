// The pieces that a report is made of. Only `escape` and `name` take a user's text; the others take markup.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace probpath::html {

// Made `visible`, and safe between tags and in a quoted attribute.
std::string escape(std::string_view text);

// Escaped, and kept apart from the text around it. A very long one is cut, and shown whole when pointed at.
std::string name(std::string_view text);

// A dash for NaN.
std::string number(double value, int decimals = 3);
// The same, with more decimals where three would round it to 0 or 1.
std::string probability(double value);

std::string row_head(std::string_view content);
std::string cell(std::string_view content, std::string_view css_class = {});
// Blue for a strength up to 1, and orange for one down to -1.
std::string shaded_cell(std::string_view content, double strength, std::string_view css_class = {});
// Filled to a share of its width.
std::string bar(double share);

std::string column_heads(std::span<const std::string> contents);
// Of users' names, which are turned on their side if they would make the table too wide.
std::string name_heads(std::span<const std::string> names);

std::string row(std::string_view cells);
std::string table(std::string_view id, std::string_view head_rows, std::string_view rows,
                  std::string_view css_class = {});
// The look of a table that has a column for each class.
std::string_view grid_class(std::size_t columns);
std::string section(std::string_view title, std::string_view caption, std::string_view content);

// A whole document, which tells the browser to run no script and to fetch nothing.
std::string page(std::string_view title, std::string_view body);

}  // namespace probpath::html
