#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/fields.hpp"

namespace probpath {

enum class TableKind : std::uint8_t { graph, pairs, links };

// A file's name and the options after it, as in "friends.dat,label=friend,undirected".
struct TableSpec {
  std::string path;
  bool has_options = false;

  std::string columns;
  std::optional<bool> header;
  std::optional<bool> comments;
  std::optional<Separator> separator;
  std::uint64_t skip = 0;

  std::optional<std::string> label;
  std::optional<double> probability;
  std::optional<double> scale;
  std::optional<std::string> source_type;
  std::optional<std::string> target_type;
  bool undirected = false;
};

// The file's name without the options. A file whose own name holds commas is found too.
std::string table_path(const std::string& table);

// Throws InputError for an option that is wrong, or not for `kind`.
TableSpec parse_table_spec(const std::string& table, TableKind kind);

}  // namespace probpath
