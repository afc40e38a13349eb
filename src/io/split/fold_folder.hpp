// A folder holds the folds of one split. A hidden file lists them, so that the next split removes nothing else.
#pragma once

#include <deque>
#include <filesystem>
#include <string>

#include "probpath/output.hpp"

namespace probpath {

// Commits the files, which are in `folder`, and removes the other folds of the split before. Throws InputError, with
// nothing changed, if that would touch `input` or leave files that pass for folds.
void replace_folds(const std::filesystem::path& folder, std::deque<OutputFile>& files, const std::string& input);

}  // namespace probpath
