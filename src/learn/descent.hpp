#pragma once

#include "learn/task.hpp"

namespace probpath {

// Throws InputError for an option that no task can use.
void check_options(const LearnOptions& options, bool has_validation);

// Runs the epochs. The options are checked, and their connections are in the task's graph.
Learned<Graph> descend(Task task, const LearnOptions& options, const Execution& execution);

}  // namespace probpath
