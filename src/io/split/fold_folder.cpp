#include "io/split/fold_folder.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <fstream>
#include <set>
#include <vector>

#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

namespace fs = std::filesystem;

constexpr const char* kListName = ".probpath-folds";

// With its size, so that a file which was changed since is not taken for a fold.
std::string list_entry(const fs::path& path, std::uintmax_t size) {
  return fmt::format("{}\t{}", path.filename().string(), size);
}

// Whether it is a table named "train-X" beside "test-X", or the other way round.
bool passes_for_fold(const fs::path& path) {
  const std::string name = path.filename();
  if (path.extension() != ".tsv" && path.extension() != ".csv" && path.extension() != ".txt") return false;
  if (!name.starts_with("train-") && !name.starts_with("test-")) return false;
  const std::string partner = (name.starts_with("test-") ? "train" : "test") + name.substr(name.find('-'));
  std::error_code error;
  return fs::exists(path.parent_path() / partner, error);
}

std::vector<fs::path> stale_folds(const fs::path& folder, const std::deque<OutputFile>& files) {
  std::set<std::string> listed;
  std::ifstream list(folder / kListName);
  for (std::string line; std::getline(list, line);) listed.insert(line);
  std::error_code error;
  std::set<fs::path> others(fs::directory_iterator(folder, error), {});
  for (const OutputFile& file : files) others.erase(file.path());

  std::vector<fs::path> stale;
  for (const fs::path& path : others) {
    if (listed.contains(list_entry(path, fs::file_size(path, error)))) stale.push_back(path);
  }
  for (const fs::path& path : stale) others.erase(path);
  for (const fs::path& path : others) {
    if (!passes_for_fold(path)) continue;
    throw InputError({.file = folder,
                      .cause = fmt::format("it holds {}, which would pass for a fold of this split",
                                           quote(path.filename().string())),
                      .remedy = "remove such files, or give `folder` another folder"});
  }
  return stale;
}

}  // namespace

void replace_folds(const fs::path& folder, std::deque<OutputFile>& files, const std::string& input) {
  std::error_code error;
  const auto spare_input = [&](const fs::path& path) {
    if (input == "-" || !fs::equivalent(path, input, error)) return;
    throw InputError(
        {.file = path, .cause = "the output would replace an input", .remedy = "give `folder` another name"});
  };
  for (const OutputFile& file : files) spare_input(file.path());
  const std::vector<fs::path> stale = stale_folds(folder, files);
  for (const fs::path& path : stale) spare_input(path);

  OutputFile list(folder / kListName);
  for (const OutputFile& file : files) list.write(list_entry(file.path(), file.size()) + '\n');
  // A run that is cut short leaves them listed.
  for (const fs::path& path : stale) list.write(list_entry(path, fs::file_size(path, error)) + '\n');
  list.commit();
  for (OutputFile& file : files) file.commit();
  for (const fs::path& path : stale) {
    if (fs::remove(path, error); error)
      throw Error(fmt::format("{}: cannot remove this earlier fold: {}", path.string(), error.message()));
  }
}

}  // namespace probpath
