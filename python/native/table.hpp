// A file or a frame, as the library's reader takes it. Nothing here holds a Python object, so a job may own it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/columns/table_spec.hpp"
#include "io/rows/arrow_rows.hpp"

namespace probpath::python {

struct Table {
  std::string path;  // With its options. For a frame, the options alone.
  std::optional<ArrowTable> frame;
  std::vector<std::pair<std::size_t, std::string>> chosen;  // See TableSpec.

  // A frame can be read once.
  TableSpec spec(TableKind kind) const;
};

}  // namespace probpath::python
