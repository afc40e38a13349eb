#include "driver/sweep/ledger.hpp"

namespace probpath::gpu {
namespace {

bool needs_sheet(const Output& output, Reduction reduction, bool whole_outputs) {
  return !reduction.counts_pairs() || output.empty_word || (!whole_outputs && output.terms.size() > 1);
}

}  // namespace

Ledger::Ledger(const Context& context, const PairsView& pairs, Reduction reduction, bool whole_outputs)
    : context_(context), pairs_(pairs), reduction_(reduction) {
  std::vector<Column> on_sheets;
  for (const Output& output : context.plan.outputs) {
    Column column{.output = static_cast<std::uint32_t>(columns_.size()), .empty_word = output.empty_word};
    if (needs_sheet(output, reduction, whole_outputs)) {
      column.sheet = static_cast<std::uint32_t>(on_sheets.size());
      on_sheets.push_back(column);
    }
    columns_.push_back(column);
  }
  sheet_columns_ = Buffer<Column>::copy_of(context.device, on_sheets);
  if (reduction.lists_worlds) return;
  counts_ = Buffer<std::uint32_t>::filled(context.device, pairs.ends.size / reduction.set_size * columns_.size());
}

std::size_t Ledger::bytes_per_question(const Plan& plan, Reduction reduction) {
  std::size_t bytes = 0;
  for (const Output& output : plan.outputs) {
    bytes += sizeof(std::uint32_t) + (needs_sheet(output, reduction, false) ? sizeof(Mask) : 0);
  }
  return bytes;
}

LedgerView Ledger::view() const {
  return {counts_.span(), sheets_.span(), static_cast<std::uint32_t>(columns_.size()), blocks_.count(),
          static_cast<std::uint32_t>(pairs_.ends.size)};
}

void Ledger::open(const BlockRange& blocks) {
  blocks_ = blocks;
  sheets_ = Buffer<Mask>::filled(context_.device, sheet_columns_.size() * blocks.count() * pairs_.ends.size);
}

void Ledger::close(Span<Mask> masks) {
  const auto sets = static_cast<std::uint32_t>(pairs_.ends.size / reduction_.set_size);
  reduce(
      context_.device, context_.tuning, sheets_.size() / reduction_.set_size, reduction_.set_size,
      FoldSheets{view(), pairs_, blocks_, sheet_columns_.span(), sets, reduction_.set_size, reduction_.set_all, masks});
  sheets_ = {};
}

}  // namespace probpath::gpu
