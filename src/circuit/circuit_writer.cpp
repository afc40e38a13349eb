#include "circuit/circuit_writer.hpp"

#include <algorithm>
#include <bit>

#include "graph/radix_sort.hpp"

namespace probpath {

CircuitMethod CircuitWriter::write(const Draft& draft, bool allows_cuts, CircuitPack& pack) {
  number_vertices(draft);
  sort_arcs(draft);
  give_slots();
  CircuitMethod method = draft.unsafe || is_tangled_ ? CircuitMethod::flips : CircuitMethod::bridges;
  if (allows_cuts && !draft.unsafe && !draft.cyclic && !spans_levels_) method = CircuitMethod::cuts;
  const bool recrosses = method == CircuitMethod::flips && is_tangled_ && draft.may_recross;
  const std::size_t flags = static_cast<std::uint32_t>(method) | (draft.cyclic ? Circuit::kCyclic : 0) |
                            (recrosses ? Circuit::kRecrosses : 0) | (draft.unsafe ? Circuit::kUnsafe : 0);

  const std::size_t vertices = numbers_.size();
  const bool has_cuts = method == CircuitMethod::cuts;
  const std::size_t slots = has_cuts ? keep_shared_slots() : first_arcs_.size();
  const std::size_t rest = has_cuts ? arcs_.size() + level_starts_.size() : slots + vertices + 1 + 2 * arcs_.size();
  header_ = static_cast<std::uint32_t>(pack.words.size());
  pack.words.resize(header_ + Circuit::kHeaderWords + 2 * vertices + 1 + 2 * arcs_.size() + rest);
  std::uint32_t* out = pack.words.data() + header_;
  for (const std::size_t word : {vertices, arcs_.size(), slots, level_starts_.size() - 1, flags})
    *out++ = static_cast<std::uint32_t>(word);
  for (std::size_t vertex = 0; vertex < vertices; ++vertex) out[numbers_[vertex]] = draft.vertices[vertex].node;
  out = std::ranges::copy(starts_, out + vertices).out;
  for (std::size_t arc = 0; arc < arcs_.size(); ++arc) {
    *out++ = arcs_[arc].head;
    *out++ = slots_[arc];
  }
  if (has_cuts) {
    for (const Draft::Arc& arc : arcs_) *out++ = arc.coin;
    std::ranges::copy(level_starts_, out);
    return method;
  }
  for (const std::uint32_t arc : first_arcs_) *out++ = arcs_[arc].coin;
  std::uint32_t* const arrivals = out + vertices + 1;
  sort_by_key(
      arcs_.size(), vertices, [&](std::uint32_t arc) { return arcs_[arc].head; }, starts_,
      [&](std::uint32_t arc, std::size_t number) {
        arrivals[2 * number] = arcs_[arc].tail;
        arrivals[2 * number + 1] = arc;
      });
  std::ranges::copy(starts_, out);
  return method;
}

CircuitJob CircuitWriter::write_question(std::span<const Draft::Arc> entries, std::uint32_t barred,
                                         CircuitPack& pack) const {
  CircuitJob job{.pack = &pack, .offset = static_cast<std::uint32_t>(pack.words.size())};
  if (entries.empty()) return job;
  pack.words.resize(job.offset + 3 + 2 * entries.size());
  std::uint32_t* out = pack.words.data() + job.offset;
  for (const std::uint32_t word : {header_, barred, static_cast<std::uint32_t>(entries.size())}) *out++ = word;
  for (const Draft::Arc& entry : entries) {
    *out++ = numbers_[entry.head];
    *out++ = entry.coin;
  }
  const Circuit circuit = job.circuit();
  const std::size_t first_level = level_starts_[1];
  job.arcs =
      static_cast<std::uint32_t>(entries.size() + circuit.arcs * std::min(entries.size(), first_level) / first_level);
  job.rows = circuit.rows();
  job.unsafe = circuit.unsafe();
  return job;
}

// Levels that have no vertex are left out.
void CircuitWriter::number_vertices(const Draft& draft) {
  numbers_.resize(draft.vertices.size());
  levels_.resize(draft.vertices.size());
  const auto level_of = [&](std::uint32_t vertex) { return draft.vertices[vertex].level; };
  sort_by_key(numbers_.size(), std::ranges::max(draft.vertices, {}, &Draft::Vertex::level).level + 1, level_of,
              level_starts_, [&](std::uint32_t vertex, std::uint32_t number) {
                numbers_[vertex] = number;
                levels_[number] = level_of(vertex);
              });
  level_starts_.erase(std::ranges::unique(level_starts_).begin(), level_starts_.end());
}

void CircuitWriter::sort_arcs(const Draft& draft) {
  arcs_.resize(draft.arcs.size());
  sort_by_key(
      arcs_.size(), numbers_.size(), [&](std::uint32_t arc) { return numbers_[draft.arcs[arc].tail]; }, starts_,
      [&](std::uint32_t arc, std::uint32_t number) {
        const auto [tail, head, coin] = draft.arcs[arc];
        arcs_[number] = {numbers_[tail], numbers_[head], coin};
      });
}

void CircuitWriter::give_slots() {
  const std::size_t size = std::bit_ceil((arcs_.size() + 1) * (arcs_.size() < 4096 ? 4 : 2));
  const int shift = 32 - std::countr_zero(size);
  table_.assign(size, 0);  // 1 more than a slot, by a hash of its coin.
  slots_.resize(arcs_.size());
  first_arcs_.clear();
  spans_levels_ = is_tangled_ = false;
  for (std::uint32_t number = 0; number < arcs_.size(); ++number) {
    const Draft::Arc arc = arcs_[number];
    if (arc.coin < wanted_coins_) {
      std::size_t cell = arc.coin * 0x9E3779B1U >> shift;
      while (table_[cell] != 0 && arcs_[first_arcs_[table_[cell] - 1]].coin != arc.coin) cell = (cell + 1) & (size - 1);
      if (table_[cell] != 0) {
        const Draft::Arc first = arcs_[first_arcs_[slots_[number] = table_[cell] - 1]];
        spans_levels_ |= levels_[first.head] != levels_[arc.head];
        is_tangled_ |= first.tail != arc.head || first.head != arc.tail;
        continue;
      }
      table_[cell] = static_cast<std::uint32_t>(first_arcs_.size() + 1);
    }
    slots_[number] = static_cast<std::uint32_t>(first_arcs_.size());
    first_arcs_.push_back(number);
  }
}

// Numbers from 1 the slots that have several arcs, and makes the others 0. Returns 1 more than the last.
std::uint32_t CircuitWriter::keep_shared_slots() {
  std::uint32_t next = 1;
  table_.assign(first_arcs_.size(), 0);
  for (std::uint32_t arc = 0; arc < arcs_.size(); ++arc) {
    if (first_arcs_[slots_[arc]] != arc && table_[slots_[arc]] == 0) table_[slots_[arc]] = next++;
  }
  for (std::uint32_t& slot : slots_) slot = table_[slot];
  return next;
}

}  // namespace probpath
