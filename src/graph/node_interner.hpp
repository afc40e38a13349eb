#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "graph/identity.hpp"
#include "graph/name_set.hpp"
#include "graph/node_table.hpp"
#include "support/memory.hpp"

namespace probpath {

// Numbers nodes in the order in which they are first seen, and at the end renumbers them by type and name.
class NodeInterner {
 public:
  struct Finished {
    NodeTable table;
    LargeVector<std::uint32_t> ids;     // From a number that `add` gave to the node's id in the table.
    LargeVector<std::uint64_t> hashes;  // `node_hash`, by id.
  };

  // A name of up to seven bytes, with its length, or else a hash of the name. Most look-ups thus read one cache line.
  enum class Digest : std::uint64_t {};

  NodeInterner();

  static Digest digest(std::string_view name);
  void prefetch(std::uint32_t type, Digest digest) const { __builtin_prefetch(&slots_[home(type, digest)]); }

  std::uint32_t add_type(std::string_view name) { return type_names_.add(name); }
  std::uint32_t add(std::uint32_t type, std::string_view name, Digest digest);

  // The most that it holds, during `finish`, for the names so far.
  std::size_t peak_bytes() const { return slots_.size() * sizeof(Slot) + 2 * text_.size() + 64 * types_.size(); }

  Finished finish() &&;

 private:
  struct Slot {
    Digest digest;
    std::uint32_t type;
    std::uint32_t number;
  };
  struct SortKey;

  std::size_t home(std::uint32_t type, Digest digest) const {
    return mix_bits(static_cast<std::uint64_t>(digest) + type * 0x9E3779B97F4A7C15ULL) & (slots_.size() - 1);
  }
  std::string_view name(std::uint32_t number) const;
  std::uint32_t insert(Slot& slot, std::uint32_t type, std::string_view name, Digest digest);
  void resize_slots(std::size_t count);
  void sort_by_name(std::span<SortKey> keys, std::span<SortKey> scratch) const;

  NameSet type_names_;
  LargeVector<Slot> slots_;  // Linear probing in a power of two.
  LargeVector<char> text_;
  LargeVector<std::uint64_t> name_starts_;
  LargeVector<std::uint32_t> types_;
};

}  // namespace probpath
