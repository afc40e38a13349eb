#include "io/store/stored_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#define XXH_PREFETCH_DIST 2048  // Large files come from memory, not from a cache.
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "probpath/error.hpp"
#include "probpath/output.hpp"

namespace probpath {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays are written and mapped as they lie in memory");

constexpr std::size_t kAlignment = 64;
constexpr std::array<char, 8> kMagic = {'P', 'R', 'O', 'B', 'P', 'A', 'T', 'H'};

using Name = std::array<char, 40>;
using Digest = std::uint64_t;

struct Preamble {
  std::array<char, 8> magic;
  Name kind;
  std::uint32_t version;
  std::uint32_t array_count;
  std::uint64_t file_size;
};

struct Entry {
  Name name;
  std::uint64_t element_size;
  std::uint64_t offset;
  std::uint64_t length;
};

static_assert(sizeof(Preamble) == kAlignment && sizeof(Entry) == kAlignment);

Name to_name(std::string_view text) {
  Name name{};
  if (text.size() >= name.size()) throw Error(fmt::format("the name '{}' is too long for a stored file", text));
  std::ranges::copy(text, name.begin());
  return name;
}

std::string_view from_name(const Name& name) { return {name.begin(), std::ranges::find(name, '\0')}; }

std::size_t padding_after(std::size_t size) { return (kAlignment - size % kAlignment) % kAlignment; }

template <class T>
T read_at(std::span<const std::byte> bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

class ChecksummedWriter {
 public:
  explicit ChecksummedWriter(OutputFile& output) : output_(output) { XXH3_64bits_reset(&state_); }

  void write(const void* data, std::size_t size) {
    // In pieces, so that each is still in the cache when it is written.
    constexpr std::size_t kPiece = std::size_t{1} << 20;
    for (std::string_view rest(static_cast<const char*>(data), size); !rest.empty();) {
      const std::string_view piece = rest.substr(0, kPiece);
      XXH3_64bits_update(&state_, piece.data(), piece.size());
      output_.write(piece);
      rest.remove_prefix(piece.size());
    }
  }

  void finish() {
    const Digest checksum = XXH3_64bits_digest(&state_);
    write(&checksum, sizeof(checksum));
  }

 private:
  XXH3_state_t state_{};
  OutputFile& output_;
};

struct Mapping {
  std::shared_ptr<const void> memory;
  std::size_t size = 0;
};

std::string last_error() { return std::generic_category().message(errno); }

Mapping map_file(const std::string& path, std::string_view kind) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    throw InputError({.file = path,
                      .cause = fmt::format("cannot open the {}: {}", kind, last_error()),
                      .remedy = "check the file's name and permissions"});
  }
  const std::unique_ptr<const int, void (*)(const int*)> closer(&descriptor, [](const int* open) { ::close(*open); });
  struct stat status{};
  if (::fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
    throw InputError({.file = path,
                      .cause = fmt::format("a {} cannot be read from a folder, pipe or device", kind),
                      .remedy = "name an ordinary file"});
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return {};
  void* memory = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (memory == MAP_FAILED) throw Error(fmt::format("{}: cannot map the file: {}", path, last_error()));
  return {.memory = std::shared_ptr<void>(memory, [size](void* mapped) { ::munmap(mapped, size); }), .size = size};
}

}  // namespace

void write_stored_file(OutputFile& output, const StoredFormat& format, std::span<const StoredArray> arrays) {
  std::vector<Entry> directory;
  std::size_t end = sizeof(Preamble) + arrays.size() * sizeof(Entry);
  for (const StoredArray& array : arrays) {
    directory.push_back({to_name(array.name), array.element_size, end, array.bytes.size() / array.element_size});
    end += array.bytes.size() + padding_after(array.bytes.size());
  }
  const Preamble preamble{kMagic, to_name(format.kind), format.version, static_cast<std::uint32_t>(arrays.size()),
                          end + sizeof(Digest)};

  ChecksummedWriter writer(output);
  writer.write(&preamble, sizeof(preamble));
  writer.write(directory.data(), directory.size() * sizeof(Entry));
  constexpr std::array<char, kAlignment> kZeros{};
  for (const StoredArray& array : arrays) {
    writer.write(array.bytes.data(), array.bytes.size());
    writer.write(kZeros.data(), padding_after(array.bytes.size()));
  }
  writer.finish();
}

