// Parquet files, through Apache Arrow's pyarrow in a process of its own. Nothing links Arrow, whose C++ libraries are
// large and differ in each release, so one build works with any pyarrow, or with none until it meets such a file.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "io/columns/table_spec.hpp"
#include "io/text/rows.hpp"
#include "probpath/output.hpp"
#include "probpath/results.hpp"

namespace probpath {

// The Python to run, unless the environment's PROBPATH_PARQUET_PYTHON names one. Call it before any thread starts.
void set_parquet_python(std::string program);

// These throw InputError, which says how to get pyarrow if that is missing.
std::shared_ptr<Rows> open_parquet(TableSpec& spec);  // Adds what the file states to `spec`.
void check_parquet_output(const OutputFile& file);

class ParquetWorker;

// Each run of rows is `start_rows`, and then `add` for each column in turn.
class ParquetWriter {
 public:
  // Each column has a name and a type: "string", "double" or "int64". With `has_exact_names`, the file states the
  // table options missing=none and names=exact.
  ParquetWriter(OutputFile& file, const std::vector<std::pair<std::string, std::string>>& columns,
                bool has_exact_names);
  ~ParquetWriter();

  void start_rows(std::size_t count);
  void add(const TextColumn& texts, std::size_t first);
  void add(std::span<const double> numbers);
  // The caller then commits the file.
  void finish();

 private:
  std::unique_ptr<ParquetWorker> worker_;
  std::size_t rows_ = 0;
};

}  // namespace probpath
