#pragma once

#include <string>

#include "bindings.hpp"
#include "io/rows/arrow_rows.hpp"

namespace probpath::python {

// Takes over the stream that a frame's `__arrow_c_stream__` gave. `name` is the frame's, for messages.
ArrowTable take_stream(const nb::capsule& capsule, const std::string& name);

}  // namespace probpath::python
