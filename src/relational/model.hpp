#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "relational/attributes.hpp"
#include "relational/conditional.hpp"

namespace probpath {
class OutputFile;
}

namespace probpath::relational {

// What a Network holds.
struct NetworkModel {
  Schema schema;
  std::vector<Conditional> conditionals;  // In the order of `schema.targets`.
  std::uint32_t worlds = 0;
  std::uint64_t seed = 0;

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
