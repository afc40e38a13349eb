#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "relational/data/attributes.hpp"
#include "relational/data/multisets.hpp"
#include "relational/learners/conditional.hpp"
#include "support/progress.hpp"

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

// "a x b" for each pair of a second-order model.
std::vector<std::string> pair_names(const Conditional& model, const Schema& schema);

// One target in the rows that lack it.
struct Marginals {
  std::vector<std::uint32_t> nodes;   // Ascending.
  std::vector<double> probabilities;  // A row a node.
  std::size_t chains = 0;
  double r_hat = 1;  // Of the chains that were asked for.
  // The share of the rows by which sampling has moved the classes' totals.
  double drift = 0;

  // Empty if the node is not among them.
  std::span<const double> of(std::uint32_t node) const;
};

// Samples the targets of all `conditionals`, and reports on the one at the place `wanted`.
Marginals sample_marginals(View& view, std::span<const Conditional> conditionals, std::size_t wanted,
                           const GibbsOptions& options, const OnProgress& on_progress = {});

}  // namespace probpath::relational
