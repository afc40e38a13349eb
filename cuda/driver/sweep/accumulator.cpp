#include "driver/sweep/answers.hpp"

namespace probpath::gpu {
namespace {

bool needs_buffer(const Output& output, Reduction reduction, bool whole_outputs) {
  return !reduction.counts_pairs() || output.empty_word || (!whole_outputs && output.terms.size() > 1);
}

}  // namespace

OutputAccumulator::OutputAccumulator(const Context& context, const PairsView& pairs, Reduction reduction,
                                     bool whole_outputs)
    : context_(context), pairs_(pairs), reduction_(reduction) {
  std::vector<Column> buffered;
  for (const Output& output : context.plan.outputs) {
    Column column{.output = static_cast<std::uint32_t>(columns_.size()), .empty_word = output.empty_word};
    if (needs_buffer(output, reduction, whole_outputs)) {
      column.buffer = static_cast<std::uint32_t>(buffered.size());
      buffered.push_back(column);
    }
    columns_.push_back(column);
  }
  buffered_columns_ = Buffer<Column>::copy_of(context.device, buffered);
  if (reduction.lists_worlds) return;
  counts_ = Buffer<std::uint32_t>::filled(context.device, pairs.ends.size / reduction.set_size * columns_.size());
}

std::size_t OutputAccumulator::bytes_per_question(const Plan& plan, Reduction reduction) {
  std::size_t bytes = 0;
  for (const Output& output : plan.outputs) {
    bytes += sizeof(std::uint32_t) + (needs_buffer(output, reduction, false) ? sizeof(Mask) : 0);
  }
  return bytes;
}

AccumulatorView OutputAccumulator::view() const {
  return {counts_.span(), buffers_.span(), static_cast<std::uint32_t>(columns_.size()), blocks_.count(),
          static_cast<std::uint32_t>(pairs_.ends.size)};
}

void OutputAccumulator::open(const BlockRange& blocks) {
  blocks_ = blocks;
  buffers_ = Buffer<Mask>::filled(context_.device, buffered_columns_.size() * blocks.count() * pairs_.ends.size);
}

void OutputAccumulator::close(Span<Mask> masks) {
  const auto sets = static_cast<std::uint32_t>(pairs_.ends.size / reduction_.set_size);
  reduce(context_.device, context_.tuning, buffers_.size() / reduction_.set_size, reduction_.set_size,
         FoldBuffers{view(), pairs_, blocks_, buffered_columns_.span(), sets, reduction_.set_size, reduction_.set_all,
                     masks});
  buffers_ = {};
}

}  // namespace probpath::gpu
