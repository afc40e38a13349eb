// Each of these throws InputError for cells that could be read in two ways.
#pragma once

#include "relational/data/attributes.hpp"
#include "relational/data/contents.hpp"

namespace probpath::relational {

// A column with more texts than this holds names, whose spellings differ as those of ids do.
inline constexpr std::size_t kMostComparedValues = 100;

// Stray quotes, and commas in numbers.
void check_cells(const Table& table);

// Before training: text in a column of numbers, and one value in two spellings.
void check_values(const Contents& contents, const Schema& schema);

// With a trained model: a cell of the column `name` that spells one of the attribute's values another way.
void check_spellings(const Contents& contents, std::string_view name, const Attribute& attribute);

}  // namespace probpath::relational
