#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>

#include "io/rows/formats.hpp"
#include "io/rows/text_shape.hpp"
#include "io/text/rows.hpp"

namespace probpath {

// A table with no rows of data.
class EmptyTable : public InputError {
 public:
  using InputError::InputError;
};

// The rows of a text file, without its comments, empty rows and repeats of its header.
class TextRows : public Rows {
 public:
  // Adds what the file states to the context's options.
  explicit TextRows(TableContext& context);

  bool next() override;
  double share_read() const override { return lines_.share_read(); }

  const TextShape& shape() const { return shape_; }
  // The lines down to the header, but for those that `skip=` leaves out and that state nothing.
  const std::string& heading() const { return heading_; }
  std::uint64_t repeated_headers() const { return repeated_headers_; }

 private:
  bool is_comment();
  bool repeats_header() const;
  void check_end() const;
  [[noreturn]] void fail_on_width() const;

  const TableContext& context_;
  LineReader lines_;
  Statements stated_;
  TextShape shape_;
  std::string heading_;
  Fields fields_;
  std::bitset<2048> name_outlines_;  // Spares most rows the comparison with the header.
  std::uint64_t count_ = 0;
  std::uint64_t first_line_ = 0;
  std::uint64_t repeated_headers_ = 0;
};

}  // namespace probpath
