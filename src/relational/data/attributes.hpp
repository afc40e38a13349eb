// Which attributes the columns make, and which values each has. A model keeps them, and reads later data by them.
#pragma once

#include <cstdint>
#include <optional>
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

}  // namespace probpath::relational
