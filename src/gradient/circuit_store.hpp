#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "circuit/circuit_builder.hpp"
#include "gradient/differentiator.hpp"
#include "support/progress.hpp"

namespace probpath {

// Supplies the circuits of a list of questions: those that it has kept, and the others compiled anew on all threads.
class CircuitStore {
 public:
  using Take = std::function<void(std::vector<CircuitJob>&)>;

  CircuitStore(const CircuitGraph& graph, std::vector<Question> questions, CircuitStyle style);

  std::span<const Question> questions() const { return questions_; }
  std::size_t bytes() const;

  // Tries a few questions, to see from which end they should share their circuits, if from any.
  void choose_side(std::size_t memory);
  // Compiles the questions and keeps their circuits, until they fill half the memory.
  void keep(std::size_t memory, const OnProgress& on_progress);

  // The places in `asked`, with the questions of one end together. Even without a shared circuit, those cross many of
  // the same edges, which then stay in the cache.
  std::vector<std::uint32_t> arrange(std::span<const std::uint32_t> asked) const;
  // Gives `take` a job for each of the arranged questions, as many at a time as suit the memory. They have no weights.
  void each_batch(std::span<const std::uint32_t> asked, std::size_t memory, const Take& take);

 private:
  struct Worker {
    CircuitBuilder builder;
    CircuitPack pack;
    std::vector<CircuitJob> jobs;
  };
  // Places in `asked` that are yet to be compiled.
  struct Backlog {
    std::span<const std::uint32_t> asked;
    std::span<std::uint32_t> places;
  };

  // Whether a worker has done enough, leaving out so many bytes of its pack.
  using IsFull = std::function<bool(std::size_t)>;

  std::uint64_t key(std::uint32_t question, Side side) const;
  void compile(Backlog& backlog, std::size_t memory);
  std::size_t compile_on(unsigned threads, const Backlog& backlog, std::size_t memory);
  void compile_group(const Backlog& group, const IsFull& is_full, Worker& worker) const;

  const CircuitGraph& graph_;
  std::vector<Question> questions_;
  CircuitStyle style_;
  Side side_ = kBackward;
  std::size_t own_work_ = 0;      // The median cost of a question's own circuit. 0 if none are shared.
  std::vector<CircuitJob> kept_;  // By question. Those with no pack are not kept.
  std::deque<CircuitPack> packs_;
  std::size_t pack_bytes_ = 0;
  std::vector<Worker> workers_;
  bool one_thread_ = false;  // Its share of the memory was too small for some circuit.
};

}  // namespace probpath
