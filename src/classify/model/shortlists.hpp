// Many lists of the best few nodes, which are the same whatever the order in which threads offer them.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

namespace probpath {

struct ScoredNode {
  double score;  // Above 0, and at most 1.
  std::uint32_t node;

  bool beats(const ScoredNode& other) const {
    return score > other.score || (score == other.score && node < other.node);
  }
};

class Shortlists {
 public:
  // Each list keeps the best `length` nodes, which is not 0, of those that score at least `least`.
  Shortlists(std::size_t count, std::size_t length, double least);

  // A little below the square of the least score that could still get on the list.
  float bar(std::uint32_t list) const { return bars_[list].load(std::memory_order_relaxed); }

  void offer(std::uint32_t list, std::span<const ScoredNode> nodes) {
    const std::scoped_lock lock(locks_[list % locks_.size()]);
    List& own = lists_[list];
    for (const ScoredNode& node : nodes) {
      if (node.beats(own.worst)) own.nodes.push_back(node);
    }
    if (own.nodes.size() >= 2 * length_) trim(list, length_ / 4);
  }

  // In no order, once all offers are made.
  std::span<const ScoredNode> best(std::uint32_t list);

 private:
  struct List {
    std::vector<ScoredNode> nodes;
    ScoredNode worst;  // What a newcomer must beat.
  };

  // Leaves at most `slack` nodes more than the length.
  void trim(std::uint32_t list, std::size_t slack);

  std::size_t length_;
  std::vector<List> lists_;
  std::vector<std::atomic<float>> bars_;
  std::array<std::mutex, 512> locks_;
};

}  // namespace probpath
