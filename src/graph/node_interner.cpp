#include "graph/node_interner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "graph/identity.hpp"
#include "graph/radix_sort.hpp"
#include "probpath/error.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

constexpr std::uint32_t kNoHandle = 0xFFFFFFFFU;
constexpr std::size_t kWordBytes = 7;  // Bytes of a name that fit a word beside a length.

std::uint64_t load_four(std::string_view text, std::size_t at) {
  std::uint32_t word = 0;
  std::memcpy(&word, &text[at], sizeof word);
  return word;
}

// Up to seven bytes as a little-endian number, read in overlapping pieces because a loop over them is slower.
std::uint64_t load_short(std::string_view text) {
  const std::size_t size = text.size();
  if (size >= 4) return load_four(text, 0) | load_four(text, size - 4) << 8 * (size - 4);
  if (size == 0) return 0;
  const auto byte = [&](std::size_t at) { return std::uint64_t{static_cast<unsigned char>(text[at])} << 8 * at; };
  return byte(0) | byte(size / 2) | byte(size - 1);
}

// Orders texts by their first seven bytes, and then by length. Different texts tie only if both go on.
std::uint64_t prefix_key(std::string_view text) {
  return __builtin_bswap64(load_short(text.substr(0, kWordBytes))) | std::min(text.size(), kWordBytes + 1);
}

}  // namespace

struct NodeInterner::SortKey {
  std::uint64_t prefix;
  std::uint32_t number;
};

NodeInterner::NodeInterner() : name_starts_(1, 0) { resize_slots(1024); }

NodeInterner::Digest NodeInterner::digest(std::string_view name) {
  if (name.size() > kWordBytes) return Digest{text_hash(name) | std::uint64_t{1} << 63};
  return Digest{load_short(name) | std::uint64_t{name.size()} << 56};
}

std::string_view NodeInterner::name(std::uint32_t number) const {
  return {text_.data() + name_starts_[number], name_starts_[number + 1] - name_starts_[number]};
}

std::uint32_t NodeInterner::add(std::uint32_t type, std::string_view name, Digest digest) {
  for (std::size_t place = home(type, digest);; place = (place + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[place];
    if (slot.number == kNoHandle) return insert(slot, type, name, digest);
    if (slot.digest == digest && slot.type == type && (name.size() <= kWordBytes || this->name(slot.number) == name)) {
      return slot.number;
    }
  }
}

std::uint32_t NodeInterner::insert(Slot& slot, std::uint32_t type, std::string_view name, Digest digest) {
  const auto number = static_cast<std::uint32_t>(types_.size());
  if (number == kMaxGraphSize) throw LimitError(fmt::format("a graph can have at most {} nodes", kMaxGraphSize));
  slot = {digest, type, number};
  text_.insert(text_.end(), name.begin(), name.end());
  name_starts_.push_back(text_.size());
  types_.push_back(type);
  // Collisions cost mispredicted branches, so a table that fits the cache is kept emptier.
  const std::size_t most = slots_.size() / 8 * (slots_.size() <= 32768 ? 1 : 5);
  if (types_.size() > most) resize_slots(slots_.size() * 2);
  return number;
}

void NodeInterner::resize_slots(std::size_t count) {
  const LargeVector<Slot> old = std::exchange(slots_, LargeVector<Slot>(count, Slot{.number = kNoHandle}));
  for (const Slot& slot : old) {
    if (slot.number == kNoHandle) continue;
    std::size_t place = home(slot.type, slot.digest);
    while (slots_[place].number != kNoHandle) place = (place + 1) & (count - 1);
    slots_[place] = slot;
  }
}

// Sorts by seven bytes at a time, going deeper only into the runs that tie.
void NodeInterner::sort_by_name(std::span<SortKey> keys, std::span<SortKey> scratch) const {
  struct Run {
    std::span<SortKey> keys;
    std::size_t depth;
  };
  for (std::vector<Run> runs{{keys, 0}}; !runs.empty();) {
    const Run run = runs.back();
    runs.pop_back();
    for (SortKey& key : run.keys) key.prefix = prefix_key(name(key.number).substr(run.depth));
    radix_sort(run.keys, scratch.first(run.keys.size()), [](const SortKey& key) { return key.prefix; });
    for (std::size_t begin = 0, end = 0; begin < run.keys.size(); begin = end) {
      while (end < run.keys.size() && run.keys[end].prefix == run.keys[begin].prefix) ++end;
      if (end - begin > 1) runs.push_back({run.keys.subspan(begin, end - begin), run.depth + kWordBytes});
    }
  }
}

NodeInterner::Finished NodeInterner::finish() && {
  slots_ = LargeVector<Slot>();
  const auto count = static_cast<std::uint32_t>(types_.size());
  NameSet::Sorted types = type_names_.sorted();
  Finished finished{.ids = LargeVector<std::uint32_t>(count), .hashes = LargeVector<std::uint64_t>(count)};
  NodeTable& table = finished.table;
  table.types = std::move(types.names);

  LargeVector<SortKey> keys(count);
  LargeVector<SortKey> scratch(count);
  for (std::uint32_t number = 0; number < count; ++number) scratch[number] = {0, number};
  table.type_starts = distribute<SortKey>(scratch, keys, table.types.size(),
                                          [&](const SortKey& key) { return types.ranks[types_[key.number]]; });
  for (std::size_t type = 0; type < table.types.size(); ++type) {
    const std::uint32_t first = table.type_starts[type];
    sort_by_name(std::span(keys).subspan(first, table.type_starts[type + 1] - first), scratch);
  }

  LargeVector<std::uint64_t> starts(std::size_t{count} + 1);
  starts[0] = 0;
  for (std::uint32_t id = 0; id < count; ++id) starts[id + 1] = starts[id] + name(keys[id].number).size();
  LargeVector<char> text(text_.size());
  parallel_for(count, 1 << 15, [&](std::size_t begin, std::size_t end) {
    for (std::size_t id = begin; id < end; ++id) {
      const std::string_view node_name = name(keys[id].number);
      std::copy(node_name.begin(), node_name.end(), text.data() + starts[id]);
      finished.ids[keys[id].number] = static_cast<std::uint32_t>(id);
    }
  });
  table.text = SharedArray<char>(std::move(text));
  table.name_starts = SharedArray<std::uint64_t>(std::move(starts));
  parallel_for(count, 1 << 15, [&](std::size_t begin, std::size_t end) {
    for (std::size_t id = begin; id < end; ++id) {
      const Node node = table.node(static_cast<std::uint32_t>(id));
      finished.hashes[id] = node_hash(node.type, node.name);
    }
  });
  table.index = NodeTable::make_index(finished.hashes);
  return finished;
}

}  // namespace probpath
