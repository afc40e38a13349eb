#include "io/text/fields.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace probpath {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

std::size_t find_blank(std::string_view text) {
  const auto blank = std::ranges::find_if(text, [](char c) { return is_blank(c); });
  return blank == text.end() ? kNone : static_cast<std::size_t>(blank - text.begin());
}

inline std::size_t find_separator(std::string_view text, Separator separator) {
  if (separator == Separator::blanks) return find_blank(text);
  if (separator == Separator::colons) return text.find("::");
  // Fields are short, so a plain loop beats a call of memchr.
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == static_cast<char>(separator)) return at;
  }
  return kNone;
}

std::size_t separator_length(Separator separator) { return separator == Separator::colons ? 2 : 1; }

std::string_view skip_padding(std::string_view text, Separator separator) {
  while (!text.empty() && (text[0] == ' ' || (text[0] == '\t' && separator != Separator::tab))) text.remove_prefix(1);
  return text;
}

// In text that starts with a quote. Two quotes in a row stand for one.
std::size_t find_closing_quote(std::string_view text) {
  std::size_t at = text.find('"', 1);
  while (at != kNone && text.substr(at + 1).starts_with('"')) at = text.find('"', at + 2);
  return at;
}

bool needs_quotes(std::string_view text, Separator separator) {
  if (text.empty()) return false;
  if (trim_all_blanks(text).size() != text.size() || text.front() == '"' || is_comment_sign(text.front())) return true;
  if (separator == Separator::tab) {
    return std::ranges::any_of(text, [](char c) { return c == '\t' || c == '\n' || c == '\r'; });
  }
  // Which of these separates the cells depends on the spreadsheet's language.
  return std::ranges::any_of(
      text, [](char c) { return c == ',' || c == '"' || c == ';' || c == '\t' || c == '\n' || c == '\r'; });
}

}  // namespace

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  if (first == kNone || std::string_view("=+-@\t\r").find(text[first]) == kNone) return false;
  return first > 0 || !parse_number(text);
}

Mark mark_of(std::string_view line) {
  // Tabs indent a comment only if they are not the separators of a row.
  const bool has_fields = trim(line).find('\t') != kNone;
  while (line.starts_with(' ') || (line.starts_with('\t') && !has_fields)) line.remove_prefix(1);
  if (line.empty() || !is_comment_sign(line[0])) return Mark::none;
  const std::size_t after = line.find_first_not_of("#%");
  return after == std::string_view::npos || line[after] == ' ' ? Mark::comment : Mark::unclear;
}

bool Fields::split(std::string_view line, Separator separator) {
  fields_.clear();
  if (separator == Separator::triples) return split_triple(line);
  if (separator == Separator::blanks) line = trim(line);
  for (std::string_view rest = line;;) {
    rest = skip_padding(rest, separator);
    if (rest.starts_with('"')) [[unlikely]] {
      return split_with_quotes(line, separator);
    }
    const std::size_t end = find_separator(rest, separator);
    const std::string_view field = trim_all_blanks(rest.substr(0, end));
    fields_.emplace_back(field.data(), field.size());
    if (end == kNone) return true;
    rest.remove_prefix(end + separator_length(separator));
  }
}

// A line of N-Triples. An IRI loses its brackets, and a literal keeps its quotes, language and type.
bool Fields::split_triple(std::string_view line) {
  for (line = trim(line); !line.empty() && !(fields_.size() == 3 && line[0] == '.'); line = trim(line)) {
    std::size_t end = line[0] == '<' ? line.find('>') : 0;
    if (line[0] == '"') {
      for (end = 1; end < line.size() && line[end] != '"';) end += line[end] == '\\' ? 2 : 1;
    }
    if (end >= line.size()) return false;
    end += line[0] == '<' ? 1 : std::min(find_blank(line.substr(end)), line.size() - end);
    if (end > 1 && line[end - 1] == '.') --end;
    fields_.push_back(line[0] == '<' ? line.substr(1, end - 2) : line.substr(0, end));
    line.remove_prefix(end);
  }
  return true;
}

bool Fields::split_with_quotes(std::string_view line, Separator separator) {
  fields_.clear();
  unquoted_.clear();
  unquoted_.reserve(line.size());  // So that it never moves under the fields that point into it.
  for (std::string_view rest = line;;) {
    rest = skip_padding(rest, separator);
    const std::size_t closing = rest.starts_with('"') ? find_closing_quote(rest) : 0;
    if (closing == kNone) return false;
    const std::size_t after = find_separator(rest.substr(closing), separator);
    const std::size_t end = after == kNone ? kNone : closing + after;
    const std::string_view field = trim_all_blanks(rest.substr(0, end));
    // With text after the closing quote, as in `"Weird Al" Yankovic`, the quotes are part of the name.
    const bool quoted = closing != 0 && field.size() == closing + 1;
    fields_.push_back(quoted ? unquote(field.substr(1, closing - 1), separator) : field);
    if (end == kNone) return true;
    rest.remove_prefix(end + separator_length(separator));
  }
}

std::string_view Fields::unquote(std::string_view inside, Separator separator) {
  if (is_csv(separator) && inside.starts_with('\'') && looks_like_formula(inside)) inside.remove_prefix(1);
  const std::size_t start = unquoted_.size();
  for (std::size_t at = 0; at < inside.size(); at += inside[at] == '"' ? 2 : 1) unquoted_ += inside[at];
  return std::string_view(unquoted_).substr(start);
}

char* write_field(char* out, std::string_view text, Separator separator) {
  const bool formula = is_csv(separator) && looks_like_formula(text);
  if (!formula && !needs_quotes(text, separator)) return std::ranges::copy(text, out).out;
  *out++ = '"';
  if (formula) *out++ = '\'';
  for (const char c : text) {
    if (c == '"') *out++ = '"';
    *out++ = c;
  }
  *out++ = '"';
  return out;
}

std::string written_field(std::string_view text, Separator separator) {
  std::string field(2 * text.size() + 3, '\0');
  field.resize(write_field(field.data(), text, separator) - field.data());
  return field;
}

}  // namespace probpath
