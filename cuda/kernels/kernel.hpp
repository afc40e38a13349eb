// Every kernel. Each is a struct of arguments whose call operator does one item; a device supplies the loop around it.
// Items of one launch never read what another writes, so they may run in any order.
#pragma once

#include <variant>

#include "kernels/advance.hpp"
#include "kernels/answer.hpp"
#include "kernels/circuits.hpp"
#include "kernels/crossing.hpp"
#include "kernels/entries.hpp"
#include "kernels/meet.hpp"
#include "kernels/reduce.hpp"

namespace probpath::gpu {

template <class... Jobs>
using KernelWith =
    std::variant<DrawTable, PhiloxInEveryLane, StartTasks, CountArcs, Expand, FlagRunStarts, PickEntries, KeyCells,
                 FindTaskStarts, IndexEntries, RankAddition, MergeKeys, MergeRows, ListEnds, AskQuestions, RaiseDoubts,
                 RecordTerm, CountUnions, AddTallies, NarrowMasks, SearchCircuits, TakeSums, CountPieces<Jobs>...,
                 GatherPieces<Jobs>..., FinishItems<Jobs>...>;

struct Kernel {
  KernelWith<GatherRuns, PullTiles, ReachGoals, MarkMatches, FoldTasks> body;
};

}  // namespace probpath::gpu
