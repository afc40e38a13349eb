#include "driver/sweep/call.hpp"

#include <algorithm>
#include <optional>

#include "driver/sweep/round.hpp"

namespace probpath::gpu {
namespace {

constexpr std::size_t kMaxQuestions = std::size_t{1} << 26;
// Blocks of worlds share launches until these cross about this many arcs, which is enough to fill a GPU.
constexpr double kAmpleCrossings = 1 << 26;
// A table pays once each of its masks is read about twice, and always if it is this small.
constexpr double kTableReadsToPay = 2;
constexpr double kSmallTableRows = 1 << 16;
// The planner counts the arcs of whole frontiers, but going by keys first draws masks for few of them.
constexpr double kKeysFirstSurvivors = 1.0 / 16;

// How much of a call is done at once.
struct Shape {
  std::size_t pairs;
  std::uint32_t blocks;
  bool table;
};

// One call to the backend. Exactly one of `counts` and `masks` is not empty.
class Call {
 public:
  Call(const Context& context, const Batch& batch, const BlockRange& blocks, std::span<std::uint32_t> counts,
       std::span<Mask> masks)
      : context_(context),
        batch_(batch),
        blocks_(blocks),
        counts_(counts),
        masks_(masks),
        reduction_(masks.empty() ? Reduction{batch.set_size, batch.set_all} : Reduction{.lists_worlds = true}),
        edges_(context.graph.uncertain_edges(context.plan)),
        words_(plan_direct(context, batch.pairs, blocks.count())) {}

  void run() {
    if (context_.device.available() < context_.device.budget() / 2) context_.graph.evict(context_.plan);
    Shape shape = first_shape();
    for (std::size_t done = 0; done < batch_.pairs.size();) {
      shape.pairs = std::min(shape.pairs, batch_.pairs.size() - done);
      if (shape.pairs < batch_.pairs.size()) context_.tuning.report(Route::split_batch);
      try {
        run_round(done, shape);
        done += shape.pairs;
      } catch (const OutOfMemory& failure) {
        shrink(shape, failure);
      }
    }
  }

 private:
  // Rounds down, but not to none.
  std::size_t whole_sets(std::size_t pairs) const {
    return std::max<std::size_t>(pairs / reduction_.set_size, 1) * reduction_.set_size;
  }

  // A quarter of the memory goes to the round, a third at most to the table, and the rest to sweeps.
  Shape first_shape() {
    const bool has_table = context_.graph.has_table(edges_, blocks_);
    if (!has_table) context_.graph.drop_table();
    const std::size_t memory = context_.device.available();
    const std::size_t questions =
        std::clamp<std::size_t>(memory / 4 / Round::bytes_per_question(context_.plan, reduction_), 1, kMaxQuestions);
    const std::size_t pairs = whole_sets(std::min(questions, batch_.pairs.size()));

    const double crossings =
        context_.plan.expected_crossings * static_cast<double>(pairs) / static_cast<double>(batch_.pairs.size());
    std::size_t blocks = std::clamp<std::size_t>(questions / pairs, 1, blocks_.count());
    blocks = std::min(blocks, static_cast<std::size_t>(kAmpleCrossings / (crossings + 1)) + 1);

    const auto rows = static_cast<double>(edges_.size());
    const double reads = crossings * (!words_ && prefers_keys_first(context_) ? kKeysFirstSurvivors : 1);
    const bool pays = reads >= kTableReadsToPay * rows || rows * static_cast<double>(blocks) <= kSmallTableRows;
    const std::size_t fitting_blocks = edges_.size() == 0 ? 0 : memory / 3 / sizeof(Mask) / edges_.size();
    const bool table = has_table || (fitting_blocks != 0 && chosen(context_.tuning.mask_table, pays));
    if (table && !has_table) blocks = std::min(blocks, fitting_blocks);
    return {pairs, static_cast<std::uint32_t>(blocks), table};
  }

  void shrink(Shape& shape, const OutOfMemory& failure) const {
    if (context_.graph.evict(context_.plan)) return;
    if (shape.blocks > 1) {
      shape.blocks /= 2;
    } else if (shape.table) {
      shape.table = false;
    } else if (shape.pairs > reduction_.set_size) {
      shape.pairs = whole_sets(shape.pairs / 2);
    } else {
      throw too_little_memory(context_.device, failure);
    }
    context_.graph.drop_table();
  }

  void run_round(std::size_t first_pair, const Shape& shape) {
    Round round(context_, batch_, first_pair, shape.pairs, reduction_, words_);
    for (std::uint32_t first_block = 0; first_block < blocks_.count(); first_block += shape.blocks) {
      const BlockRange blocks = blocks_.slice(first_block, shape.blocks);
      if (blocks.count() > 1) context_.tuning.report(Route::many_blocks);
      if (edges_.size() != 0) context_.tuning.report(shape.table ? Route::mask_table : Route::masks_on_demand);
      const CoinsView coins = context_.graph.coins(edges_, blocks, shape.table);
      const auto on_progress = [&](double share) {
        const double of_round = (first_block + share * blocks.count()) / blocks_.count();
        report_progress(static_cast<double>(first_pair) + of_round * static_cast<double>(shape.pairs));
      };
      if (masks_.empty()) {
        round.count(coins, on_progress);
      } else {
        round.list(coins, masks_.subspan(first_pair, shape.pairs), on_progress);
      }
    }
    const auto cells = [&](std::size_t pairs) { return pairs / reduction_.set_size * context_.plan.outputs.size(); };
    if (masks_.empty()) round.download_counts(counts_.subspan(cells(first_pair), cells(shape.pairs)));
  }

  // A round that is run again does not move the report backwards.
  void report_progress(double pairs_done) {
    pairs_reported_ = std::max(pairs_reported_, pairs_done);
    if (batch_.on_progress) batch_.on_progress(pairs_reported_ / static_cast<double>(batch_.pairs.size()));
  }

  Context context_;
  const Batch& batch_;
  BlockRange blocks_;
  std::span<std::uint32_t> counts_;
  std::span<Mask> masks_;
  Reduction reduction_;
  EdgeRange edges_;
  std::optional<ShortWords> words_;
  double pairs_reported_ = 0;
};

}  // namespace

void count_worlds(const Context& context, const Batch& batch, const Worlds& worlds, std::span<std::uint32_t> counts) {
  if (worlds.count == 0) std::ranges::fill(counts, 0);
  if (worlds.count == 0 || counts.empty()) return;
  Call(context, batch, {worlds.block(0).key, worlds.first_block, worlds.count, worlds.stratified}, counts, {}).run();
}

void list_pair_worlds(const Context& context, const Batch& batch, const Block& block, std::span<Mask> masks) {
  if (!masks.empty()) Call(context, batch, {block.key, block.index, block.worlds, block.stratified}, {}, masks).run();
}

}  // namespace probpath::gpu
