#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "support/memory.hpp"

struct gzFile_s;

namespace probpath {

inline constexpr std::size_t kMaxLineBytes = std::size_t{1} << 20;

// Walks text in which every line ends with '\n'.
struct Lines {
  std::string_view rest;
  std::uint64_t number = 0;  // Of the line last given, from 1.

  bool next(std::string_view& line) {
    if (rest.empty()) return false;
    line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(line.size() + 1);
    ++number;
    return true;
  }
};

// The lines of a file, gzipped or not, or of standard input ("-"), without line ends and byte-order marks.
// Throws InputError for a file that is missing, damaged or not in its encoding, and LimitError for an overlong line.
class LineReader {
 public:
  // The encoding is a name that iconv knows, or empty for UTF-8.
  explicit LineReader(const std::string& path, std::string encoding = {});

  // `line` is valid until the next call.
  bool next(std::string_view& line) { return lines_.next(line) || (refill() && lines_.next(line)); }
  // The next lines, as many as are at hand, without consuming them. At first that is about kMaxLineBytes of text.
  Lines preview();

  const std::string& name() const { return name_; }
  std::uint64_t number() const { return lines_.number; }
  bool is_ascii() const { return is_ascii_; }  // The line last given, and those around it.
  // 0 for a pipe.
  double share_read() const;

 private:
  bool refill();
  std::size_t read_bytes(char* into, std::size_t count);
  std::size_t read_converted(char* into, std::size_t count);
  void check_encoding(std::string_view text) const;

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string encoding_;
  std::unique_ptr<void, int (*)(void*)> converter_;
  std::string unconverted_;
  std::string converted_;
  std::uint64_t file_bytes_ = 0;
  LargeVector<char> buffer_;
  std::string_view unfinished_;  // The start of a line whose end has not been read.
  Lines lines_;
  bool is_ascii_ = false;
  bool at_end_ = false;
};

}  // namespace probpath
