#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/rows/parquet.hpp"
#include "io/text/text_column.hpp"
#include "io/write/output_file.hpp"

namespace probpath {

enum class ResultFormat : std::uint8_t { tsv, csv, npy, svm, parquet };

// By the name's ending, in any letter case; tsv for all others.
ResultFormat result_format(const std::string& path);

// Throws InputError if the file cannot take the format that its name asks for. ResultWriter checks this too.
void check_result_file(const OutputFile& file);

// For rows that mean nothing without their names: throws InputError for a format that leaves them out, and says what
// would be `lost`.
void check_holds_names(const OutputFile& file, std::string_view lost);
// That for --top.
void check_ranking_file(const OutputFile& file);

enum class Digits : std::uint8_t {
  six_decimals,
  six_significant,
  exact,             // The fewest that read back as the same double.
  probability,       // Six decimals, and more near 0 and 1.
  rare_probability,  // Six significant digits, and more near 1.
  interval,          // Three columns: a probability, and the ends of its interval, which are rounded outwards.
};

// A name that an earlier column has gets a number, as in "class.1".
struct ResultColumns {
  std::vector<std::string> texts;  // They come first. .npy and .svm leave them out.
  std::vector<std::string> numbers;
  Digits digits = Digits::six_decimals;  // Of the numbers that `write` prints.
  std::size_t counts = 0;                // Makes `write` print so many of the first numbers of a row without decimals.
  std::vector<std::string> last_texts;   // They follow the numbers, and are the last of RowTexts::columns.
  std::string comment;                   // A line above the header of a table of text.
};

// The text columns of a run of rows, which starts at their row `first`.
struct RowTexts {
  std::vector<const TextColumn*> columns;
  std::size_t first = 0;
};

// Writes a table of results, in the format that the file's name asks for. Nothing is written before the first rows.
//
//   OutputFile file(path);
//   ResultWriter writer(file, {.texts = {"source", "target"}, .numbers = {"probability"}});
//   writer.write({{&batch.sources, &batch.targets}}, probabilities);
//   writer.commit();
class ResultWriter {
 public:
  // There is at least one column of numbers. `rows_written` are in the file already, from an earlier run.
  ResultWriter(OutputFile& file, ResultColumns columns, std::uint64_t rows_written = 0);

  // `numbers` go row by row.
  void write(const RowTexts& texts, std::span<const double> numbers);
  // The same as writing hits / worlds, but faster.
  void write_shares(const RowTexts& texts, std::span<const std::uint32_t> hits, std::uint32_t worlds);
  // Completes the table and commits the file.
  void commit();

 private:
  template <class Cells>
  void write_rows(const RowTexts& texts, const Cells& cells);
  template <class Cells>
  void write_parquet(const RowTexts& texts, const Cells& cells);
  ParquetWriter& parquet();
  std::string header() const;

  OutputFile& file_;
  ResultColumns columns_;
  ResultFormat format_;
  std::uint64_t rows_;
  std::unique_ptr<ParquetWriter> parquet_;
};

}  // namespace probpath
