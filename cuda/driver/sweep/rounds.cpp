// Cuts a call into *rounds*, each a range of its pairs. A round takes a few blocks of worlds at a time, in sweeps that
// it sizes to the device's memory.

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "driver/call.hpp"
#include "driver/sweep/answers.hpp"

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
// A sweep of this size fills any GPU, and a larger one only has more memory to map and more work to lose.
constexpr std::size_t kAmpleSweepBytes = std::size_t{8} << 30;

constexpr double kEntryBytes = sizeof(Mask) + 16;
constexpr double kKeyBytes = 16;
constexpr double kSortedArcBytes = 36;

// Any call may throw OutOfMemory, when even one anchor does not fit. The host's results are then as they were.
class Round {
 public:
  // With `words`, it takes the direct route.
  Round(const Context& context, const Batch& batch, std::size_t first_pair, std::size_t pair_count, Reduction reduction,
        const std::optional<ShortWords>& words)
      : context_(context),
        words_(words),
        uploaded_(context.device, batch, first_pair, pair_count, context.plan.simple),
        pairs_(uploaded_.view()),
        node_bits_(std::bit_width(context.graph.node_count() - 1)),
        accumulator_(context, pairs_, reduction, words.has_value()) {
    if (words) return;
    const std::vector<Term>& terms = context.plan.terms;
    for (const Anchor anchor : {Anchor::source, Anchor::target, Anchor::pair}) {
      if (std::any_of(terms.begin(), terms.end(), [&](const Term& term) { return term.anchor == anchor; })) {
        phases_.push_back(make_phase(anchor));
      }
    }
  }

  // Adds to the counts so far, or writes `masks`. `on_progress` hears the share done of this call.
  void answer(const CoinsView& coins, std::span<Mask> masks, const std::function<void(double)>& on_progress) {
    const Buffer<Mask> pair_masks(context_.device, masks.size());
    accumulator_.open(coins.blocks);
    if (words_) {
      answer_directly(context_, *words_, pairs_, coins, accumulator_);
      on_progress(1);
    }
    double phases_done = 0;
    for (Phase& phase : phases_) {
      for (std::size_t done = 0; done < phase.anchors;) {
        done += sweep_what_fits(phase, done, coins);
        const double share = static_cast<double>(done) / static_cast<double>(phase.anchors);
        on_progress((phases_done + share) / static_cast<double>(phases_.size()));
      }
      ++phases_done;
    }
    accumulator_.close(pair_masks.span());
    pair_masks.download(0, masks);
  }

  void download_counts(std::span<std::uint32_t> counts) const { accumulator_.download(counts); }

 private:
  // The tasks of one kind of anchor.
  struct Phase {
    Anchor anchor;
    Runs groups;  // The pairs by the end that they share. Empty when anchored at the pair.
    std::size_t anchors = 0;
    std::size_t anchors_at_once = 0;  // Learned from sweep to sweep; 0 before the first.
    bool has_failed = false;
  };

  Phase make_phase(Anchor anchor) const {
    if (anchor == Anchor::pair) return {.anchor = anchor, .anchors = pairs_.ends.size};
    Device& device = context_.device;
    Buffer<std::uint64_t> ends(device, pairs_.ends.size);
    Buffer<std::uint64_t> numbers(device, pairs_.ends.size);
    launch(device, pairs_.ends.size, ListEnds{pairs_, anchor == Anchor::target, ends.span(), numbers.span()});
    Phase phase{anchor, sort_into_runs(device, std::move(ends), std::move(numbers), node_bits_)};
    phase.anchors = phase.groups.keys.size();
    return phase;
  }

