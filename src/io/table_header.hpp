#pragma once

#include <cstddef>

#include "io/table_sample.hpp"

namespace probpath {

struct TableHeader {
  const SampleRow* row = nullptr;  // Null if there is none.
  SampleRows data;                 // The rows below it.
  bool is_doubtful = false;        // There seems to be none, but the first row could be one of unknown names.
};

// Finds the header, which may stand below a title or in a comment. Throws InputError where the file leaves it open.
TableHeader find_header(const TableSample& sample, const TableContext& context);

}  // namespace probpath