struct StoredFile::Sum {
  XXH3_state_t state{};
  const std::byte* end = nullptr;
  Digest stored = 0;
};

StoredFile::StoredFile(std::string path, const StoredFormat& format, Checksum checksum)
    : path_(std::move(path)), remedy_(format.remedy) {
  const Mapping mapping = map_file(path_, format.kind);
  mapping_ = mapping.memory;
  const std::span whole(static_cast<const std::byte*>(mapping_.get()), mapping.size);
  if (whole.size() < kMagic.size() || read_at<std::array<char, 8>>(whole, 0) != kMagic) {
    throw InputError({.file = path_,
                      .cause = fmt::format("the file is not a probpath {}, or its start is damaged", format.kind),
                      .remedy = "check the order of the arguments, or " + remedy_});
  }
  if (whole.size() < sizeof(Preamble) + sizeof(Digest)) refuse("it is cut short");
  const auto preamble = read_at<Preamble>(whole, 0);
  if (preamble.file_size != whole.size()) {
    refuse(fmt::format("it has {} bytes and should have {}", whole.size(), preamble.file_size));
  }
  bytes_ = whole.first(whole.size() - sizeof(Digest));
  sum_ = std::make_shared<Sum>(Sum{.end = bytes_.data(), .stored = read_at<Digest>(whole, bytes_.size())});
  XXH3_64bits_reset(&sum_->state);
  // Damage must not pass for another kind or version.
  if (checksum == Checksum::at_once || from_name(preamble.kind) != format.kind || preamble.version > format.version) {
    verify();
  }

  if (from_name(preamble.kind) != format.kind) {
    throw InputError(
        {.file = path_,
         .cause = fmt::format("the file is a probpath {}, not a {}", from_name(preamble.kind), format.kind),
         .remedy = "name another file, or " + remedy_});
  }
  if (preamble.version > format.version) {
    throw InputError({.file = path_,
                      .cause = fmt::format("the {} has format version {}, newer than the {} that this release reads",
                                           format.kind, preamble.version, format.version),
                      .remedy = "upgrade probpath, or " + remedy_});
  }
  if (preamble.array_count > (bytes_.size() - sizeof(Preamble)) / sizeof(Entry)) {
    report_damage("its directory runs past its end");
  }
  version_ = preamble.version;
  array_count_ = preamble.array_count;
}

void StoredFile::sum_until(const void* end) const {
  const auto* const last = static_cast<const std::byte*>(end);
  if (last <= sum_->end) return;
  XXH3_64bits_update(&sum_->state, sum_->end, static_cast<std::size_t>(last - sum_->end));
  sum_->end = last;
}

void StoredFile::verify() const {
  sum_until(bytes_.data() + bytes_.size());
  if (XXH3_64bits_digest(&sum_->state) != sum_->stored) refuse("its checksum does not match");
}

std::string_view StoredFile::text(std::string_view name) const {
  const SharedArray<char> characters = array<char>(name);
  return {characters.data(), characters.size()};
}

void StoredFile::report_damage(std::string_view detail) const {
  verify();
  refuse(detail);
}

void StoredFile::refuse(std::string_view damage) const {
  throw InputError({.file = path_,
                    .cause = fmt::format("the file is damaged: {}", damage),
                    .remedy = "copy it again, or " + remedy_});
}

bool StoredFile::has(std::string_view name) const {
  for (std::size_t index = 0; index < array_count_; ++index) {
    const auto entry = read_at<Entry>(bytes_, sizeof(Preamble) + index * sizeof(Entry));
    if (from_name(entry.name) == name) return true;
  }
  return false;
}

std::span<const std::byte> StoredFile::find(std::string_view name, std::size_t element_size) const {
  for (std::size_t index = 0; index < array_count_; ++index) {
    const auto entry = read_at<Entry>(bytes_, sizeof(Preamble) + index * sizeof(Entry));
    if (from_name(entry.name) != name) continue;
    if (entry.element_size != element_size || entry.offset % kAlignment != 0 || entry.offset > bytes_.size() ||
        entry.length > (bytes_.size() - entry.offset) / element_size) {
      report_damage(fmt::format("its array '{}' has the wrong size or place", name));
    }
    return bytes_.subspan(entry.offset, entry.length * element_size);
  }
  report_damage(fmt::format("it lacks the array '{}'", name));
}

}  // namespace probpath
