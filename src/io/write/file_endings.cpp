#include "io/write/file_endings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

constexpr auto kCompressed = std::to_array<std::string_view>({".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".7z"});

constexpr auto kFormats = std::to_array<std::string_view>(
    {".csv",    ".tsv", ".npy",    ".svm",   ".pack",  ".parquet", ".pq",     ".feather", ".arrow", ".orc", ".avro",
     ".xlsx",   ".xls", ".ods",    ".json",  ".jsonl", ".xml",     ".ndjson", ".yaml",    ".yml",   ".npz", ".h5",
     ".hdf5",   ".mat", ".rds",    ".rdata", ".dta",   ".sav",     ".arff",   ".mtx",     ".db",    ".tar", ".sqlite",
     ".duckdb", ".pkl", ".pickle", ".onnx",  ".gml",   ".graphml", ".gexf",   ".nt",      ".ttl",   ".dot", ".gv",
     ".html",   ".htm", ".svg",    ".png",   ".jpg",   ".jpeg",    ".pdf",    ".docx"});

}  // namespace

void check_ending(const std::string& path, std::initializer_list<std::string_view> written, std::string_view what,
                  std::string_view remedy) {
  const std::string ending = lower_case(std::filesystem::path(path).extension().string());
  if (std::ranges::count(kCompressed, ending) != 0) {
    throw InputError({.file = path,
                      .cause = "outputs are not compressed",
                      .remedy = fmt::format("leave out {}, and compress the file afterwards", ending)});
  }
  if (std::ranges::count(kFormats, ending) == 0 || std::ranges::count(written, ending) != 0) return;
  throw InputError(
      {.file = path, .cause = fmt::format("{} cannot be written as {}", what, ending), .remedy = std::string(remedy)});
}

void check_model_ending(const std::string& path) {
  check_ending(path, {}, "a model", "give the name another ending, such as .model");
}

}  // namespace probpath
