#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "relational/data/attributes.hpp"
#include "relational/learners/conditional.hpp"

namespace probpath {
class OutputFile;
}

namespace probpath::relational {

// A cell that training was given.
struct Answer {
  std::uint64_t row = 0;  // A hash of its node's type and name.
  std::uint32_t code = 0;

  auto operator<=>(const Answer&) const = default;
};

// What a Network holds.
struct NetworkModel {
  Schema schema;
  std::vector<Conditional> conditionals;  // In the order of `schema.targets`.
  std::uint32_t worlds = 0;
  std::uint64_t seed = 0;
  std::vector<std::vector<Answer>> answers;  // For each target, sorted. Version 1 of the file kept none.

  static const NetworkModel& of(const Network& network) { return *network.model_; }
};

NetworkModel train_network(const Contents& contents, const NetworkOptions& options, const Execution& execution);

// Commits the output.
void write_network(const NetworkModel& model, OutputFile& output);
NetworkModel read_network(const std::string& path);

std::string draw_network(const NetworkModel& model);

// "a x b" for each pair of a second-order model.
std::vector<std::string> pair_names(const Conditional& model, const Schema& schema);

}  // namespace probpath::relational
