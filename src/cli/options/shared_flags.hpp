// The flags that mean the same in every command that has them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cli/options/flags.hpp"
#include "io/load/pair_reader.hpp"
#include "probpath/query.hpp"
#include "probpath/tables.hpp"

namespace probpath::cli {

// --worlds, --seed, --paths, --sampling, --max-steps.
void declare_query_options(Flags& flags, QueryOptions& options);

// --device, --threads, --memory.
void declare_execution(Flags& flags, Execution& execution);

// --threads and --memory alone.
void declare_resources(Flags& flags, Execution& execution);

// --memory alone.
void declare_memory(Flags& flags, Execution& execution);

// -o for a table of results. `path` stays empty for standard output.
void declare_result_output(Flags& flags, std::string& path);

// --max-classes.
void declare_max_classes(Flags& flags, std::size_t& max_classes);

// Throws InputError if `output` is the file of one of the tables, by name or on standard input.
void check_not_input(const std::string& output, const std::vector<std::string>& tables, const std::string& flag = "-o");

// --graph, --undirected, --duplicates.
struct GraphFlags {
  std::vector<std::string> tables;
  bool undirected = false;
  Duplicates duplicates = Duplicates::error;

  void declare(Flags& flags, const std::string& help = "More edges");
  // With notes going to `execution.on_note`.
  ReadOptions read_options(const Execution& execution) const;
  // The graph of the table `first` and those of --graph.
  Graph read(const std::string& first, const Execution& execution) const;
};

// PAIRS: --pairs FILE, --from U --to V, or --from U --top K.
struct PairFlags {
  std::string table;
  std::string from;
  std::string to;
  std::size_t top = 0;
  std::optional<std::string> from_type;
  std::optional<std::string> to_type;
  Shard shard;
  // What --from-any or --from-all was given.
  std::vector<std::string> set;
  bool all_of_set = false;
  // A model can predict for a node that it has never seen. Elsewhere an unknown --from or --to is a slip.
  bool takes_new_nodes = false;

  void declare(Flags& flags);
  // --from-any and --from-all.
  void declare_sets(Flags& flags);
  // Throws InputError unless exactly one of the three forms was given.
  void check() const;
};

}  // namespace probpath::cli
