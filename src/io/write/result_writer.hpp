#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/rows/parquet.hpp"
#include "probpath/output.hpp"
#include "probpath/results.hpp"

namespace probpath {

enum class ResultFormat : std::uint8_t { tsv, csv, npy, svm, parquet };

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
  void write(const Results& rows);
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
