#include "graph/identity.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

namespace probpath {
namespace {

static_assert(std::endian::native == std::endian::little);

char* put_with_length(char* place, std::string_view text) {
  const std::uint64_t length = text.size();
  std::memcpy(place, &length, sizeof length);
  return std::copy(text.begin(), text.end(), place + sizeof length);
}

}  // namespace

std::uint64_t node_hash(std::string_view type, std::string_view name) {
  thread_local std::vector<char> buffer;
  const std::size_t size = 2 * sizeof(std::uint64_t) + type.size() + name.size();
  if (buffer.size() < size) buffer.resize(size);
  put_with_length(put_with_length(buffer.data(), type), name);
  return text_hash({buffer.data(), size});
}

std::uint64_t text_hash(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

}  // namespace probpath
