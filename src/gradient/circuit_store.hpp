#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "circuit/circuit_backend.hpp"
#include "circuit/circuit_builder.hpp"
#include "gradient/differentiator.hpp"
#include "support/progress.hpp"

namespace probpath {

// Supplies the circuits of a list of questions: those that it has kept, and the others compiled anew on all threads.
class CircuitStore {
 public:
  CircuitStore(const CircuitGraph& graph, std::vector<Question> questions);

  std::span<const Question> questions() const { return questions_; }
  std::size_t bytes() const;

  // Compiles the questions in order and keeps their circuits, until they fill half the memory.
  void keep(std::size_t memory, const OnProgress& on_progress);

  // Lists jobs, without weights, for the questions from asked[first] on, as many as suit the memory and one at least.
  // Returns where it stopped. A question that no world answers has no job. The jobs are valid until the next call.
  std::size_t list(std::span<const std::uint32_t> asked, std::size_t first, std::size_t memory,
                   std::vector<CircuitJob>& jobs);

 private:
  struct Worker {
    CircuitBuilder builder;
    CircuitPack pack;
    std::vector<CircuitJob> jobs;
  };

  std::size_t compile(std::span<const std::uint32_t> asked, std::size_t first, std::size_t memory);
  std::size_t compile_on(unsigned threads, std::span<const std::uint32_t> asked, std::size_t first, std::size_t memory);

  const CircuitGraph& graph_;
  std::vector<Question> questions_;
  std::vector<CircuitJob> kept_;  // For the first questions.
  std::deque<CircuitPack> packs_;
  std::size_t pack_bytes_ = 0;
  std::vector<Worker> workers_;
  bool one_thread_ = false;  // Its share of the memory was too small for some circuit.
};

}  // namespace probpath
