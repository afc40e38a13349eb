// What a file says of itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/columns/table_context.hpp"
#include "io/text/line_reader.hpp"

namespace probpath {

// Throws InputError if a file that starts so is of a known format that is no table.
void refuse_other_format(std::string_view start, const std::string& file);

struct Statements {
  std::optional<std::uint64_t> rows;
  std::string comments;  // Lines that say the same of any part of the rows.
};

// These add to the table's options what KONECT, SNAP, MatrixMarket, N-Triples and probpath state in their first lines,
// and STRING in its header. They throw InputError for an option that says otherwise.
Statements obey_first_lines(Lines lines, TableContext& context);
void obey_header(const std::vector<std::string>& names, TableContext& context);
void obey_undirected(std::uint64_t line, TableContext& context);

}  // namespace probpath
