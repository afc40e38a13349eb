// The flags that the steps of `probpath relational` share.
#pragma once

#include <string>
#include <vector>

#include "cli/options/shared_flags.hpp"
#include "probpath/relational.hpp"

namespace probpath::cli {

// NODES, --table, --words and those of the graph.
struct DataFlags {
  std::string first_table;
  std::vector<std::string> tables;
  std::vector<std::string> words;
  GraphFlags graph;

  void declare(Flags& flags);
  relational::Data read(std::vector<std::string> expected_columns, const Execution& execution) const;
};

// --infer, --model and the rest of what training takes, but for --class and --seed.
struct NetworkFlags {
  std::string class_column;
  std::vector<std::string> inferred;
  relational::NetworkOptions given;

  void declare(Flags& flags);
  relational::NetworkOptions options() const;
};

// --sweeps, --burn-in, --chains and --seed.
void declare_gibbs(Flags& flags, relational::GibbsOptions& options);

}  // namespace probpath::cli