  double expected_bytes_per_task(const Phase& phase) const {
    const bool keys_first = phase.anchor == Anchor::pair && prefers_keys_first(context_);
    double entries = 0;
    double sorted_arcs = 0;
    for (const Side side : kSides) {
      for (const FrontierId id : needed_frontiers(context_.plan, phase.anchor, side)) {
        const Frontier& frontier = context_.plan.frontiers[side][id];
        entries += frontier.expected_nodes;
        sorted_arcs = std::max(sorted_arcs, frontier.expected_arcs);
      }
    }
    // Long before sorting takes the memory of a dense table, a sweep pulls.
    const double scratch = std::min(sorted_arcs * kSortedArcBytes, context_.graph.node_count() * kEntryBytes);
    const double questions = static_cast<double>(pairs_.ends.size) / static_cast<double>(phase.anchors);
    const auto terms = static_cast<double>(std::ranges::count(context_.plan.terms, phase.anchor, &Term::anchor));
    const double answers = questions * (sizeof(SweptQuestion) + terms * sizeof(std::uint64_t)) +
                           (phase.anchor == Anchor::pair ? terms * sizeof(Mask) : 0);
    return entries * (keys_first ? kKeyBytes : kEntryBytes) + scratch + answers + 2 * kEntryBytes;
  }

  // Returns how many anchors it did, from `first` on.
  std::size_t sweep_what_fits(Phase& phase, std::size_t first, const CoinsView& coins) {
    Device& device = context_.device;
    const auto aim = static_cast<double>(std::min(device.available() / 2, kAmpleSweepBytes));
    const auto within_phase = [&](double anchors) {
      return static_cast<std::size_t>(std::clamp(anchors, 1.0, static_cast<double>(phase.anchors)));
    };
    if (phase.anchors_at_once == 0) {
      phase.anchors_at_once = within_phase(aim / (expected_bytes_per_task(phase) * coins.blocks.count()));
    }
    for (;;) {
      const std::size_t anchors = std::min(phase.anchors_at_once, phase.anchors - first);
      if (anchors < phase.anchors) context_.tuning.report(Route::split_tasks);
      device.take_peak();
      try {
        sweep(phase, first, anchors, coins);
      } catch (const OutOfMemory&) {
        if (anchors == 1) throw;
        phase.anchors_at_once = anchors / 2;
        phase.has_failed = true;
        continue;
      }
      // Size the next sweep by what this one took. After a failure grow slowly, to fail again seldom.
      if (anchors == phase.anchors_at_once) {
        const auto taken = static_cast<double>(device.take_peak() - device.used());
        const auto size = static_cast<double>(anchors);
        phase.anchors_at_once =
            within_phase(std::min(size * aim / taken, phase.has_failed ? size * 1.25 + 1 : size * 8));
      }
      return anchors;
    }
  }

  void sweep(const Phase& phase, std::size_t first, std::size_t anchors, const CoinsView& coins) {
    Sweep sweep{context_,
                {.pairs = pairs_,
                 .anchors = static_cast<std::uint32_t>(anchors),
                 .blocks = coins.blocks.count(),
                 .nodes = context_.graph.node_count(),
                 .node_bits = node_bits_,
                 .backward = phase.anchor == Anchor::target},
                coins};
    if (phase.anchor == Anchor::pair) {
      sweep.tasks.first_pair = static_cast<std::uint32_t>(first);
      answer_pair_terms(sweep, accumulator_);
      return;
    }
    const Runs& groups = phase.groups;
    sweep.tasks.shared_starts = groups.keys.span().slice(first, anchors);
    const std::size_t begin = first == 0 ? 0 : groups.starts.read(first);
    const std::size_t end = first + anchors == phase.anchors ? pairs_.ends.size : groups.starts.read(first + anchors);
    answer_shared_terms(sweep, groups.payload.span().slice(begin, end - begin), accumulator_);
  }

  const Context& context_;
  const std::optional<ShortWords>& words_;
  DevicePairs uploaded_;
  PairsView pairs_;
  std::uint32_t node_bits_;
  std::vector<Phase> phases_;
  OutputAccumulator accumulator_;
};

