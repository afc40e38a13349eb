#include "io/text/line_reader.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>
#include <system_error>

#include "io/rows/formats.hpp"
#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
// Room for the longest line and "\r\n".
constexpr std::size_t kCapacity = kMaxLineBytes + 2;

// No early exit, so that the compiler makes vector code of it.
bool is_plain_ascii(std::string_view text) {
  unsigned char high_bits = 0;
  for (const char c : text) high_bits |= static_cast<unsigned char>(c) | static_cast<unsigned char>(c - 1);
  return high_bits < 0x80;
}

// Turns "\r\n" and "\r" into "\n", and drops the byte-order marks that start a file or, after `cat`, a line.
std::size_t normalize(char* text, std::size_t size) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < size; ++at) {
    if (text[at] == '\r') {
      if (at + 1 == size || text[at + 1] != '\n') text[kept++] = '\n';
    } else if (text[at] == kByteOrderMark[0] && (kept == 0 || text[kept - 1] == '\n') &&
               std::string_view(text + at, size - at).starts_with(kByteOrderMark)) {
      at += kByteOrderMark.size() - 1;
    } else {
      text[kept++] = text[at];
    }
  }
  return kept;
}

}  // namespace

LineReader::LineReader(const std::string& path, std::string encoding)
    : name_(path == "-" ? "standard input" : path),
      file_(nullptr, gzclose),
      encoding_(std::move(encoding)),
      converter_(nullptr, iconv_close),
      buffer_(kCapacity + 1) {
  if (!encoding_.empty()) {
    // After a slash come iconv's ways of losing text.
    iconv_t converter = iconv_open("UTF-8", encoding_.substr(0, encoding_.find('/')).c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      throw InputError({.file = name_,
                        .cause = "the encoding " + quote(encoding_) + " is unknown",
                        .remedy = "give one that iconv -l lists, such as cp1252 or UTF-16"});
    }
    converter_.reset(converter);
  }
  const int descriptor = path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    const std::string reason = std::generic_category().message(errno);
    throw InputError({.file = name_, .cause = "cannot open it: " + reason, .remedy = "check the name and the folder"});
  }
  file_.reset(gzdopen(descriptor, "rb"));
  if (!file_) {
    ::close(descriptor);
    throw std::bad_alloc();
  }
  struct stat status{};
  if (::fstat(descriptor, &status) != 0) return;
  if (S_ISDIR(status.st_mode)) throw InputError({.file = name_, .cause = "it is a folder", .remedy = "name a file"});
  if (S_ISREG(status.st_mode)) file_bytes_ = static_cast<std::uint64_t>(status.st_size);
}

Lines LineReader::preview() {
  if (lines_.rest.empty()) refill();
  return lines_;
}

double LineReader::share_read() const {
  if (file_bytes_ == 0) return 0;
  const auto fetched = static_cast<double>(gztell(file_.get()));
  const auto waiting = static_cast<double>(lines_.rest.size() + unfinished_.size());
  const double share_fetched = static_cast<double>(gzoffset(file_.get())) / static_cast<double>(file_bytes_);
  return fetched > 0 ? std::clamp(share_fetched * (1 - waiting / fetched), 0.0, 1.0) : 0;
}

std::size_t LineReader::read_bytes(char* into, std::size_t count) {
  const int got = gzread(file_.get(), into, static_cast<unsigned>(count));
  int code = Z_OK;
  gzerror(file_.get(), &code);  // gzread itself does not report a stream that stops short.
  if (code == Z_ERRNO)
    throw Error(fmt::format("{}: cannot read it: {}", name_, std::generic_category().message(errno)));
  if (code != Z_OK) {
    throw InputError({.file = name_,
                      .cause = code == Z_BUF_ERROR ? "the gzip data is cut short" : "the gzip data is damaged",
                      .remedy = "download or compress it again"});
  }
  return static_cast<std::size_t>(got);
}

// What cannot be converted becomes a byte that is not UTF-8, so that its line is found like any other's.
std::size_t LineReader::read_converted(char* into, std::size_t count) {
  for (std::size_t got = 1; got != 0 && converted_.size() < count;) {
    got = read_bytes(into, count);
    unconverted_.append(into, got);
    std::string text(4 * unconverted_.size(), '\0');
    char* in = unconverted_.data();
    char* out = text.data();
    std::size_t in_left = unconverted_.size();
    std::size_t out_left = text.size();
    const bool is_faulty =
        iconv(converter_.get(), &in, &in_left, &out, &out_left) == SIZE_MAX && (errno == EILSEQ || got == 0);
    converted_.append(text.data(), out).append(is_faulty ? "\xFF" : "");
    unconverted_.erase(0, is_faulty ? std::string::npos : unconverted_.size() - in_left);
  }
  const std::size_t size = converted_.copy(into, count);
  converted_.erase(0, size);
  return size;
}

void LineReader::check_encoding(std::string_view text) const {
  const std::string_view valid = text.substr(0, utf8_prefix(text));
  if (valid.size() == text.size()) return;
  if (lines_.number == 0 && valid.starts_with("PROBPATH") && text[valid.size()] == '\0') {
    throw InputError({.file = name_,
                      .cause = "it is a model or a packed graph, not a table",
                      .remedy = "check the order of the arguments; such a file cannot be gzipped or piped"});
  }
  throw InputError(
      {.file = name_,
       .line = lines_.number + 1 + static_cast<std::uint64_t>(std::ranges::count(valid, '\n')),
       .cause = converter_
                    ? "not text in the encoding " + encoding_
                    : fmt::format("not UTF-8 text (byte 0x{:02X})", static_cast<std::uint8_t>(text[valid.size()])),
       .remedy =
           "name its encoding with a table option such as encoding=cp1252 or encoding=UTF-16, or save it as UTF-8"});
}

bool LineReader::refill() {
  if (at_end_) return false;
  char* const text = buffer_.data();
  std::size_t size = unfinished_.size();
  if (size != 0) std::memmove(text, unfinished_.data(), size);
  size += converter_ ? read_converted(text + size, kCapacity - size) : read_bytes(text + size, kCapacity - size);
  if (lines_.number == 0) refuse_other_format({text, size}, name_);
  at_end_ = size < kCapacity;
  if (at_end_ && size == 0) return false;
  if (at_end_ && text[size - 1] != '\n') text[size++] = '\n';

  // A final '\r' waits, since its '\n' may follow.
  const std::string_view searched(text, text[size - 1] == '\r' ? size - 1 : size);
  std::size_t whole = searched.find_last_of("\r\n") + 1;
  if (whole == 0) {
    check_encoding(searched.substr(0, searched.find_last_of('\0') + 1));
    throw LimitError(fmt::format("{}:{}: the line is longer than the limit of {} bytes; check that the file is a table",
                                 name_, lines_.number + 1, kMaxLineBytes));
  }
  unfinished_ = {text + whole, size - whole};
  is_ascii_ = is_plain_ascii({text, whole});
  if (!is_ascii_ || std::memchr(text, '\r', whole) != nullptr) whole = normalize(text, whole);
  if (!is_ascii_) check_encoding({text, whole});
  lines_.rest = {text, whole};
  return true;
}

}  // namespace probpath
