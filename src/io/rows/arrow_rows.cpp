#include "io/rows/arrow_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

// Arrow recommends that buffers be aligned, but does not promise it.
template <class T>
T load(const void* buffer, std::size_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(buffer) + index * sizeof value, sizeof value);
  return value;
}

bool bit(const void* buffer, std::size_t index) {
  return (load<std::uint8_t>(buffer, index / 8) >> index % 8 & 1) != 0;
}

template <class... Number>
std::string_view print(CellText& text, Number... number) {
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number...).ptr};
}

// From here on, the type no longer tells one whole number from the next.
template <class Float>
constexpr auto kFirstInexact = static_cast<Float>(std::uint64_t{1} << std::numeric_limits<Float>::digits);

template <class Float>
std::string_view float_cell(Float value, CellText& text) {
  if (std::isnan(value)) return {};
  if (std::abs(value) >= kFirstInexact<Float>) return print(text, value, std::chars_format::scientific);
  return value == std::trunc(value) ? print(text, static_cast<std::int64_t>(value)) : print(text, value);
}

template <class Offset>
std::string_view string_cell(const ArrowColumn& column, std::size_t at) {
  const auto start = load<Offset>(column.buffers[1], at);
  return {static_cast<const char*>(column.buffers[2]) + start,
          static_cast<std::size_t>(load<Offset>(column.buffers[1], at + 1) - start)};
}

// A view is its length, and then either the text or four bytes of it, a buffer's number and an offset in that.
std::string_view view_cell(const ArrowColumn& column, std::size_t at) {
  constexpr std::size_t kLongestInline = 12;
  const char* view = static_cast<const char*>(column.buffers[1]) + 16 * at;
  const std::size_t size = load<std::uint32_t>(view, 0);
  if (size <= kLongestInline) return {view + 4, size};
  const void* buffer = column.buffers[2 + load<std::uint32_t>(view, 2)];
  return {static_cast<const char*>(buffer) + load<std::uint32_t>(view, 3), size};
}

