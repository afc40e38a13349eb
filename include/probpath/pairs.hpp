#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "probpath/results.hpp"
#include "probpath/tables.hpp"

namespace probpath {

/// Pairs with their ids as typed. An end that the graph lacks is kUnknownNode.
struct PairBatch {
  std::vector<Pair> pairs;
  TextColumn sources;
  TextColumn targets;

  std::size_t size() const { return pairs.size(); }
  void push_back(Pair pair, std::string_view source, std::string_view target) {
    pairs.push_back(pair);
    sources.push_back(source);
    targets.push_back(target);
  }
  void clear() {
    pairs.clear();
    sources.clear();
    targets.clear();
  }
};

/// The `index`th, from 0, of `count` runs of consecutive pairs that differ in length by at most one.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

/// A whole table of pairs, with a number and a line for each.
struct ValuedPairs : PairBatch {
  std::vector<double> values;
  std::vector<std::uint64_t> lines;
  std::string file;
  Layout layout;
};

/// The values are finite weights, from the column that the header or `columns=` names `weight`; without one, all 1.
ValuedPairs read_weighted_pairs(const std::string& table, const Graph& graph, const ReadOptions& options = {},
                                Shard shard = {});
/// The values are the probabilities that the pairs should have. Without names, they are the third column.
ValuedPairs read_wanted_pairs(const std::string& table, const Graph& graph, const ReadOptions& options = {});

/// Which pairs a job answers: those of a table, one pair, or one source's best targets.
struct PairSelection {
  std::string table;
  Shard shard;

  std::string from;
  /// A set of sources, in place of `from`. Text that names no node is taken as a list with commas.
  std::vector<std::string> from_set;
  /// Whether every one of the set needs a path. Otherwise any one will do.
  bool all_of_set = false;
  std::string to;
  /// How many of the best targets, in place of `to`.
  std::size_t top = 0;
  /// Needed only where nodes of several types share a name. With `top`, only nodes of `to_type` are ranked.
  std::optional<std::string> from_type;
  std::optional<std::string> to_type;

  /// Throws InputError unless it has exactly one of the three forms, and a table's file is there.
  void check() const;
};

/// The pair `from`, `to`. If `options.layout` is that of a model of nodes, `from` is paired with itself. Throws
/// InputError for a node that the graph lacks.
Pair find_pair(const Graph& graph, const PairSelection& selection, const ReadOptions& options = {});

}  // namespace probpath
