// The container of every binary file that probpath stores. All numbers are little-endian.
//
//   preamble    64 bytes: "PROBPATH", the kind, the kind's format version, the number of arrays, the file's size
//   directory   64 bytes an array: its name, the size of an element, its offset and its length
//   arrays      each at a multiple of 64 bytes, with zeros between
//   checksum    8 bytes: XXH3-64 of all that comes before
//
// Only the contents change with a version, so any release can tell a newer file from a damaged one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "support/shared_array.hpp"

namespace probpath {

class OutputFile;

struct StoredFormat {
  std::string_view kind;    // A noun for messages, such as "model". At most 39 bytes.
  std::uint32_t version;    // The one written, and the newest that is read.
  std::string_view remedy;  // How to make such a file again.
};

// Names an array to be written; it neither copies nor owns it. A name has at most 39 bytes.
struct StoredArray {
  template <class Range>
  StoredArray(std::string_view array_name, const Range& values)
      : name(array_name), element_size(sizeof(*values.data())), bytes(std::as_bytes(std::span(values))) {
    static_assert(std::is_trivially_copyable_v<std::remove_cvref_t<decltype(*values.data())>>);
  }

  std::string name;
  std::size_t element_size;
  std::span<const std::byte> bytes;
};

// Streams the file into `output`, which the caller commits. Elements must have no padding, or the bytes would vary.
void write_stored_file(OutputFile& output, const StoredFormat& format, std::span<const StoredArray> arrays);

// A mapped file whose checksum holds. Arrays keep the mapping alive, and may outlive this object.
class StoredFile {
 public:
  // Whoever goes over the arrays of a large file anyway can take the checksum along, and so read the memory once.
  enum class Checksum : std::uint8_t { at_once, along };

  // Throws InputError if the file is missing, damaged, of another kind or of a newer version.
  StoredFile(std::string path, const StoredFormat& format, Checksum checksum = Checksum::at_once);

  // Takes the checksum as far as `end`, a place in one of the arrays, which brings those bytes into the cache.
  void sum_until(const void* end) const;
  // Takes it to the end, and throws InputError if it does not match. Nothing that was read counts before this.
  void verify() const;

  std::uint32_t version() const { return version_; }

  bool has(std::string_view name) const;

  template <class T>
  SharedArray<T> array(std::string_view name) const {
    static_assert(std::is_trivially_copyable_v<T>);
    const std::span<const std::byte> bytes = find(name, sizeof(T));
    return {{reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)}, mapping_};
  }

  // An array of characters, such as a JSON header. It lives as long as this object.
  std::string_view text(std::string_view name) const;

  // Throws the InputError for contents that make no sense. A checksum shows only that a file is as it was written.
  [[noreturn]] void report_damage(std::string_view detail) const;

 private:
  struct Sum;

  [[noreturn]] void refuse(std::string_view damage) const;
  std::span<const std::byte> find(std::string_view name, std::size_t element_size) const;

  std::string path_;
  std::string remedy_;
  std::shared_ptr<const void> mapping_;
  std::span<const std::byte> bytes_;  // Without the checksum.
  std::shared_ptr<Sum> sum_;
  std::uint32_t version_ = 0;
  std::uint32_t array_count_ = 0;
};

}  // namespace probpath