// The format is "d:PRECISION,SCALE", and then the bits unless they are 128.
std::optional<std::string_view> decimal_cell(const ArrowColumn& column, std::size_t at, CellText& text) {
  const std::string_view rest = std::string_view(column.format).substr(column.format.find(',') + 1);
  std::size_t scale = 0;
  const std::string_view bits(std::from_chars(rest.begin(), rest.end(), scale).ptr, rest.end());
  if ((!bits.empty() && bits != ",128") || scale > 38) return std::nullopt;
  const auto value = load<__int128_t>(column.buffers[1], at);
  std::string digits = fmt::format("{}{:0{}}", value < 0 ? "-" : "", value < 0 ? -value : value, scale + 1);
  digits.insert(digits.size() - scale, 1, '.');
  digits.resize(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  return std::string_view(text.data(), digits.copy(text.data(), text.size()));
}

// Nothing for a type that has no text.
std::optional<std::string_view> plain_cell(const ArrowColumn& column, std::size_t at, CellText& text) {
  const std::string& format = column.format;
  const auto value = [&]<class T>(T /*type*/) { return load<T>(column.buffers[1], at); };
  switch (format[0]) {
    case 'b':
      return bit(column.buffers[1], at) ? "True" : "False";
    case 'c':
      return print(text, value(std::int8_t{}));
    case 'C':
      return print(text, value(std::uint8_t{}));
    case 's':
      return print(text, value(std::int16_t{}));
    case 'S':
      return print(text, value(std::uint16_t{}));
    case 'i':
      return print(text, value(std::int32_t{}));
    case 'I':
      return print(text, value(std::uint32_t{}));
    case 'l':
      return print(text, value(std::int64_t{}));
    case 'L':
      return print(text, value(std::uint64_t{}));
    case 'f':
      return float_cell(value(float{}), text);
    case 'g':
      return float_cell(value(double{}), text);
    case 'd':
      return decimal_cell(column, at, text);
    case 'u':
    case 'z':
      return string_cell<std::int32_t>(column, at);
    case 'U':
    case 'Z':
      return string_cell<std::int64_t>(column, at);
    case 'v':
      return view_cell(column, at);
    case 't':
      if (format.starts_with("ti")) return std::nullopt;  // An interval is several numbers.
      if (format == "tdD" || format == "tts" || format == "ttm") return print(text, value(std::int32_t{}));
      return print(text, value(std::int64_t{}));
    default:
      return std::nullopt;
  }
}

std::optional<std::string_view> cell(const ArrowColumn& column, std::size_t row, CellText& text) {
  const std::size_t at = column.offset + row;
  if (column.format[0] == '+') return std::nullopt;  // Nested types. Some have no buffer that marks nulls.
  if (column.format[0] == 'n' || (column.buffers[0] != nullptr && !bit(column.buffers[0], at))) return "";
  const std::optional<std::string_view> plain = plain_cell(column, at, text);
  if (!column.dictionary || !plain) return plain;
  std::size_t index = 0;
  std::from_chars(plain->begin(), plain->end(), index);
  return cell(*column.dictionary, index, text);
}

class ArrowRows final : public Rows {
 public:
  explicit ArrowRows(ArrowTable table)
      : table_(std::move(table)),
        uses_(table_.width),
        flaws_(table_.width),
        texts_(table_.width),
        cells_(table_.width) {
    names = table_.names;
    width = table_.width;
  }

  bool next() override {
    while (row_ == batch_.rows) {
      std::optional<ArrowBatch> batch = has_ended_ ? std::nullopt : table_.next_batch();
      has_ended_ = !batch;
      if (!batch) return false;
      batch_ = std::move(*batch);
      row_ = 0;
      has_no_text_ = std::ranges::all_of(batch_.columns, [](const ArrowColumn& column) {
        return !column.dictionary && std::string_view("uUzZv").find(column.format[0]) == std::string_view::npos;
      });
    }
    ++line;
    for (std::size_t column = 0; column < width; ++column) cells_[column] = read(column);
    cells = cells_;
    is_plain = has_no_text_;
    ++row_;
    return true;
  }

  double share_read() const override {
    return table_.rows == 0 ? 0 : static_cast<double>(line) / static_cast<double>(table_.rows);
  }

  void use(std::size_t column, bool as_id) override {
    uses_[column] = as_id ? Use::id : Use::value;
    check(column);
  }

 private:
  enum class Use : std::uint8_t { none, value, id };

  // A column's first cell with no exact text. It is kept because rows are previewed before their uses are known.
  struct Flaw {
    Use least_spoiled;
    std::uint64_t line;
    std::string what;
  };

  std::string_view read(std::size_t place) {
    const ArrowColumn& column = batch_.columns[place];
    const std::optional<std::string_view> found = cell(column, row_, texts_[place]);
    if (flaws_[place]) return found.value_or("");
    const bool is_float = column.format[0] == 'f' || column.format[0] == 'g';
    if (!found) {
      flaws_[place] = {Use::value, line, fmt::format("values of the Arrow type {}", quote(column.format))};
    } else if (is_float && uses_[place] != Use::value && found->find("e+") != std::string_view::npos) {
      flaws_[place] = {Use::id, line, fmt::format("the id {}, which is too large to be exact as a float", *found)};
    } else {
      return *found;
    }
    check(place);
    return found.value_or("");
  }

  void check(std::size_t place) const {
    const std::optional<Flaw>& flaw = flaws_[place];
    if (!flaw || uses_[place] < flaw->least_spoiled) return;
    throw InputError({.file = table_.name,
                      .line = flaw->line,
                      .cause = fmt::format("column {} holds {}",
                                           names.empty() ? std::to_string(place + 1) : quote(names[place]), flaw->what),
                      .remedy = "make it a column of strings or of plain numbers, with ids as integers"});
  }

  ArrowTable table_;
  ArrowBatch batch_;
  std::size_t row_ = 0;
  bool has_ended_ = false;
  bool has_no_text_ = false;
  std::vector<Use> uses_;
  std::vector<std::optional<Flaw>> flaws_;
  std::vector<CellText> texts_;
  std::vector<std::string_view> cells_;
};

}  // namespace

std::shared_ptr<Rows> arrow_rows(ArrowTable table) { return std::make_shared<ArrowRows>(std::move(table)); }

std::string_view number_cell(double value, CellText& text) { return float_cell(value, text); }

}  // namespace probpath
