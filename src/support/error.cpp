#include "probpath/error.hpp"

namespace probpath {
namespace {

std::string describe(const Problem& problem) {
  std::string text = problem.file;
  if (problem.line != 0) text += (text.empty() ? "line " : ":") + std::to_string(problem.line);
  if (!text.empty()) text += ": ";
  text += problem.cause;
  if (!problem.remedy.empty()) text += "; " + problem.remedy;
  return text;
}

}  // namespace

InputError::InputError(const Problem& problem) : Error(describe(problem)) {}

}  // namespace probpath
