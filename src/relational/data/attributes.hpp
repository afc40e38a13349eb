// Which attributes the columns make, and which values each has. A model keeps them, and reads later data by them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "classify/model/classes.hpp"
#include "relational/data/contents.hpp"

namespace probpath::relational {

struct Attribute {
  enum class Kind : std::uint8_t {
    single,  // A column: one value a row.
    flags,   // Many columns that are mostly 0: a row has the names of the others.
    words,   // A table of words.
    ends,    // The nodes without rows that one label's edges lead to. Its name is the label, with ^ for backwards.
  };

  std::string name;
  std::string type;
  Kind kind = Kind::single;
  Classes values;  // Names that are not numbers are in byte order.

  bool is_set() const { return kind != Kind::single; }
  // Only for `ends`.
  bool is_backward() const { return name.starts_with('^'); }
  std::string label() const { return name.substr(is_backward() ? 1 : 0); }
  std::uint32_t size() const { return static_cast<std::uint32_t>(values.size()); }
};

struct Schema {
  std::vector<Attribute> attributes;  // By name.
  std::vector<std::uint32_t> targets;
};

// The columns named in `kept` stay attributes of their own.
Schema make_schema(const Contents& contents, const NetworkOptions& options, std::span<const std::string> kept);

// One column's values as they stand, with no bins.
Attribute describe_column(const Contents& contents, const std::string& name);

// Whether a cell among numbers stands for a missing one, as "-" and "inf" do.
bool is_missing_number(std::string_view text);

// The checks below throw InputError for cells that could be read in two ways.

// A column with more texts than this holds names, whose spellings differ as those of ids do.
inline constexpr std::size_t kMostComparedValues = 100;

// Stray quotes, and commas in numbers.
void check_cells(const Table& table);

// Before training: text in a column of numbers, and one value in two spellings.
void check_values(const Contents& contents, const Schema& schema);

// With a trained model: a cell of the column `name` that spells one of the attribute's values another way.
void check_spellings(const Contents& contents, std::string_view name, const Attribute& attribute);

// A value of a multiset, and how often it occurs.
struct Entry {
  std::uint32_t value;
  float weight;

  auto operator<=>(const Entry&) const = default;
};

// Its values ascend, and its weights are above 0.
using Multiset = std::span<const Entry>;

// One attribute's values in one set of data, for each node of its type.
struct Cells {
  static constexpr std::uint32_t kUnknown = 0xFFFFFFFFU;
  static constexpr std::uint32_t kUnseen = kUnknown - 1;  // Known, but not among the attribute's values.

  NodeRange nodes;
  std::vector<std::uint32_t> codes;  // Only for a single value.
  std::vector<std::size_t> starts;   // Only for sets.
  std::vector<Entry> entries;

  std::uint32_t code(std::uint32_t node) const { return codes[node - nodes.begin]; }
  std::uint32_t& code(std::uint32_t node) { return codes[node - nodes.begin]; }
  Multiset set(std::uint32_t node) const {
    const std::size_t at = node - nodes.begin;
    return Multiset(entries).subspan(starts[at], starts[at + 1] - starts[at]);
  }
};

// One for each attribute. Throws InputError if one that is not a target has no column, or two tables disagree.
std::vector<Cells> encode(const Contents& contents, const Schema& schema);

}  // namespace probpath::relational
