// Kernels that turn pairs into questions for a sweep, and the masks of terms into counts.
//
// A *question* is one pair in one block. Whatever is recorded for it is ORed in, so a sweep that runs out of memory
// half-way can be run again in parts.
#pragma once

#include <cstdint>

#include "kernels/crossing.hpp"
#include "kernels/views.hpp"
#include "plan/backend.hpp"

namespace probpath::gpu {

// Item: a pair. Lists it under one of its ends, for sorting.
struct ListEnds {
  static constexpr Scope kScope = Scope::thread;
  PairsView pairs;
  bool target;
  Span<std::uint64_t> ends;
  Span<std::uint64_t> numbers;

  PROBPATH_DEVICE void operator()(std::uint32_t pair) const {
    ends[pair] = pairs.end(pair, target);
    numbers[pair] = pair;
  }
};

// Item: a question. For tasks that belong to one pair, question i is task i's.
struct AskQuestions {
  static constexpr Scope kScope = Scope::thread;
  TasksView tasks;
  Span<const std::uint64_t> served;  // The pairs that shared tasks serve.
  Span<std::uint32_t> askers;
  Span<std::uint64_t> goals;  // The question's task, at the pair's far end.

  PROBPATH_DEVICE void operator()(std::uint32_t question) const {
    std::uint32_t task = question;
    std::uint32_t pair = tasks.own_pair(question);
    if (pair == kNone) {
      const auto pairs = static_cast<std::uint32_t>(served.size);
      pair = static_cast<std::uint32_t>(served[question % pairs]);
      task = question / pairs * tasks.anchors + lower_bound(tasks.shared_starts, tasks.pairs.end(pair, tasks.backward));
    }
    askers[question] = pair;
    goals[question] = tasks.key(task, tasks.pairs.end(pair, !tasks.backward));
  }
};

struct QuestionsView {
  TasksView tasks;
  Span<const std::uint32_t> askers;
  Span<const std::uint64_t> goals;
};

// Item: a question. Flags it if the frontier holds its goal in a world in which the term succeeds.
struct RaiseDoubts {
  static constexpr Scope kScope = Scope::warp;
  QuestionsView questions;
  FrontierView frontier;
  bool if_hidden;  // Which pairs this frontier is listed for.
  Span<const Mask> successes;
  Span<std::uint8_t> doubted;

  PROBPATH_DEVICE void operator()(std::uint32_t question) const {
    const TasksView& tasks = questions.tasks;
    if (tasks.pairs.hides_any(questions.askers[question]) != if_hidden) return;
    const std::uint64_t goal = questions.goals[question];
    const std::uint32_t slot = frontier.find(tasks, tasks.task_of(goal), tasks.node_of(goal));
    if (slot == kNone) return;
    const WarpMask both = WarpMask::load(frontier.rows[slot]) & WarpMask::load(successes[question]);
    if (both.any()) once([&] { doubted[question] = 1; });
  }
};

// Item: a question. Enters a term's answer for one output, whose `tallies` and `unions` go by block and then by pair.
struct RecordTerm {
  static constexpr Scope kScope = Scope::warp;
  QuestionsView questions;
  Span<const Mask> successes;
  Span<const std::uint8_t> doubted;
  Span<std::uint32_t> tallies;
  Span<Mask> unions;  // Empty if this is the output's only term, which is then counted at once.

  PROBPATH_DEVICE void operator()(std::uint32_t question) const {
    const TasksView& tasks = questions.tasks;
    const std::uint32_t pair = questions.askers[question];
    if (!tasks.pairs.has_terms(pair)) return;
    const std::size_t place = tasks.block(tasks.task_of(questions.goals[question])) * tasks.pairs.ends.size + pair;
    const WarpMask success = WarpMask::load(successes[question]);
    if (!unions.empty()) success.add_to(unions[place]);
    const std::uint32_t hits = unions.empty() ? success.count() : 0;
    once([&] { tallies[place] |= hits | (doubted[question] != 0 ? kInDoubt : 0); });
  }
};

// Item: a question.
struct CountUnions {
  static constexpr Scope kScope = Scope::warp;
  Span<const Mask> unions;
  Span<std::uint32_t> tallies;

  PROBPATH_DEVICE void operator()(std::uint32_t place) const {
    const std::uint32_t hits = WarpMask::load(unions[place]).count();
    once([&] { tallies[place] |= hits; });
  }
};

// Item: a pair. Adds one output's tallies, over the blocks, to its count.
struct AddTallies {
  static constexpr Scope kScope = Scope::thread;
  PairsView pairs;
  BlockRange blocks;
  Span<const std::uint32_t> tallies;
  bool empty_word;
  std::uint32_t output;
  std::uint32_t outputs;
  Span<std::uint32_t> counts;

  PROBPATH_DEVICE void operator()(std::uint32_t pair) const {
    std::uint32_t hits = 0;
    std::uint32_t doubt = 0;
    PROBPATH_UNROLL_4
    for (std::size_t place = pair; place < tallies.size; place += pairs.ends.size) {
      hits += tallies[place] & ~kInDoubt;
      doubt |= tallies[place] & kInDoubt;
    }
    std::uint32_t& count = counts[std::size_t{pair} * outputs + output];
    count = empty_word && pairs.is_loop(pair) ? count + blocks.worlds : (count + hits) | doubt;
  }
};

// Item: a pair.
struct NarrowMasks {
  static constexpr Scope kScope = Scope::warp;
  PairsView pairs;
  std::uint32_t worlds;
  Span<const Mask> unions;
  bool empty_word;
  Span<Mask> masks;

  PROBPATH_DEVICE void operator()(std::uint32_t pair) const {
    const WarpMask success = empty_word && pairs.is_loop(pair) ? WarpMask::first(worlds) : WarpMask::load(unions[pair]);
    (WarpMask::load(masks[pair]) & success).store(masks[pair]);
  }
};

}  // namespace probpath::gpu