// Returns the pairs of a round, and the shape of its blocks. A quarter of the memory goes to the round itself, at most
// a third to the table, and the rest to sweeps.
std::pair<std::size_t, BlockShape> first_shape(const Context& context, const Batch& batch, const BlockRange& all,
                                               Reduction reduction, bool is_direct) {
  constexpr std::size_t kPairBytes = 64;  // The pair, and its place in the groups.
  if (context.device.available() < context.device.budget() / 2) context.graph.evict(context.plan);
  const EdgeRange edges = context.graph.uncertain_edges(context.plan);
  const bool has_table = context.graph.has_table(edges, all);
  if (!has_table) context.graph.drop_table();
  const std::size_t memory = context.device.available();
  const std::size_t question_bytes = kPairBytes + (reduction.lists_worlds ? sizeof(Mask) : 0) +
                                     OutputAccumulator::bytes_per_question(context.plan, reduction);
  const std::size_t questions = std::clamp<std::size_t>(memory / 4 / question_bytes, 1, kMaxQuestions);
  const std::size_t pairs =
      std::max<std::size_t>(std::min(questions, batch.pairs.size()) / batch.set_size, 1) * batch.set_size;
  const double crossings =
      context.plan.expected_crossings * static_cast<double>(pairs) / static_cast<double>(batch.pairs.size());
  std::size_t blocks = std::clamp<std::size_t>(questions / pairs, 1, all.count());
  blocks = std::min(blocks, static_cast<std::size_t>(kAmpleCrossings / (crossings + 1)) + 1);

  const auto rows = static_cast<double>(edges.size());
  const double reads = crossings * (!is_direct && prefers_keys_first(context) ? kKeysFirstSurvivors : 1);
  const bool table_pays = reads >= kTableReadsToPay * rows || rows * static_cast<double>(blocks) <= kSmallTableRows;
  const std::size_t fitting_blocks = edges.size() == 0 ? 0 : memory / 3 / sizeof(Mask) / edges.size();
  const bool table = has_table || (fitting_blocks != 0 && chosen(context.tuning.mask_table, table_pays));
  if (table && !has_table) blocks = std::min(blocks, fitting_blocks);
  return {pairs, {static_cast<std::uint32_t>(blocks), table}};
}

}  // namespace

void answer_plan(const Context& context, const Batch& batch, const Worlds& worlds, Answers answers) {
  if (worlds.count == 0) std::ranges::fill(answers.counts, 0);
  if (worlds.count == 0 || answers.empty()) return;
  const Reduction reduction{batch.set_size, batch.set_all, !answers.masks.empty()};
  const std::optional<ShortWords> words = plan_direct(context, batch.pairs, worlds.block_count());
  const auto start = first_shape(context, batch, blocks_of(worlds), reduction, words.has_value());
  BlockShape shape = start.second;
  RisingProgress progress{batch};
  const auto run_round = [&](std::size_t first, std::size_t count) {
    Round round(context, batch, first, count, reduction, words);
    for (std::uint32_t first_block = 0; first_block < worlds.block_count(); first_block += shape.blocks) {
      const CoinsView coins = shape.coins(context, worlds, first_block);
      if (coins.blocks.count() > 1) context.tuning.report(Route::many_blocks);
      if (!coins.thresholds.empty()) context.tuning.report(shape.table ? Route::mask_table : Route::masks_on_demand);
      round.answer(coins, reduction.lists_worlds ? answers.masks.subspan(first, count) : answers.masks,
                   [&](double share) {
                     const double of_round = (first_block + share * coins.blocks.count()) / worlds.block_count();
                     progress.report(static_cast<double>(first) + of_round * static_cast<double>(count));
                   });
    }
    const auto cells = [&](std::size_t pairs) { return pairs / batch.set_size * context.plan.outputs.size(); };
    if (!reduction.lists_worlds) round.download_counts(answers.counts.subspan(cells(first), cells(count)));
  };
  run_in_parts(context, batch, start.first, run_round, [&](std::size_t) { return shape.shrink(context); });
}

}  // namespace probpath::gpu
