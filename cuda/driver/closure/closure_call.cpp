// Searches pairs from both ends, thousands at once, in as many blocks and with as much of a core as the device holds.
#include <algorithm>
#include <array>
#include <utility>

#include "driver/closure/wave.hpp"

namespace probpath::gpu {
namespace {

// What is known of one side of each task: see SideView.
struct SideRows {
  Buffer<Mask> rows;

  SideView view() const {
    const std::size_t tasks = rows.size() / 3;
    return {rows.span().slice(0, tasks), rows.span().slice(tasks, tasks), rows.span().slice(2 * tasks, tasks)};
  }
};

// Both sides take a step in each round. Only adds to `found`, so it can be run again in parts.
void search_both_ways(const Sweep& forward, const Closure& closure, Span<const Mask> core, Span<Mask> found) {
  forward.tuning.report(Route::two_way);
  const Product& product = closure.product;
  Device& device = forward.device;
  const TasksView& tasks = forward.tasks;
  const std::array<SideRows, 2> sides{
      {{{device, 3 * std::size_t{tasks.count()}}}, {{device, 3 * std::size_t{tasks.count()}}}}};
  launch(device, tasks.count(),
         OpenSearches{tasks, forward.coins.blocks, product.empty_word, found, {sides[0].view(), sides[1].view()}});

  std::vector<Wave> waves;
  for (const Side side : kSides) {
    Sweep sweep = forward;
    sweep.tasks.backward = side == kBackward;
    // The first round takes both sides' first hops, which are the other side's last.
    std::vector<Move> moves = product.moves[side];
    std::erase_if(moves, [&](const Move& move) { return move.to == opposite(side); });
    waves.emplace_back(sweep, product, std::move(moves)).gains[side] = start_frontier(sweep);
  }
  for (const Move& move : product.moves[kForward]) {
    if (move.from != kForward || move.to != kBackward) continue;
    launch(device, tasks.count(),
           CrossBetweenEnds{tasks, forward.coins, forward.arcs(move.relation), sides[0].view().wanted, found});
  }
  for (;;) {
    for (const Side side : kSides) waves[side].limit({.wanted = sides[side].view().wanted, .core = core});
    if (waves[kForward].is_spent() && waves[kBackward].is_spent()) return;
    for (const Side side : kSides) {
      waves[side].step();
      for (std::uint32_t state = Product::kFirstInner; state < product.states; ++state) {
        const DeviceFrontier& gains = waves[side].gains[state];
        DeviceFrontier& other = waves[opposite(side)].reached[state];
        if (gains.empty()) continue;
        launch(device, gains.size(),
               MeetOtherSide{tasks, gains.view(), other.empty() ? FrontierView{} : searchable(forward, other),
                             core_of(core, tasks, state), closure.core == Core::shortcut, sides[side].view(), found});
      }
    }
    launch(device, tasks.count(), EndRound{tasks, found, {sides[0].view(), sides[1].view()}});
  }
}

class ClosureCall {
 public:
  ClosureCall(const Context& context, const Closure& closure, const Batch& batch, const Worlds& worlds)
      : context_(context),
        closure_(closure),
        batch_(batch),
        worlds_(worlds),
        finds_core_(!closure.candidates.empty()),
        shape_(BlockShape::for_product(
            context, worlds, static_cast<double>(batch.pairs.size()) + core_rows(),
            closure.expected_arcs * static_cast<double>(batch.pairs.size()) + 16 * core_rows())) {}

  void run(Answers answers) {
    run_in_parts(
        context_, batch_, batch_.pairs.size(),
        [&](std::size_t first, std::size_t count) { run_pairs(first, count, answers.counts, answers.masks); },
        [&](std::size_t count) { return shrink(count); });
  }

 private:
  // The core, and the two sweeps with their gains.
  double core_rows() const {
    return finds_core_ ? 6.0 * (closure_.product.states - Product::kFirstInner) * context_.graph.node_count() : 0;
  }

  // Every part of a batch would find the core again, so the core is given up first if it takes more than the pairs.
  bool shrink(std::size_t pairs) {
    if (shape_.shrink(context_)) return true;
    return (pairs == batch_.set_size || core_rows() > static_cast<double>(pairs)) && std::exchange(finds_core_, false);
  }

  void run_pairs(std::size_t first, std::size_t size, std::span<std::uint32_t> counts, std::span<Mask> masks) {
    Device& device = context_.device;
    const DevicePairs pairs(device, batch_, first, size, context_.plan.simple);
    const std::size_t sets = size / batch_.set_size;
    const auto sums = Buffer<std::uint64_t>::filled(device, counts.empty() ? 0 : sets);
    for (std::uint32_t first_block = 0; first_block < worlds_.block_count(); first_block += shape_.blocks) {
      const BlockSweep whole(context_, pairs.view(), shape_.coins(context_, worlds_, first_block));
      const std::uint32_t blocks = whole.sweep().tasks.blocks;
      const auto found = Buffer<Mask>::filled(device, size * blocks);
      const Buffer<Mask> core =
          finds_core_ ? find_core(whole.sweep(), closure_, found.span(), [&] { progress_.report(0); }) : Buffer<Mask>();
      for (std::size_t done = 0; done < size;) {
        done += search_what_fits(whole.sweep(), done, core.span(), found.span());
        progress_.report(static_cast<double>(first) +
                         static_cast<double>(size * first_block + done * blocks) / worlds_.block_count());
      }
      if (counts.empty()) return found.download(0, masks.subspan(first, size));
      launch(device, sets * blocks, CountFound{found.span(), batch_.set_size, batch_.set_all, sums.span()});
    }
    download_counts(sums, counts.subspan(first / batch_.set_size, sets));
  }

  // Returns how many pairs it did, from `first` on.
  std::size_t search_what_fits(Sweep sweep, std::size_t first, Span<const Mask> core, Span<Mask> found) {
    constexpr double kAmpleBytes = 8e9;
    constexpr double kBytesPerArc = 2 * sizeof(Mask);
    const double aim = std::min(static_cast<double>(context_.device.available()) / 2, kAmpleBytes);
    const double fitting = aim / ((closure_.expected_arcs + 16) * kBytesPerArc * sweep.tasks.blocks);
    sweep.tasks.shared_starts = {};
    sweep.tasks.first_pair = static_cast<std::uint32_t>(first);
    for (;;) {
      const std::size_t left = sweep.tasks.pairs.ends.size - first;
      sweep.tasks.anchors =
          static_cast<std::uint32_t>(std::clamp(std::min(fitting, most_anchors_), 1.0, static_cast<double>(left)));
      if (sweep.tasks.anchors < left) context_.tuning.report(Route::split_tasks);
      try {
        search_both_ways(sweep, closure_, core, found);
        most_anchors_ *= 1.25;
        return sweep.tasks.anchors;
      } catch (const OutOfMemory&) {
        if (sweep.tasks.anchors == 1) throw;
        most_anchors_ = sweep.tasks.anchors / 2.0;
      }
    }
  }

  const Context& context_;
  const Closure& closure_;
  const Batch& batch_;
  const Worlds& worlds_;
  bool finds_core_;
  BlockShape shape_;
  double most_anchors_ = kMaxItems;
  RisingProgress progress_{batch_};
};

}  // namespace

void answer_closure(const Context& context, const Closure& closure, const Batch& batch, const Worlds& worlds,
                    Answers answers) {
  ClosureCall(context, closure, batch, worlds).run(answers);
}

}  // namespace probpath::gpu
