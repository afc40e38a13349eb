// Kernels that turn pairs into *questions* for a sweep, each one pair in one block, and answer them.
#pragma once

#include <cstdint>

#include "kernels/accumulator.hpp"
#include "kernels/meet.hpp"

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

struct SweptQuestion {
  std::uint32_t pair;
  std::uint32_t task;
  std::uint32_t block;
};

// Item: a question.
struct AskQuestions {
  static constexpr Scope kScope = Scope::thread;
  TasksView tasks;
  Span<const std::uint64_t> served;  // The pairs that shared tasks serve. Otherwise question i is task i's.
  Span<SweptQuestion> questions;

  PROBPATH_DEVICE void operator()(std::uint32_t question) const {
    if (served.empty()) {
      questions[question] = {tasks.own_pair(question), question, tasks.block(question)};
      return;
    }
    const auto pairs = static_cast<std::uint32_t>(served.size);
    const auto pair = static_cast<std::uint32_t>(served[question % pairs]);
    const std::uint32_t anchor = lower_bound(tasks.shared_starts, tasks.pairs.end(pair, tasks.backward));
    questions[question] = {pair, question / pairs * tasks.anchors + anchor, question / pairs};
  }
};

// A join of a frontier with the pair's other end.
struct EndJoin {
  FrontierView from;  // Ready for `find`.
  ArcsView into;      // The relation, as it leaves that end.
  bool to_target;
};

// A term, as parts of the tables of AnswerTerms.
struct TermEntry {
  Range joins;
  Range rechecks;
  Range rechecks_if_hidden;
  Range columns;
  std::uint32_t first_met_row = kNone;  // If it has joins between two frontiers: CrossBridges' row for task 0.
};

// A Job. Item: a term and a question, by term. Keeps the worlds in which the term succeeds in registers, from its joins
// to the accumulator. Its list is as long as that of its longest join, and a part of it is that part of each join's.
struct AnswerTerms {
  static constexpr std::uint32_t kWidth = 1;
  TasksView tasks;
  CoinsView coins;
  Span<const SweptQuestion> questions;
  Span<const TermEntry> terms;
  Span<const EndJoin> joins;
  Span<const FrontierView> rechecks;
  Span<const Column> columns;
  Span<const Mask> met_rows;
  AccumulatorView accumulator;
  bool short_lists;  // None is to be cut, so none need be measured.

  PROBPATH_DEVICE const TermEntry& term_of(std::uint32_t item) const {
    return terms[item / static_cast<std::uint32_t>(questions.size)];
  }
  PROBPATH_DEVICE SweptQuestion question_of(std::uint32_t item) const {
    return questions[item % static_cast<std::uint32_t>(questions.size)];
  }
  PROBPATH_DEVICE Intersection intersect(const EndJoin& join, SweptQuestion question) const {
    return {tasks, join.from, join.into, question.task, tasks.pairs.end(question.pair, join.to_target)};
  }

  PROBPATH_DEVICE std::uint32_t length(std::uint32_t item) const {
    if (short_lists) return kNone;
    const Range own = term_of(item).joins;
    std::uint32_t longest = 0;
    for (std::uint32_t join = own.begin; join < own.end; ++join) {
      const std::uint32_t length = intersect(joins[join], question_of(item)).length();
      if (length > longest) longest = length;
    }
    return longest;
  }

  PROBPATH_DEVICE Tile<1> gather(std::uint32_t item, std::uint32_t begin, std::uint32_t end) const {
    const SweptQuestion question = question_of(item);
    WarpMask success = WarpMask::none();
    if (!tasks.pairs.has_terms(question.pair)) return {success};
    const Range own = term_of(item).joins;
    for (std::uint32_t join = own.begin; join < own.end; ++join) {
      const Intersection both = intersect(joins[join], question);
      success |= both.reach(coins, question.block, question.pair, begin, lesser(end, both.length()));
    }
    return {success};
  }

  PROBPATH_DEVICE void finish(std::uint32_t item, const Tile<1>& tile) const {
    const SweptQuestion question = question_of(item);
    const TermEntry& term = term_of(item);
    WarpMask success = tile.masks[0];
    if (term.first_met_row != kNone) success |= WarpMask::load(met_rows[term.first_met_row + question.task]);
    if (!success.any()) return;
    const bool flagged = passes_far_end(tasks.pairs.hides_any(question.pair) ? term.rechecks_if_hidden : term.rechecks,
                                        question, success);
    const Range own = term.columns;
    for (std::uint32_t column = own.begin; column < own.end; ++column) {
      if (flagged) {
        accumulator.flag_for_recheck(columns[column], question.pair);
      } else {
        accumulator.enter(columns[column], question.block, question.pair, success);
      }
    }
  }

  // Whether one of these frontiers holds the pair's far end, in a world in which the term succeeds.
  PROBPATH_DEVICE bool passes_far_end(Range some, SweptQuestion question, const WarpMask& success) const {
    for (std::uint32_t nth = some.begin; nth < some.end; ++nth) {
      const FrontierView& frontier = rechecks[nth];
      const std::uint32_t slot = frontier.find(tasks, question.task, tasks.pairs.end(question.pair, !tasks.backward));
      if (slot != kNone && (WarpMask::load(frontier.rows[slot]) & success).any()) return true;
    }
    return false;
  }
};

}  // namespace probpath::gpu
