#include "driver/sweep/round.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "driver/sweep/terms.hpp"

namespace probpath::gpu {
namespace {

// A sweep of this size fills any GPU, and a larger one only has more memory to map and more work to lose.
constexpr std::size_t kAmpleSweepBytes = std::size_t{8} << 30;

constexpr double kEntryBytes = sizeof(Mask) + 16;
constexpr double kKeyBytes = 16;
constexpr double kSortedArcBytes = 36;

}  // namespace

Round::Round(const Context& context, const Batch& batch, std::size_t first_pair, std::size_t pair_count,
             Reduction reduction, const std::optional<ShortWords>& words)
    : context_(context),
      words_(words),
      uploaded_(context.device, batch, first_pair, pair_count, context.plan.simple),
      pairs_(uploaded_.view()),
      node_bits_(std::bit_width(context.graph.node_count() - 1)),
      ledger_(context, pairs_, reduction, words.has_value()) {
  if (words) return;
  const std::vector<Term>& terms = context.plan.terms;
  for (const Anchor anchor : {Anchor::source, Anchor::target, Anchor::pair}) {
    if (std::any_of(terms.begin(), terms.end(), [&](const Term& term) { return term.anchor == anchor; })) {
      phases_.push_back(make_phase(anchor));
    }
  }
}

std::size_t Round::bytes_per_question(const Plan& plan, Reduction reduction) {
  constexpr std::size_t kPairBytes = 64;  // The pair, and its place in the groups.
  return kPairBytes + (reduction.lists_worlds ? sizeof(Mask) : 0) + Ledger::bytes_per_question(plan, reduction);
}

Round::Phase Round::make_phase(Anchor anchor) const {
  if (anchor == Anchor::pair) return {.anchor = anchor, .anchors = pairs_.ends.size};
  Device& device = context_.device;
  Buffer<std::uint64_t> ends(device, pairs_.ends.size);
  Buffer<std::uint64_t> numbers(device, pairs_.ends.size);
  launch(device, pairs_.ends.size, ListEnds{pairs_, anchor == Anchor::target, ends.span(), numbers.span()});
  Phase phase{anchor, sort_into_runs(device, std::move(ends), std::move(numbers), node_bits_)};
  phase.anchors = phase.groups.keys.size();
  return phase;
}

void Round::count(const CoinsView& coins, const std::function<void(double)>& on_progress) {
  answer(coins, {}, on_progress);
}

void Round::list(const CoinsView& coins, std::span<Mask> masks, const std::function<void(double)>& on_progress) {
  const Buffer<Mask> pair_masks(context_.device, masks.size());
  answer(coins, pair_masks.span(), on_progress);
  pair_masks.download(0, masks);
}

void Round::answer(const CoinsView& coins, Span<Mask> pair_masks, const std::function<void(double)>& on_progress) {
  ledger_.open(coins.blocks);
  if (words_) {
    answer_directly(context_, *words_, pairs_, coins, ledger_);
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
  ledger_.close(pair_masks);
}

double Round::expected_bytes_per_task(const Phase& phase) const {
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

std::size_t Round::sweep_what_fits(Phase& phase, std::size_t first, const CoinsView& coins) {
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
      phase.anchors_at_once = within_phase(std::min(size * aim / taken, phase.has_failed ? size * 1.25 + 1 : size * 8));
    }
    return anchors;
  }
}

void Round::sweep(const Phase& phase, std::size_t first, std::size_t anchors, const CoinsView& coins) {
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
    answer_pair_terms(sweep, ledger_);
    return;
  }
  const Runs& groups = phase.groups;
  sweep.tasks.shared_starts = groups.keys.span().slice(first, anchors);
  const std::size_t begin = first == 0 ? 0 : groups.starts.read(first);
  const std::size_t end = first + anchors == phase.anchors ? pairs_.ends.size : groups.starts.read(first + anchors);
  answer_shared_terms(sweep, groups.cargo.span().slice(begin, end - begin), ledger_);
}

}  // namespace probpath::gpu
