#pragma once

#include <cstddef>
#include <utility>

#include "probpath/query.hpp"
#include "probpath/tables.hpp"

namespace probpath {

// For a table that is read as part of a job: it has the job's memory, and its notes go to the same place.
inline ReadOptions reading_within(const Execution& execution, Layout layout = {}, std::size_t max_classes = 0) {
  return {.layout = std::move(layout),
          .memory = execution.memory,
          .max_classes = max_classes,
          .on_note = execution.on_note};
}

}  // namespace probpath
