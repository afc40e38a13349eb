// Refuses an output before the work starts, if its name promises another format or it would replace an input.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "io/rows/parquet.hpp"
#include "probpath/output.hpp"
#include "probpath/tables.hpp"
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

// Of the well-known formats, only those that are `written` pass.
void check_ending(const OutputFile& file, std::initializer_list<std::string_view> written, std::string_view what,
                  std::string_view remedy) {
  const std::string ending = file.ending();
  if (std::ranges::count(kCompressed, ending) != 0) {
    throw InputError({.file = file.path(),
                      .cause = "outputs are not compressed",
                      .remedy = fmt::format("leave out {}, and compress the file afterwards", ending)});
  }
  if (std::ranges::count(kFormats, ending) == 0 || std::ranges::count(written, ending) != 0) return;
  throw InputError({.file = file.path(),
                    .cause = fmt::format("{} cannot be written as {}", what, ending),
                    .remedy = std::string(remedy)});
}

void check_table(const OutputFile& file, bool needs_names) {
  const auto refuse = [&](const char* cause, const char* remedy) {
    throw InputError({.file = file.path(), .cause = cause, .remedy = remedy});
  };
  check_ending(file, {".csv", ".tsv", ".parquet", ".npy", ".svm"}, "a table", "use .csv, .tsv or .parquet");
  if (needs_names && (file.ending() == ".npy" || file.ending() == ".svm"))
    refuse("this format holds numbers only, so it would not say what each belongs to", "use .csv or .tsv");
  if (file.ending() == ".npy" && file.draft_path().empty())
    refuse(".npy cannot go to a pipe or device", "name a plain file");
  if (file.ending() == ".parquet") check_parquet_output(file);
}

void check_content(const OutputFile& file) {
  switch (file.content()) {
    case Content::any:
      return;
    case Content::table:
    case Content::named_table:
    case Content::graph:
      if (file.content() != Content::graph || file.ending() != ".pack")
        check_table(file, file.content() != Content::table);
      return;
    case Content::packed_graph:
      return check_ending(file, {".pack"}, "a packed graph", "name a .pack file");
    case Content::model:
      return check_ending(file, {}, "a model", "give the name another ending, such as .model");
    case Content::text:
      return check_ending(file, {}, "this text", "name a .txt file");
    case Content::text_or_drawing:
      return check_ending(file, {".dot", ".gv"}, "this text",
                          "name a .txt file, or a .dot file that Graphviz can draw: dot -Tsvg FILE.dot");
    case Content::report:
      if (file.ending() == ".html" || file.ending() == ".htm") return;
      throw InputError({.file = file.path(),
                        .cause = "a report is a web page",
                        .remedy = "give `report` a name that ends in .html"});
  }
}

}  // namespace

OutputFile::OutputFile(std::string path, OutputOptions options) : OutputFile(std::move(path)) {
  options_ = std::move(options);
  for (const std::string& table : options_.inputs) {
    const std::string input = table_path(table);
    std::error_code error;
    if (!std::filesystem::is_regular_file(path_, error) ||
        !std::filesystem::equivalent(path_, input == "-" ? "/dev/stdin" : input, error))
      continue;
    throw InputError(
        {.file = path_,
         .cause = "the output would replace an input",
         .remedy = fmt::format("give `{}` another name", content() == Content::report ? "report" : "output")});
  }
  check_content(*this);
}

std::string OutputFile::ending() const { return lower_case(std::filesystem::path(path_).extension().string()); }

}  // namespace probpath
