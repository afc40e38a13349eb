// Splitting lines into fields, and writing fields that split back unchanged.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace probpath {

enum class Separator : char {
  tab = '\t',
  comma = ',',
  semicolon = ';',
  bar = '|',
  colons = ':',
  blanks = ' ',
  triples = '<'
};

inline bool is_csv(Separator separator) { return separator == Separator::comma || separator == Separator::semicolon; }

// What the start of a line says about it.
enum class Mark : std::uint8_t {
  none,
  unclear,  // "#text": a comment, or a row whose first id starts so.
  comment,  // "# text"
};

inline bool is_comment_sign(char c) { return c == '#' || c == '%'; }
Mark mark_of(std::string_view line);

// The fields of one row, without the blanks and quotes around them. They point into the line or into this object.
class Fields {
 public:
  // False if a quote is still open at the end.
  bool split(std::string_view line, Separator separator);

  // Like `split`, but takes further lines from `lines` while a quote is open.
  template <class LineSource>
  bool split(std::string_view line, Separator separator, LineSource& lines) {
    constexpr int kMaxLinesInRow = 100;
    if (split(line, separator)) return true;
    joined_ = line;
    for (int count = 1; count < kMaxLinesInRow && lines.next(line); ++count) {
      joined_.append(1, '\n').append(line);
      if (split(joined_, separator)) return true;
    }
    return false;
  }

  std::size_t size() const { return fields_.size(); }
  std::string_view operator[](std::size_t column) const { return fields_[column]; }
  std::span<const std::string_view> all() const { return fields_; }
  // The text of the last row that took several lines.
  std::string_view joined() const { return joined_; }
  // The number of fields up to the last that is not empty.
  std::size_t filled() const {
    std::size_t count = fields_.size();
    while (count > 0 && fields_[count - 1].empty()) --count;
    return count;
  }

 private:
  bool split_triple(std::string_view line);
  bool split_with_quotes(std::string_view line, Separator separator);
  std::string_view unquote(std::string_view inside, Separator separator);

  std::vector<std::string_view> fields_;
  std::string unquoted_;
  std::string joined_;
};

// Whether a spreadsheet would run this text. Also true of such text behind apostrophes, so that adding one can be
// undone.
bool looks_like_formula(std::string_view text);

// Writes a field of a tab-separated or CSV row, and returns its end. Needs 2 * text.size() + 3 bytes.
// In CSV, text that a spreadsheet would run as a formula gets an apostrophe in front, which `Fields` takes off again.
char* write_field(char* out, std::string_view text, Separator separator);
std::string written_field(std::string_view text, Separator separator);

}  // namespace probpath
